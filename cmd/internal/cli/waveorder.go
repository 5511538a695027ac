package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/forge/transport"
	"landfall/internal/markdown"
	"landfall/internal/slash"
	"landfall/internal/view"
	"landfall/internal/voice"
	"landfall/waves"
)

const (
	defaultWait = 2 * time.Minute
	waitUsage   = "how long to wait for the bot's answer, where the token cannot write the ledger"
)

// order is a command that does what the slash command of its name does.
type order struct {
	*waveRun
	name string
	wait time.Duration
	// The flags that some of them have.
	file, route string
	priority    int
	lift        bool
}

func (w *waveRun) orderCommands() []*cobra.Command {
	var commands []*cobra.Command
	for _, row := range []struct{ use, short, example string }{
		{"plan ISSUE", "Show how an issue would be admitted, and write nothing to the ledger", "42 --json"},
		{"admit ISSUE", "Mint an issue's contract", "42\n  landfall wave admit --file need.yml"},
		{"dispatch ISSUE", "Admit if need be, and start the work as soon as that is safe", "42 --route cloud --priority 1"},
		{"amend ISSUE", "Take an issue's edits into its contract", "42"},
		{"hold ISSUE [cancel]", "Keep a wave from starting or merging, or lift that", "42\n  landfall wave hold 42 cancel"},
		{"retry ISSUE", "Queue a wave again, with all its attempts", "42"},
		{"cancel ISSUE [REASON]", "End a wave and free its locks", "42"},
		{"done ISSUE", "Call a wave's work finished, and move it to review", "42"},
		{"attest ISSUE N... [NOTE]", "Vouch for a contract's obligations", "42 2 tried by hand"},
	} {
		o := &order{waveRun: w, name: strings.Fields(row.use)[0]}
		cmd := &cobra.Command{Use: row.use, Short: row.short, Example: "  landfall wave " + o.name + " " + row.example, Args: cobra.ExactArgs(1), RunE: o.run}
		cmd.Long = row.short + ".\n\nIt does what /" + o.name + " does, as the token's user. With --json it prints the contract."
		switch flags := cmd.Flags(); o.name {
		case "admit":
			flags.StringVar(&o.file, "file", "", "open the issue first, from this YAML `FILE` (- for standard input)")
			cmd.Args = cobra.MaximumNArgs(1)
		case "dispatch", "retry":
			flags.StringVar(&o.route, "route", "", "use only this route")
			flags.IntVar(&o.priority, "priority", 0, "pass waiting waves that have a lower one")
			cmd.Args = cobra.MinimumNArgs(1)
		case "hold":
			flags.BoolVar(&o.lift, "cancel", false, "lift the hold")
			cmd.Args = cobra.MinimumNArgs(1)
		case "cancel":
			cmd.Args = cobra.MinimumNArgs(1)
		case "attest":
			cmd.Args = cobra.MinimumNArgs(2)
		}
		cmd.Flags().DurationVar(&o.wait, "wait", defaultWait, waitUsage)
		w.DryRunFlag(cmd)
		commands = append(commands, cmd)
	}
	return commands
}

func (o *order) run(cmd *cobra.Command, args []string) (err error) {
	ctx, req := cmd.Context(), waves.Request{Command: o.name}
	var title, body string
	switch {
	case (o.file == "") == (len(args) == 0):
		return Usagef("give either an issue's number or --file")
	case o.file != "":
		title, body, err = o.readNeed()
	default:
		req.Args = strings.Fields(strings.Join(args[1:], " "))
		req.Issue, err = issueNumber(args[0])
	}
	if err != nil {
		return err
	}
	if o.lift {
		req.Args = []string{"cancel"}
	}
	if o.route != "" {
		req.Args = append(req.Args, "route="+markdown.Line(o.route))
	}
	if cmd.Flags().Changed("priority") {
		req.Args = append(req.Args, "priority="+strconv.Itoa(o.priority))
	}
	engine, v, err := o.open(ctx, o.name != "plan")
	if err != nil {
		return err
	}
	apply := o.Applier()
	defer o.rehearsed(apply)
	var reply waves.Reply
	if o.file != "" {
		if req.Issue, reply, err = engine.Open(ctx, v, apply, title, body); err != nil {
			return err
		}
		if req.Issue > 0 {
			o.Notef("The issue is %s", v.Repo.Links().Issue(req.Issue))
		}
	}
	if req.Issue > 0 {
		if reply, err = o.give(ctx, engine, v, apply, req, o.wait); err != nil {
			return err
		}
	}
	return errors.Join(o.Runner().SetOutput("wave", strconv.Itoa(req.Issue)), o.printReply(reply))
}

