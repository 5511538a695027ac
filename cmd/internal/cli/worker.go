package cli

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"landfall/bot"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves"
)

// daemonRun is `landfall worker`.
type daemonRun struct {
	waveRun
	routes             []string
	dir                string
	poll               time.Duration
	withBot, untilIdle bool
}

func (a *App) daemonCommand() *cobra.Command {
	d := &daemonRun{waveRun: waveRun{App: a}}
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Build and prove waves on this machine, with the agents of their routes",
		Long: "Serve the routes that have an agent and no workflow. --repo can be repeated, and takes 'owner/*'.\n" +
			"It needs git, the agent, and a writer's token. SIGTERM or Ctrl-C saves the work under way and hands it back.",
		Example: "  landfall worker --with-bot\n  landfall worker --repo 'acme/*' --route opus --dir /var/lib/landfall",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return d.serve(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&d.routes, "route", nil, "serve only the route of this `NAME`; repeatable")
	flags.StringVar(&d.dir, "dir", "", dirUsage)
	flags.DurationVar(&d.poll, "poll", 5*time.Second, "how often to look for work")
	flags.BoolVar(&d.withBot, "with-bot", false, "also make the bot's passes, so that nothing else need run")
	flags.BoolVar(&d.untilIdle, "until-idle", false, "exit 0 once nothing can move without a person or a rest's end")
	flags.StringVar(&d.snapshotURL, "snapshot-url", "", "the `URL` that says which routes are available (LANDFALL_SNAPSHOT_URL)")
	return cmd
}

func (d *daemonRun) serve(ctx context.Context) (err error) {
	const shortestPoll = 10 * time.Millisecond
	if d.poll < shortestPoll {
		return Usagef("--poll must be at least %s: write it as 5s", shortestPoll)
	}
	opts := waves.ServeOptions{Routes: d.routes, UntilIdle: d.untilIdle, Ended: d.printEnding}
	opts.SnapshotURL, err = d.snapshot()
	if err != nil {
		return err
	}
	opts.Repos, opts.Owners, err = d.RepoPatterns(ctx)
	if err != nil {
		return err
	}
	lines := d.showLanes()
	defer lines.close()
	opts.Options, err = d.hostOptions(ctx, d.dir)
	if err != nil {
		return err
	}
	opts.Poll, opts.Show = d.poll, lines.show
	if d.withBot {
		opts.Pass = d.passes(bot.New(opts.Client, bot.Options{Logger: opts.Logger, Secrets: d.Secrets(), SnapshotURL: opts.SnapshotURL}))
	}
	return waves.Serve(ctx, opts)
}

func (d *daemonRun) printEnding(repo forge.RepoName, result waves.AttemptResult) {
	if result.OK() {
		d.Notef("%s: %s", repo, result.Text)
		return
	}
	why, _, _ := strings.Cut(result.Notes, "\n")
	d.Notef("%s: %s (log: %s)", repo, strings.TrimSpace(result.Text+" "+markdown.Clip(why, 300)), result.Log)
}

// passes makes the bot's passes, logs their changes, and gives each warning once.
func (d *daemonRun) passes(b *bot.Bot) func(context.Context, forge.RepoName) (waves.Passed, error) {
	var mu sync.Mutex
	warned := map[string][]string{}
	return func(ctx context.Context, repo forge.RepoName) (waves.Passed, error) {
		outcome, err := b.Handle(ctx, repo)
		mu.Lock()
		defer mu.Unlock()
		for _, warning := range outcome.Warnings {
			if !slices.Contains(warned[repo.Key()], warning) {
				d.warn(repo.String() + ": " + warning)
			}
		}
		warned[repo.Key()] = outcome.Warnings
		for _, c := range outcome.Changes {
			d.Notef("%s: %s", repo, markdown.Line(c.String()))
		}
		return waves.Passed{Changed: len(outcome.Changes) > 0, Ledger: outcome.Ledger}, err
	}
}
