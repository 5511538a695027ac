package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/waves"
)

// workerRun is one command of a worker.
type workerRun struct {
	*waveRun
	opts  waves.WorkerOptions
	apply *change.Applier

	agent, contractFile, briefFile string
	notesFile, reason              string
	retryAfter, resetsAt           string
	baseline, capacity             bool
	units                          float64
	wait                           time.Duration
}

func (w *waveRun) workerCommands() []*cobra.Command {
	s := &workerRun{waveRun: w}
	claim := s.command("claim", "Take an attempt, and get its contract; with --agent, get the wave's locks first",
		"42 --agent laptop --contract contract.json\n  landfall wave claim 42 --attempt 1", s.claim)
	claim.Flags().StringVar(&s.agent, "agent", "", "queue the wave for an agent of this `NAME` on your own machine; exit 1 while it must wait")
	claim.Flags().StringVar(&s.contractFile, "contract", "", "write the contract to this `FILE`")
	claim.Flags().StringVar(&s.briefFile, "brief", "", "write the task, with the evidence of a failed attempt, to this `FILE` as Markdown")
	claim.Flags().DurationVar(&s.wait, "wait", defaultWait, waitUsage)

	prove := s.command("prove", "Run the contract's proofs, and record each on the checked-out commit",
		"42\n  landfall wave prove 42 --baseline", s.prove)
	prove.Flags().BoolVar(&s.baseline, "baseline", false, "run them on the base commit, unless they have passed there")

	heartbeat := s.command("heartbeat", "Show that the attempt is alive", "42 --units 12000",
		s.speak(func(ctx context.Context, worker *waves.Worker, _ string) (waves.Receipt, error) {
			return worker.Heartbeat(ctx, s.units)
		}))
	finish := s.command("finish", "Say that the work is pushed and ready for review", "42 --notes notes.md --units 48000",
		s.speak(func(ctx context.Context, worker *waves.Worker, notes string) (waves.Receipt, error) {
			return worker.Finish(ctx, s.units, notes)
		}))
	fail := s.command("fail", "Give the attempt up",
		"42 --reason 'the API is missing'\n  landfall wave fail 42 --capacity --retry-after 30m", s.fail)
	fail.Flags().StringVar(&s.reason, "reason", "", "why, for the next attempt to read")
	fail.Flags().BoolVar(&s.capacity, "capacity", false, "a usage limit was hit: rest the route's pool, and spend no attempt")
	fail.Flags().StringVar(&s.retryAfter, "retry-after", "", "with --capacity: how long the limit lasts, such as 30m or 900")
	fail.Flags().StringVar(&s.resetsAt, "resets-at", "", "with --capacity: when it ends, in RFC 3339 or Unix seconds")
	fail.MarkFlagsMutuallyExclusive("retry-after", "resets-at")
	ask := s.askCommand()
	ask.Flags().Float64Var(&s.units, "units", 0, "the work done in this attempt so far, such as tokens")
	for _, cmd := range []*cobra.Command{heartbeat, finish, fail} {
		cmd.Flags().Float64Var(&s.units, "units", 0, "the work done in this attempt so far, such as tokens")
		if cmd != heartbeat {
			cmd.Flags().StringVar(&s.notesFile, "notes", "", "a `FILE` with the worker's own account (- for standard input)")
		}
	}
	return []*cobra.Command{s.runCommand(), claim, prove, heartbeat, ask, finish, fail}
}

func (s *workerRun) askCommand() *cobra.Command {
	var question waves.Question
	cmd := s.command("ask", "Ask a maintainer a question, or for more paths; it spends no attempt",
		"42 'LRU or FIFO?'\n  landfall wave ask 42 --path docs/proxy.md 'The option needs a line in the manual'",
		s.speak(func(ctx context.Context, worker *waves.Worker, _ string) (waves.Receipt, error) {
			question.Units = s.units
			return worker.Ask(ctx, question)
		}))
	cmd.Use, cmd.Args = "ask [ISSUE] [QUESTION]", cobra.ArbitraryArgs
	cmd.Flags().StringArrayVar(&question.Paths, "path", nil, "a `PATH` outside the scope that the work needs; repeatable")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		named := 0
		if len(args) > 0 && issueForm().MatchString(strings.TrimSpace(args[0])) {
			named = 1
		}
		question.Text = strings.TrimSpace(strings.Join(args[named:], " "))
		if question.Text == "" && len(question.Paths) == 0 {
			return Usagef("there is nothing to ask: give the question, or --path")
		}
		return run(cmd, args[:named])
	}
	return cmd
}

func (s *workerRun) command(name, short, example string, run func(context.Context) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " [ISSUE]", Short: short, Example: "  landfall wave " + name + " " + example, Args: cobra.MaximumNArgs(1),
		Long: short + ".\n\nISSUE defaults to LANDFALL_WAVE, the job's input \"wave\", or the checked-out branch wave/N.\n" +
			"Exit 1 means that the work should stop, as after /cancel.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if s.units < 0 || math.IsNaN(s.units) || math.IsInf(s.units, 0) || s.opts.Attempt < 0 {
				return Usagef("--units and --attempt take numbers of 0 or more")
			}
			if err := s.identify(cmd.Context(), args); err != nil {
				return err
			}
			s.apply = s.Applier()
			defer s.printDryRun(s.apply)
			return run(cmd.Context())
		},
	}
	cmd.Flags().IntVar(&s.opts.Attempt, "attempt", 0, "the attempt's number (LANDFALL_ATTEMPT, or the job's input); by default the latest")
	s.DryRunFlag(cmd)
	return cmd
}

