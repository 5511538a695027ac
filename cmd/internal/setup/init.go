package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/convergence"
	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves"
)

// OwnAccount explains why the bot should not borrow a person's token.
const OwnAccount = "Give the bot an account of its own. Under a person's name, what the bot closed cannot be told\n" +
	"from what that person decided, that person can rewrite the ledger, and the token\n" +
	"reaches every repository that they can."

// Target is a repository to set up or to check.
type Target struct {
	Client forge.Client
	Repo   forge.RepoName
	// WebhookURL and Secret may be "".
	WebhookURL, Secret string
	Resolve            Resolver
	Report             *Report
}

// Init sets a repository up on the forge. A step that fails is a Problem and stops no other.
type Init struct {
	Target
	Apply *change.Applier
	// Bot is the login that may push to the ledger. The default is the token's user.
	Bot string
	// CIOnly leaves the ledger open, since no rule can admit a job's token.
	CIOnly bool
	// NewSecret saves the webhook even if nothing shows that its secret differs.
	NewSecret bool
}

// Run returns an error only if the repository cannot be read.
func (i Init) Run(ctx context.Context) error {
	v, err := view.NewReader(i.Client).Open(ctx, i.Repo)
	if err != nil {
		return err
	}
	info, err := v.Repo.Info(ctx)
	if err != nil {
		return err
	}
	// The cursors come first, so that the webhook's first delivery finds them.
	i.Report.fail("cursors", i.cursors(ctx, v))
	i.Report.fail("labels", i.labels(ctx, v))
	i.Report.fail("webhook", i.webhook(ctx, v.Repo, info))
	i.Report.fail("ledger", i.protect(ctx, v, info))
	if !i.CIOnly {
		i.Report.Note("account", OwnAccount, "")
	}
	return nil
}

func (i Init) cursors(ctx context.Context, v *view.View) error {
	if v.Head() == "" {
		i.Report.Note("cursors", "the repository is empty, so the first push sets them", "")
		return nil
	}
	if _, err := v.Adopt(ctx, i.Apply, nil); err != nil {
		return err
	}
	return convergence.Adopt(ctx, v, i.Apply)
}

