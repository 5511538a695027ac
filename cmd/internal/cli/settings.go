package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"landfall/internal/checkout"
	"landfall/internal/forge"
	"landfall/internal/forge/connect"
	"landfall/internal/forge/github"
	"landfall/internal/textfile"
	"landfall/internal/view"
)

// Env returns the first of some variables that is not blank.
func (a *App) Env(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(a.Getenv(name)); value != "" {
			return value
		}
	}
	return ""
}

// Path resolves a path that the user typed.
func (a *App) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.Dir, name)
}

// maxSecretFile is far above any private key.
const maxSecretFile = 64 << 10

// Secret returns the first of some variables that is set, itself or in its _FILE form.
// From then on it is kept out of errors and logs.
func (a *App) Secret(names ...string) (string, error) {
	for _, name := range names {
		value := a.Env(name)
		if file := a.Env(name + "_FILE"); value == "" && file != "" {
			data, err := textfile.ReadFile(a.Path(file), maxSecretFile)
			if err != nil {
				// The cause is given without the path, in case the secret itself was put there.
				return "", Usagef("%s_FILE must name a readable file: %v", name, errors.Unwrap(err))
			}
			value = strings.TrimSpace(string(textfile.Clean(data)))
			if value == "" {
				return "", Usagef("the file that %s_FILE names is empty: put the secret in it", name)
			}
		}
		if value != "" {
			a.secrets = append(a.secrets, value)
			return value, nil
		}
	}
	return "", nil
}

// Secrets lists those that the run has read.
func (a *App) Secrets() []string { return a.secrets }

// Checkout is the local checkout around the working folder.
func (a *App) Checkout() checkout.Checkout { return checkout.Checkout{Dir: a.Dir} }

// ForgeURL is the address that the operator gave, or "". It does not look at the checkout.
func (a *App) ForgeURL() string {
	return cmp.Or(a.url, a.Env("LANDFALL_URL", "GITEA_URL", "FORGE_URL", "GITHUB_SERVER_URL"))
}

// RepoFlags lists the values of --repo.
func (a *App) RepoFlags() []string { return a.repos }

// RepoVariable is the repository that the variables name, or "".
func (a *App) RepoVariable() string {
	owner, name := a.Env("FORGE_OWNER"), a.Env("FORGE_REPO")
	if owner != "" && name != "" && !strings.Contains(name, "/") {
		name = owner + "/" + name
	} else if !strings.Contains(name, "/") {
		name = ""
	}
	return cmp.Or(a.Env("LANDFALL_REPO", "REPO"), name, a.Env("GITHUB_REPOSITORY"))
}

// RepoName is the one repository to work on.
func (a *App) RepoName(ctx context.Context) (forge.RepoName, error) {
	given := a.RepoVariable()
	switch {
	case a.several():
		return a.oneOfSeveral(ctx)
	case len(a.repos) == 1:
		given = a.repos[0]
	case given == "":
		if origin := a.Checkout().Origin(ctx); origin.URL != "" {
			return origin.Repo, nil
		}
		return forge.RepoName{}, Usagef("no repository is named: give --repo owner/name or set LANDFALL_REPO")
	}
	name, err := forge.ParseRepoName(given)
	if err != nil {
		return forge.RepoName{}, usageError{err}
	}
	return name, nil
}

