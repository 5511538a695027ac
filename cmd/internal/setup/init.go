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
	// WithWorker sets only the cursors and the labels, which is all that `landfall worker --with-bot` has use for.
	WithWorker bool
	// NewSecret saves the webhook even if nothing shows that its secret differs.
	NewSecret bool
	// ByOwnerHook makes no webhook, since the organisation's serves.
	ByOwnerHook bool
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
	if i.WithWorker {
		return nil
	}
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

// missingLabels also tells whether the organisation may have them unseen.
func missingLabels(ctx context.Context, repo forge.Repo) (missing []forge.Label, hidden bool, err error) {
	have, err := repo.Labels(ctx)
	if err != nil {
		return nil, false, err
	}
	missing = slices.DeleteFunc(waves.Labels(), func(want forge.Label) bool {
		return slices.ContainsFunc(have, func(l forge.Label) bool { return l.Name == want.Name })
	})
	if len(missing) > 0 {
		hidden, err = repo.HidesLabels(ctx)
	}
	return missing, hidden, err
}

func (r *Report) noteHiddenLabels(repo forge.RepoName) {
	r.Note("labels",
		"the token cannot see whether "+repo.Owner+" has the wave/… labels. The bot makes each that proves missing when it first needs it",
		"to have them now, run `landfall init` with a member's token that also has the scope read:organization")
}

func (i Init) labels(ctx context.Context, v *view.View) error {
	missing, hidden, err := missingLabels(ctx, v.Repo)
	if hidden {
		i.Report.noteHiddenLabels(i.Repo)
		return nil
	}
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

func (i Init) protect(ctx context.Context, v *view.View, info forge.RepoInfo) error {
	p, err := v.Repo.Protection(ctx, config.LedgerBranch)
	if err != nil || i.Bot == "" && (p.Access == forge.AccessRestricted || p.Access == forge.AccessProtected) {
		return err // someone has chosen who may push
	}
	software, err := v.Repo.Software(ctx)
	if err != nil {
		return err
	}
	files, err := listWorkflows(ctx, v, software.Product)
	switch {
	case err != nil:
		return err
	case i.Bot == "" && (i.CIOnly || files.live(workflowName) != "" && i.WebhookURL == ""):
		i.Report.Note("ledger", config.LedgerBranch+
			" stays open to writers, because a rule would shut the job's token out too. With CI steps alone, enforcement is advisory", "")
		return nil
	case !info.IsAdmin:
		i.Report.add(Warning, "ledger",
			"the token's user is no admin of the repository, so it could not protect "+config.LedgerBranch, protectMend)
		return nil
	}
	bot, err := i.botLogin(ctx, v)
	if err != nil || len(p.Pushers) == 1 && strings.EqualFold(p.Pushers[0], bot) {
		return err
	}
	if i.Bot == "" {
		i.Report.Note("ledger", "only "+bot+", the token's user, may push to "+config.LedgerBranch+
			". If the server runs as someone else, run init again with --bot NAME", "")
	}
	return i.Apply.Apply(ctx, change.Change{
		Action: "protect", Subject: config.LedgerBranch, Reason: "only " + bot + " may push to it",
		Do: func(ctx context.Context) error { return i.protectFor(ctx, v.Repo, bot) },
	})
}

// protectFor reads the rule back, since the forge has the last word on a login that only maintainers vouches for.
func (i Init) protectFor(ctx context.Context, repo forge.Repo, bot string) error {
	err := repo.Protect(ctx, config.LedgerBranch, bot)
	if err != nil || i.Client.Kind() != forge.Gitea {
		return err
	}
	p, err := repo.Protection(ctx, config.LedgerBranch)
	if err == nil && p.Access == forge.AccessRestricted && len(p.Pushers) == 0 {
		return fmt.Errorf("nobody may push to %s now, since %w", config.LedgerBranch, i.noWriter(bot))
	}
	return err
}

func (i Init) noWriter(bot string) error {
	return fmt.Errorf("--bot %.60q may not write to %s: check the name, and add that user as a collaborator who may write", bot, i.Repo)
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
	roster, err := v.Voice.Roster(ctx)
	if err != nil {
		return bot.Login, err
	}
	// An extended config's maintainers may name it in a repository to which it has no access.
	if !roster.Partial && !slices.ContainsFunc(slices.Concat(roster.Writers, roster.Unplaced), bot.Is) {
		return bot.Login, i.noWriter(bot.Login)
	}
	writer, err := v.Voice.IsWriter(ctx, bot)
	switch {
	case err != nil, writer:
	case v.Voice.Unplaced(bot):
		err = fmt.Errorf("the forge does not tell this token whether --bot %.60q may write to %s: "+
			"if it may, add it to maintainers in .landfall.yml, push that, and run init again", bot.Login, i.Repo)
	default:
		err = i.noWriter(bot.Login)
	}
	return bot.Login, err
}
