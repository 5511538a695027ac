package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/convergence"
	"landfall/internal/forge"
	"landfall/internal/view"
)

// Doctor checks a repository's set-up, and changes nothing.
type Doctor struct {
	Target
	// HasToken is false if the client is anonymous.
	HasToken bool
	// NoWebhook says that the catch-up alone is meant to serve.
	NoWebhook bool
	Machine   Machine
}

// exam is one run of the Doctor.
type exam struct {
	Doctor
	*Report
	v    *view.View
	info forge.RepoInfo
	// me is zero if the token may not ask.
	me forge.User
	// lacks holds the scopes that the token is short of.
	lacks     []string
	software  forge.Software
	workflows workflowFiles
	// workflow is the path of the CI-only workflow, or "".
	workflow string
	hooked   bool
}

// Run stops early only where the repository cannot be read at all.
func (d Doctor) Run(ctx context.Context) {
	e := &exam{Doctor: d, Report: d.Report}
	err := e.token(ctx)
	if e.fail("token", err); err != nil {
		return
	}
	err = e.open(ctx)
	if err != nil {
		if _, ofBase := errors.AsType[view.NoConfigError](err); ofBase {
			e.fail("extends", err)
			return
		}
		e.fail("repository", err)
		if e.info.Name != (forge.RepoName{}) { // the API answers, so the cause may be git's
			e.fail("git", e.git(ctx))
		}
		return
	}
	e.version()
	e.repository()
	e.fail("rights", e.rights(ctx))
	e.fail("writers", e.writers(ctx))
	e.fail("git", e.git(ctx))
	e.config()
	e.fail("extends", e.extends(ctx))
	e.fail("workflow", e.checkWorkflows(ctx))
	e.fail("webhook", e.webhook(ctx))
	e.fail("cursors", e.cursors(ctx))
	e.fail("labels", e.labels(ctx))
	e.fail("ledger", e.ledger(ctx))
	e.fail("ledger", e.lostLedger(ctx))
	e.fail("pools", e.sharedPools(ctx))
	e.fail("agents", e.agents(ctx))
	e.fail("landing", e.landing(ctx))
	e.fail("enforcement", e.exposure(ctx))
	if view.Extended(e.Client).Key() == e.Repo.Key() {
		e.asExtended()
	}
}

func (e *exam) token(ctx context.Context) error {
	scopes := "make a token for the bot with the scopes write:issue, write:repository and read:user, and put it in LANDFALL_TOKEN"
	if e.Client.Kind() == forge.GitHub {
		scopes = "give the bot a token with the scope repo, or a token or app that may write contents, issues, " +
			"pull requests, commit statuses and actions"
	}
	if !e.HasToken {
		e.add(Problem, "token", "none is set", scopes+", with LANDFALL_URL to say which forge may see it")
		return nil
	}
	missing, err := e.Client.Repo(e.Repo).MissingScopes(ctx)
	if err != nil {
		return err
	}
	e.lacks = missing
	e.me, err = e.Client.Me(ctx)
	if forge.Ignore(err, forge.ErrForbidden) != nil { // a missing scope is reported below
		return err
	}
	for _, scope := range missing {
		if scope == "read:user" {
			e.add(Warning, "token", "it lacks the scope read:user, so the bot cannot ask for its own name", scopes)
		} else {
			e.add(Problem, "token", "it lacks the scope "+scope, scopes)
		}
	}
	if len(missing) == 0 {
		e.add(OK, "token", "it has the scopes that the bot needs", "")
	}
	return nil
}

func (e *exam) open(ctx context.Context) (err error) {
	var infoErr error
	e.info, infoErr = e.Client.Repo(e.Repo).Info(ctx)
	e.v, err = view.NewReader(e.Client).Open(ctx, e.Repo)
	err = cmp.Or(err, infoErr)
	if err != nil { // the view's error has the better advice
		return err
	}
	e.software, err = e.v.Repo.Software(ctx)
	if err != nil {
		return err
	}
	e.workflows, err = listWorkflows(ctx, e.v, e.software.Product)
	e.workflow = e.workflows.live(workflowName)
	return err
}

func (e *exam) user() string { return cmp.Or(e.me.Login, "the token's user") }

func (e *exam) config() {
	if e.v.ConfigFault != nil {
		e.add(Problem, "config", e.v.ConfigFault.Error(),
			"correct it on "+e.v.Refs.Default+", trying it with `landfall config check`. Until then its newest valid version holds")
	} else {
		e.add(OK, "config", "no fault on the default branch", "")
	}
	for _, doubt := range e.v.Origins.Doubts() {
		e.add(Warning, "config", doubt, "write it in one of those two ways")
	}
	for _, route := range e.v.Config.Waves.Routes {
		if route.Workflow != "" && e.workflows.live(route.Workflow) == "" && e.workflows.unread(route.Workflow) == "" {
			e.addUnlessExtended(Problem, "config", "the route "+route.Name+" dispatches "+route.Workflow+", which the default branch lacks",
				"add that workflow, or correct the route")
		}
	}
}