// Forge works out which forge to talk to, and as whom. The token may be empty.
func (a *App) Forge(ctx context.Context) (connect.Options, error) {
	opts := connect.Options{URL: a.ForgeURL(), Kind: cmp.Or(a.forge, a.Env("LANDFALL_FORGE"))}
	tokens := []string{"LANDFALL_TOKEN", "GITEA_TOKEN", "FORGE_TOKEN", "GITHUB_TOKEN"}
	if a.step.active {
		tokens = append([]string{"INPUT_TOKEN"}, tokens...)
	}
	if opts.URL == "" {
		// Anyone can hand over a checkout, so its remote is not trusted with a token.
		opts.URL, tokens = a.Checkout().Origin(ctx).URL, nil
		if opts.URL == "https://github.com" {
			tokens = []string{"GITHUB_TOKEN"}
		}
	}
	if opts.URL == "" {
		return opts, Usagef("no forge is named: give --url https://git.example.com or set LANDFALL_URL")
	}
	given := opts.URL
	var err error
	opts.URL, err = connect.CleanURL(given)
	if err != nil {
		return opts, usageError{err}
	}
	opts.Kind = cmp.Or(opts.Kind, string(connect.KindOfAPI(given)), string(a.jobForge(opts.URL)))
	opts.App, err = a.gitHubApp()
	if err != nil {
		return opts, err
	}
	switch strings.ToLower(opts.Kind) {
	case "", "gitea", "forgejo", "github":
	default:
		return opts, Usagef("unknown forge %q: use gitea (also for Forgejo) or github", opts.Kind)
	}
	opts.Token, err = a.Secret(tokens...)
	if err != nil {
		return opts, err
	}
	if strings.ContainsFunc(opts.Token, unicode.IsSpace) {
		return opts, Usagef("the token holds a space or a line break: give the token alone")
	}
	log := a.Logger()
	opts.Observe = func(method string, status int, took time.Duration) {
		log.Debug("request", "method", method, "status", status, "took", took)
	}
	return opts, nil
}

// jobForge is the kind of forge that runs this job, if that is the forge at an address.
func (a *App) jobForge(address string) forge.Kind {
	if server, err := connect.CleanURL(a.Env("GITHUB_SERVER_URL")); err != nil || server != address {
		return ""
	}
	if a.Env("GITEA_ACTIONS", "FORGEJO_ACTIONS") == "true" {
		return forge.Gitea
	}
	return connect.KindOfAPI(a.Env("GITHUB_API_URL"))
}

// gitHubApp is the app to act as, or nil. Like a token, it is not used on an address from the checkout.
func (a *App) gitHubApp() (*github.App, error) {
	if a.ForgeURL() == "" {
		return nil, nil
	}
	id := a.Env("LANDFALL_APP_ID")
	pem, err := a.Secret("LANDFALL_APP_KEY")
	switch {
	case err != nil, id == "" && pem == "":
		return nil, err
	case id == "" || pem == "":
		return nil, Usagef("a GitHub App needs both LANDFALL_APP_ID and LANDFALL_APP_KEY (or LANDFALL_APP_KEY_FILE)")
	}
	key, err := github.ParseKey(pem)
	if err != nil {
		return nil, Usagef("LANDFALL_APP_KEY: %v", err)
	}
	return &github.App{ID: id, Key: key}, nil
}

// Client connects to the forge. A command that writes needs a token, unless the run is dry.
func (a *App) Client(ctx context.Context, writes bool) (forge.Client, error) {
	base, err := a.Extends()
	if err != nil {
		return nil, err
	}
	opts, err := a.Forge(ctx)
	switch {
	case err != nil:
		return nil, err
	case !writes || a.DryRun || opts.Authorised():
		client, err := connect.Open(ctx, opts)
		return view.Extending(client, base), err
	case a.ForgeURL() == "":
		return nil, Usagef("an address taken from the checkout's remote gets no token: "+
			"if it is yours, set LANDFALL_URL=%s and LANDFALL_TOKEN", opts.URL)
	}
	return nil, Usagef("no token is set: put one in LANDFALL_TOKEN, or in a file named by LANDFALL_TOKEN_FILE")
}

// View reads the repository on the forge, and warns of a broken config.
func (a *App) View(ctx context.Context, writes bool) (*view.View, error) {
	v, err := a.openView(ctx, writes)
	if err == nil {
		a.warnOfConfig("", v)
	}
	return v, err
}

// warnOfConfig puts lead before each warning.
func (a *App) warnOfConfig(lead string, v *view.View) {
	if v.ConfigFault != nil {
		a.Notef("warning: %sthe newest valid version of the config is used, because of:\n%s", lead, v.ConfigFault)
	}
	if v.BaseFault != nil {
		a.Notef("warning: %sthe last good version of the extended config is used, because of:\n%s", lead, v.BaseFault)
	}
}

func (a *App) openView(ctx context.Context, writes bool) (*view.View, error) {
	client, err := a.Client(ctx, writes)
	if err != nil {
		return nil, err
	}
	name, err := a.RepoName(ctx)
	if err != nil {
		return nil, err
	}
	v, err := view.NewReader(client).Open(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", name, err)
	}
	return v, nil
}
