package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"landfall/waves"
)

func (s *workerRun) runCommand() *cobra.Command {
	var dir string
	var tick bool
	cmd := &cobra.Command{
		Use:   "run [ISSUE]",
		Short: "Run one attempt with its route's agent, from claim to finish",
		Long: "Run one attempt with its route's agent: claim it, set up a clean worktree, prove the base, run the agent, check\n" +
			"the scope, run the proofs and push. It needs no checkout. Exit 0 means that the work is finished and proved.\n\n" +
			"ISSUE defaults to LANDFALL_WAVE, the job's input \"wave\", or the checked-out branch wave/N.",
		Example: "  landfall wave run 42\n  landfall wave run --tick",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if s.opts.Attempt < 0 {
				return Usagef("--attempt takes a number of 0 or more")
			}
			err := s.identify(cmd.Context(), args)
			if err != nil {
				return err
			}
			err = s.runAttempt(cmd.Context(), dir)
			if tick || strings.EqualFold(s.Env("LANDFALL_TICK"), "true") {
				s.tickAfter(cmd.Context())
			}
			return err
		},
	}
	cmd.Flags().IntVar(&s.opts.Attempt, "attempt", 0,
		"the attempt's number (LANDFALL_ATTEMPT, or the job's input); by default the one under way")
	cmd.Flags().StringVar(&dir, "dir", "", dirUsage)
	cmd.Flags().BoolVar(&tick, "tick", false, "make the bot's pass afterwards, where no server runs (LANDFALL_TICK=true)")
	return cmd
}

const dirUsage = "the `DIR` for clones, worktrees and logs; by default in the user's cache folder"

// hostOptions says where attempts run, and as whom.
func (a *App) hostOptions(ctx context.Context, dir string) (waves.HostOptions, error) {
	client, err := a.Client(ctx, true)
	if err != nil {
		return waves.HostOptions{}, err
	}
	access, err := a.Forge(ctx)
	if err == nil && access.App != nil {
		err = Usagef("a worker needs a writer's token in LANDFALL_TOKEN: unset LANDFALL_APP_ID and LANDFALL_APP_KEY")
	}
	if err != nil {
		return waves.HostOptions{}, err
	}
	if _, missing := exec.LookPath("git"); missing != nil {
		return waves.HostOptions{}, errors.New("the git program is not on PATH: install git")
	}
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return waves.HostOptions{}, Usagef("there is no cache folder (%v): give --dir", err)
		}
		dir = filepath.Join(cache, "landfall", "worker")
	}
	return waves.HostOptions{
		Client: client, Token: access.Token, Dir: a.Path(dir), Env: a.environ(), Secrets: a.Secrets(), Logger: a.workerLogger(),
	}, nil
}

func (s *workerRun) runAttempt(ctx context.Context, dir string) (err error) {
	inJob := s.Runner().InJob()
	if inJob && dir == "" {
		dir, err = os.MkdirTemp(s.Env("RUNNER_TEMP"), "wave-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }() // the runner clears its folder too
	}
	lines := s.showLanes()
	defer lines.close()
	opts, err := s.hostOptions(ctx, dir)
	if err != nil {
		return err
	}
	name, err := s.RepoName(ctx)
	if err != nil {
		return err
	}
	opts.RunID, opts.RunNumber, opts.Show = s.opts.RunID, s.opts.RunNumber, lines.show
	if inJob {
		opts.Echo, opts.Show = proofLog{s.App}, nil
		restore, err := s.Checkout().HideCredentials(ctx, s.Secrets())
		defer func() { _ = restore() }() // a later step says so if it needs them
		if err != nil {
			return err
		}
	}
	result, err := waves.RunAttempt(ctx, opts, name, s.opts.Issue, s.opts.Attempt)
	lines.close()
	if err != nil {
		return err
	}
	for _, output := range [][2]string{
		{"wave", strconv.Itoa(result.Issue)}, {"attempt", strconv.Itoa(result.Attempt)},
		{"task", string(result.Task)}, {"ending", string(result.Ending)},
	} {
		err = errors.Join(err, s.Runner().SetOutput(output[0], output[1]))
	}
	return failIf(!result.OK(), errors.Join(err, Print(s.App, result, func() string {
		if inJob { // the log above has the notes
			return result.Text
		}
		return result.Text + "\n\n" + cmp.Or(strings.TrimSpace(result.Notes), "It left no notes.") + "\n\nIts log is " + result.Log
	})))
}

// tickAfter makes the bot's pass. That does not change how the attempt went, so its failure is a warning.
func (s *workerRun) tickAfter(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	stdout := s.Stdout
	if s.JSON { // the result is the one JSON value
		s.Stdout = s.Stderr
	}
	err := s.tick(ctx)
	s.Stdout = stdout
	if err != nil {
		s.warn("the pass after the attempt failed, and the next tick picks up its work: " + err.Error())
	}
}