func (o *order) readNeed() (title, body string, err error) {
	data, err := o.readTyped("file", o.file)
	if err != nil {
		return "", "", err
	}
	title, body, err = waves.ReadNeed(data)
	return title, body, forge.Wrap(err, "read %s", o.file)
}

// give runs a command as the token's user, or has the bot run it where that user cannot write the ledger.
func (w *waveRun) give(ctx context.Context, engine *waves.Engine, v *view.View, apply *change.Applier, req waves.Request, wait time.Duration) (waves.Reply, error) {
	me, err := v.Voice.Me(ctx)
	if err != nil {
		return waves.Reply{}, err
	}
	switch req.By = me.Login; {
	case req.By != "", req.Command == "plan":
	case req.Command == "attest":
		return waves.Reply{}, errors.New("an attestation needs a name, and this token may not read its own: give it the scope read:user")
	default:
		req.By = "(unknown)"
		w.warn("this token may not read its own name, so the command is recorded without one: give it the scope read:user")
	}
	reply, err := engine.Do(ctx, v, apply, req)
	if refusal, refused := errors.AsType[*change.Refusal](err); refused {
		return reply, change.Refuse("%s", unmarked(refusal.Text))
	}
	if !errors.Is(err, waves.ErrReadOnly) || me.Actions { // the bot takes no command from a job
		return reply, err
	}
	if writer, checkErr := v.Voice.IsWriter(ctx, me); checkErr == nil && !writer && me.Login != "" {
		return reply, change.Refuse("`%s` needs write access to this repository, which %s does not have. Ask a maintainer to give it.", req.Command, me.Login)
	}
	text, err := w.askBot(ctx, v, req, wait)
	if err == nil {
		err = v.Refresh(ctx)
	}
	if err != nil {
		return reply, err
	}
	reply, err = engine.Show(ctx, v, req.Issue)
	reply.Text = text
	return reply, err
}

// askBot gives the slash command and waits for its answer.
func (w *waveRun) askBot(ctx context.Context, v *view.View, req waves.Request, wait time.Duration) (string, error) {
	line := "/" + slash.Line{Name: req.Command, Args: req.Args}.String()
	asked, err := v.Voice.Post(ctx, req.Issue, line)
	if err != nil {
		return "", err
	}
	w.Notef("This token cannot write the ledger, so %s was given on %s. Waiting for the bot's answer.", line, v.Repo.Links().Issue(req.Issue))
	mark := slash.Answered(asked.ID)
	for deadline, pause := time.Now().Add(wait), 100*time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		answers, err := v.Voice.Find(ctx, req.Issue, mark)
		switch {
		case len(answers) > 0 && slices.Contains(voice.ParseMarks(answers[0].Body), voice.Mark{Kind: mark.Kind, Key: mark.Key, Note: slash.Refused}):
			return "", change.Refuse("%s", unmarked(answers[0].Body))
		case len(answers) > 0:
			return answers[0].Body, nil
		case err != nil && !forge.Passing(err):
			return "", err
		case time.Now().After(deadline):
			return "", fmt.Errorf("the bot has not answered within %s: the command stays on the issue and runs when the bot next looks; `landfall doctor` checks the set-up", wait)
		}
		if err := transport.Sleep(ctx, pause); err != nil {
			return "", err
		}
	}
}