func missingLabels(ctx context.Context, repo forge.Labels) ([]forge.Label, error) {
	have, err := repo.Labels(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(waves.Labels(), func(want forge.Label) bool {
		return slices.ContainsFunc(have, func(l forge.Label) bool { return l.Name == want.Name })
	}), nil
}

func (i Init) labels(ctx context.Context, v *view.View) error {
	missing, err := missingLabels(ctx, v.Repo)
	for _, label := range missing {
		if err == nil {
			err = i.Apply.Apply(ctx, change.Change{
				Action: "create label", Subject: label.Name, Reason: label.Description,
				Do: func(ctx context.Context) error { return v.Repo.CreateLabel(ctx, label) },
			})
		}
	}
	return err
}

func (i Init) webhook(ctx context.Context, repo forge.Repo, info forge.RepoInfo) error {
	switch {
	case i.WebhookURL == "" && i.CIOnly:
		return nil
	case i.WebhookURL == "":
		i.Report.Note("webhook", "no --webhook-url was given, so webhooks were left alone. `landfall serve --repo "+i.Repo.String()+"` works without one, a catch-up period later", "")
		return nil
	case !info.IsAdmin:
		i.Report.add(Problem, "webhook", "only an admin of "+i.Repo.String()+" may manage its webhooks, and the token's user is none",
			"run init once with an admin's token and --bot NAME, or add the webhook by hand under Settings, Webhooks")
		return nil
	}
	hooks, err := repo.Hooks(ctx, i.Secret)
	if err != nil {
		return err
	}
	i.Report.noteAllowList(ctx, i.Client.Kind(), i.WebhookURL, i.Resolve)
	hook, found := findHook(hooks, i.WebhookURL)
	if hook.Inherited {
		if len(hookFaults(hook, i.WebhookURL)) == 0 {
			i.Report.Note("webhook", i.Repo.Owner+"'s own webhook already calls that address", "")
			return nil
		}
		hook, found = findHook(slices.DeleteFunc(hooks, func(h forge.Hook) bool { return h.Inherited }), i.WebhookURL)
	}
	save := change.Change{
		Action: "update webhook", Subject: shown(i.WebhookURL), Reason: "it " + strings.Join(hookFaults(hook, i.WebhookURL), "; it "),
		Do: func(ctx context.Context) error { return repo.SaveHook(ctx, hook.ID, i.WebhookURL, i.Secret) },
	}
	switch {
	case !found:
		save.Action, save.Reason = "create webhook", "tells the server of each event at once"
	case len(hookFaults(hook, i.WebhookURL)) > 0:
	case i.NewSecret, hook.Secret == forge.SecretUnrecorded:
		save.Reason = "gives it LANDFALL_WEBHOOK_SECRET"
	case hook.Secret == forge.SecretUnknown:
		i.Report.Note("webhook", "the forge does not tell which secret the webhook has", "if deliveries get 401, run init with --new-secret")
		return nil
	default:
		return nil
	}
	return i.Apply.Apply(ctx, save)
}

func (i Init) protect(ctx context.Context, v *view.View, info forge.RepoInfo) error {
	p, err := v.Repo.Protection(ctx, config.LedgerBranch)
	if err != nil || i.Bot == "" && (p.Access == forge.AccessRestricted || p.Access == forge.AccessProtected) {
		return err // someone has chosen who may push
	}
	workflow, _, err := readWorkflow(ctx, v, workflowName)
	switch {
	case err != nil:
		return err
	case i.Bot == "" && (i.CIOnly || workflow != "" && i.WebhookURL == ""):
		i.Report.Note("ledger", config.LedgerBranch+" stays open to writers, because a rule would shut the job's token out too. With CI steps alone, enforcement is advisory", "")
		return nil
	case !info.IsAdmin:
		i.Report.add(Warning, "ledger", "the token's user is no admin of the repository, so it could not protect "+config.LedgerBranch, protectMend)
		return nil
	}
	bot, err := i.botLogin(ctx, v)
	if err != nil || len(p.Pushers) == 1 && strings.EqualFold(p.Pushers[0], bot) {
		return err
	}
	if i.Bot == "" {
		i.Report.Note("ledger", "only "+bot+", the token's user, may push to "+config.LedgerBranch+". If the server runs as someone else, run init again with --bot NAME", "")
	}
	return i.Apply.Apply(ctx, change.Change{
		Action: "protect", Subject: config.LedgerBranch, Reason: "only " + bot + " may push to it",
		Do: func(ctx context.Context) error { return v.Repo.Protect(ctx, config.LedgerBranch, bot) },
	})
}

const protectMend = "run `landfall init --bot NAME` once with an admin's token"

// botLogin checks --bot: Gitea would drop a name that may not write, and so let nobody push.
func (i Init) botLogin(ctx context.Context, v *view.View) (string, error) {
	me, err := v.Voice.Me(ctx)
	bot := forge.User{Login: cmp.Or(i.Bot, me.Login)}
	switch {
	case err != nil, me.Is(bot.Login), i.Client.Kind() == forge.GitHub && strings.HasSuffix(bot.Login, "[bot]"): // no list names an app
		return bot.Login, err
	case bot.Login == "":
		return "", errors.New("the token may not ask whose it is: give --bot NAME, or the token the scope read:user")
	}
	writer, err := v.Voice.IsWriter(ctx, bot)
	if err == nil && !writer {
		err = fmt.Errorf("--bot %.60q may not write to %s: check the name, and add that user as a collaborator who may write", bot.Login, i.Repo)
	}
	return bot.Login, err
}

// readWorkflow reads a workflow of the default branch. It returns no path if there is none.
func readWorkflow(ctx context.Context, v *view.View, name string) (path string, text []byte, err error) {
	if v.Head() == "" {
		return "", nil, nil
	}
	for _, folder := range workflowFolders(v.Repo.Links().Kind) {
		if text, err = v.Repo.File(ctx, v.Head(), folder+"/"+name); !errors.Is(err, forge.ErrNotFound) {
			return folder + "/" + name, text, err
		}
	}
	return "", nil, nil
}