func (e *exam) webhook(ctx context.Context) error {
	hooks, err := e.v.Repo.Hooks(ctx, e.Secret)
	hidden := errors.Is(err, forge.ErrForbidden) || errors.Is(err, forge.ErrNotFound) || !e.HasToken
	if err != nil && !hidden {
		return err
	}
	hook, found := findHook(hooks, e.WebhookURL)
	address := cmp.Or(e.WebhookURL, hook.URL)
	mend := "run `landfall init --webhook-url " + shown(cmp.Or(address, "https://landfall.example.com/webhook")) + "` with an admin's token"
	if hook.Inherited {
		mend = "correct it in the settings of " + e.Repo.Owner + ", or run `landfall init --repo '" + e.Repo.Owner + "/*' --webhook-url " +
			shown(address) + "` with an owner's token"
	}
	if hook.HeaderHidden && !hook.Inherited {
		mend = hiddenHeaderMend
	}
	e.hooked = found
	switch faults := hookFaults(hook, e.WebhookURL); {
	case found && len(faults) == 0 && e.Secret != "" && hook.Secret != forge.SecretSame && e.Client.Kind() == forge.Gitea:
		e.add(Warning, "webhook", shown(hook.URL)+" is active and gets every event, but "+secretUnknown,
			"see that its recent deliveries do not get 401. If they do, "+secretMend(hook))
	case found && len(faults) == 0 && hook.Inherited:
		e.add(OK, "webhook", shown(hook.URL)+" is active and gets every event that the bot reads, by the webhook of "+e.Repo.Owner, "")
	case found && len(faults) == 0:
		e.add(OK, "webhook", shown(hook.URL)+" is active and gets every event that the bot reads", "")
	case found:
		for _, fault := range faults {
			e.add(Problem, "webhook", "the one for "+shown(hook.URL)+" "+fault, mend)
		}
	case e.NoWebhook:
		e.add(OK, "webhook", "none is wanted: the catch-up serves", "")
	case e.workflow != "" && e.WebhookURL == "":
		e.add(OK, "webhook", "none is needed: "+e.workflow+" runs Landfall in CI", "")
	case e.hasWorkerRoute() && e.WebhookURL == "" && !hidden:
		e.Note("webhook", "there is none, and `landfall worker --with-bot` needs none", "for a server, "+mend)
	case hidden:
		e.add(Warning, "webhook", "it was not checked, since only an admin of the repository may see webhooks",
			"run doctor once with an admin's token")
	case e.ownerHidesHooks(ctx):
		e.add(Warning, "webhook", "there is no webhook for Landfall in the repository, and the token may not see those of "+e.Repo.Owner,
			"run doctor once with the token of an owner of "+e.Repo.Owner+". If it has none either, "+mend)
	default:
		e.add(Problem, "webhook", "there is no webhook for Landfall",
			mend+"; or `landfall init --workflow` for CI only; or give doctor --no-webhook if the catch-up is to serve alone")
	}
	if address != "" {
		e.noteAllowList(ctx, e.Client.Kind(), address, e.Resolve)
	}
	return nil
}

// ownerHidesHooks reports whether the forge refuses to list the organisation's. A user, who has none, is not found.
func (e *exam) ownerHidesHooks(ctx context.Context) bool {
	_, err := e.Client.OwnerHooks(e.Repo.Owner).Hooks(ctx, "")
	return errors.Is(err, forge.ErrForbidden) && !e.me.Is(e.Repo.Owner)
}

func (e *exam) cursors(ctx context.Context) error {
	watched := e.v.Watched()
	if e.v.Head() == "" {
		e.Note("cursors", "the repository is empty, so the first push sets them", "")
	} else if len(watched) == 0 {
		e.add(Problem, "cursors", "converge.branches matches no branch, so nothing counts as landed",
			"add "+e.v.Refs.Default+" to it, or remove the key")
	}
	for _, branch := range watched {
		switch cursor, head := e.v.Refs.Targets[convergence.CursorRef(branch)], e.v.Refs.Branch(branch); cursor {
		case head:
			e.add(OK, "cursors", branch+" is converged up to its head", "")
		case "":
			e.add(Problem, "cursors", branch+" has no cursor, so a push that no event reports would be missed", "run `landfall init`")
		default:
			behind, err := e.v.Repo.Commits(ctx, forge.CommitQuery{Head: head, Not: cursor, Limit: 50})
			if err != nil {
				return err
			}
			count := fmt.Sprint(len(behind))
			if len(behind) == 50 {
				count += " or more"
			}
			e.add(Warning, "cursors",
				fmt.Sprintf("the cursor of %s is at %s, behind its head by %s commit(s)", branch, forge.Short(cursor), count),
				"if it stays so, see that the server or the workflow runs, or run `landfall converge --branch "+branch+"`")
		}
	}
	return nil
}

func (e *exam) labels(ctx context.Context) error {
	if !e.info.HasIssues || slices.Contains(e.lacks, issueScope) {
		return nil // that has been said
	}
	missing, hidden, err := missingLabels(ctx, e.v.Repo)
	names := make([]string, len(missing))
	for i, label := range missing {
		names[i] = label.Name
	}
	switch {
	case err != nil:
	case len(names) == 0:
		e.add(OK, "labels", "all are there", "")
	case hidden:
		e.noteHiddenLabels(e.Repo)
	default:
		e.add(Warning, "labels", "missing: "+strings.Join(names, ", "), "run `landfall init`")
	}
	return err
}