// identify works out the wave, the attempt and the run.
func (s *workerRun) identify(ctx context.Context, args []string) (err error) {
	sent := cmp.Or(s.Env("LANDFALL_WAVE"), s.Runner().DispatchInput("wave"))
	typed := cmp.Or(strings.Join(args, ""), sent)
	if typed == "" {
		typed, _ = s.Checkout().Git(ctx, "branch", "--show-current")
		if waves.OfBranch(typed) == 0 {
			return Usagef("no wave is named: give its issue's number, or set LANDFALL_WAVE")
		}
	}
	s.opts.Issue, err = issueNumber(typed)
	if err != nil {
		return err
	}
	if attempt := cmp.Or(s.Env("LANDFALL_ATTEMPT"), s.Runner().DispatchInput("attempt")); s.opts.Attempt == 0 && attempt != "" {
		s.opts.Attempt, err = strconv.Atoi(attempt)
		if err != nil || s.opts.Attempt < 1 {
			return Usagef("the attempt %.40q is not a number: pass on the one that the workflow was given", attempt)
		}
	}
	s.opts.RunID, _ = strconv.ParseInt(s.Env("GITHUB_RUN_ID"), 10, 64) // absent outside a job
	s.opts.RunNumber, _ = strconv.ParseInt(s.Env("GITHUB_RUN_NUMBER"), 10, 64)
	return nil
}

func (s *workerRun) worker(ctx context.Context) (*waves.Worker, error) {
	v, err := s.View(ctx, true)
	if err != nil {
		return nil, err
	}
	s.opts.Secrets = s.Secrets()
	return waves.OpenWorker(ctx, v, s.apply, s.opts)
}

// statement is what one command tells the bot.
type statement func(ctx context.Context, worker *waves.Worker, notes string) (waves.Receipt, error)

func (s *workerRun) speak(say statement) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		var notes []byte
		if s.notesFile != "" {
			notes, err = s.readTyped("notes", s.notesFile)
			if err != nil {
				return err
			}
		}
		if len(notes) > waves.MaxNotes {
			s.warn(fmt.Sprintf("the notes have %d kB, of which the first %d are kept", len(notes)/1000, waves.MaxNotes/1000))
		}
		worker, err := s.worker(ctx)
		if err != nil {
			return err
		}
		receipt, err := say(ctx, worker, string(notes))
		if err != nil {
			return err
		}
		return Print(s.App, receipt, func() string { return receipt.Text })
	}
}

func (s *workerRun) fail(ctx context.Context) error {
	until, err := s.limitEnds()
	if err != nil {
		return err
	}
	return s.speak(func(ctx context.Context, worker *waves.Worker, notes string) (waves.Receipt, error) {
		return worker.Fail(ctx, waves.Failure{
			Notes: strings.TrimSpace(s.reason + "\n\n" + notes), Units: s.units, Capacity: s.capacity, Until: until,
		})
	})(ctx)
}

// limitEnds is zero if no flag says.
func (s *workerRun) limitEnds() (time.Time, error) {
	const longest = 366 * 24 * time.Hour
	typed := strings.TrimSpace(s.retryAfter + s.resetsAt)
	if typed == "" {
		return time.Time{}, nil
	}
	seconds, notSeconds := strconv.ParseInt(typed, 10, 64)
	at, err := time.Parse(time.RFC3339, strings.Replace(typed, " ", "T", 1))
	switch {
	case !s.capacity:
		return at, Usagef("--retry-after and --resets-at say when a usage limit ends: give --capacity with them")
	case s.retryAfter != "":
		if notSeconds == nil {
			typed += "s"
		}
		d, err := config.ParseDuration(typed)
		if err != nil || d < 0 || d > longest {
			return at, Usagef("--retry-after %.40q is not a length of time below a year: write it as 30m, 5h or 900", s.retryAfter)
		}
		return time.Now().Add(d + time.Second - 1), nil // its comment holds whole seconds
	case notSeconds == nil:
		at, err = time.Unix(seconds, 0), nil
	}
	if err != nil || at.Unix() <= 0 || time.Until(at) > longest {
		return at, Usagef("--resets-at %.40q is not a time within a year: "+
			"write it with its zone, as 2030-01-02T15:04:05Z, or in Unix seconds", s.resetsAt)
	}
	return at, nil
}

func (s *workerRun) prove(ctx context.Context) error {
	worker, err := s.worker(ctx)
	if err != nil {
		return err
	}
	run := worker.Prove
	if s.baseline {
		run = worker.Baseline
	}
	proved, err := run(ctx, waves.Place{Dir: s.Dir, Env: os.Environ(), Output: proofLog{s.App}})
	if err != nil {
		return err
	}
	return failIf(!proved.OK, Print(s.App, proved, func() string {
		if proved.Skipped != "" {
			return "No proof was run: " + proved.Skipped + "."
		}
		var b strings.Builder
		for _, r := range proved.Results {
			fmt.Fprintf(&b, "%s on %s: %s\n", r.Name, forge.Short(r.Commit), r.Description())
		}
		return b.String()
	}))
}

// proofLog passes the proofs' lines on as progress.
type proofLog struct{ *App }

func (l proofLog) Write(lines []byte) (int, error) {
	l.Notef("%s", strings.TrimSuffix(string(lines), "\n"))
	return len(lines), nil
}
