package cli

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"landfall/internal/forge"
	"landfall/internal/markdown"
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
	for _, spec := range waves.Commands() {
		form := spec.Terminal
		if form.Use == "" {
			continue
		}
		o := &order{waveRun: w, name: spec.Name}
		cmd := &cobra.Command{
			Use: o.name + " " + form.Use, Short: form.Short, Example: "  landfall wave " + o.name + " " + form.Example,
			Args: cobra.ExactArgs(1), RunE: o.run,
		}
		cmd.Long = form.Short + ".\n\nIt does what /" + o.name + " does, as the token's user. With --json it prints the contract."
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
		case "plan":
			cmd.Args = cobra.RangeArgs(1, 2)
		case "cancel", "grant":
			cmd.Args = cobra.MinimumNArgs(1)
		case "attest", "answer", "revise":
			cmd.Args = cobra.MinimumNArgs(2)
		}
		cmd.Flags().DurationVar(&o.wait, "wait", defaultWait, waitUsage)
		w.DryRunFlag(cmd)
		commands = append(commands, cmd)
	}
	return commands
}

// parse reads the words after the issue, and the flags, as the slash command's arguments.
func (o *order) parse(cmd *cobra.Command, words []string) (waves.Command, error) {
	var options []string
	if o.route != "" {
		options = append(options, "route="+markdown.Line(o.route))
	}
	if cmd.Flags().Changed("priority") {
		options = append(options, "priority="+strconv.Itoa(o.priority))
	}
	switch {
	case o.lift:
		words = []string{"cancel"}
	case o.name == "grant": // the shell has parted them
		for i, path := range words {
			words[i] = markdown.Code(path)
		}
	}
	return waves.ParseCommand(o.name, append(options, words...))
}

func (o *order) run(cmd *cobra.Command, args []string) (err error) {
	ctx, issue := cmd.Context(), 0
	var title, body string
	switch {
	case (o.file == "") == (len(args) == 0):
		return Usagef("give either an issue's number or --file")
	case o.file != "":
		title, body, err = o.readNeed()
	default:
		issue, err = issueNumber(args[0])
	}
	if err != nil {
		return err
	}
	command, err := o.parse(cmd, args[min(1, len(args)):])
	if err != nil {
		return err
	}
	engine, v, err := o.open(ctx, o.name != "plan")
	if err != nil {
		return err
	}
	apply := o.Applier()
	defer o.printDryRun(apply)
	var reply waves.Reply
	if o.file != "" {
		issue, reply, err = engine.Open(ctx, v, apply, title, body)
		if issue > 0 {
			o.Notef("The issue is %s", v.Repo.Links().Issue(issue))
		}
	}
	if err == nil && issue > 0 {
		reply, err = engine.Give(ctx, v, apply, o.caller(o.wait), issue, command)
	}
	if err != nil {
		return err
	}
	return errors.Join(o.Runner().SetOutput("wave", strconv.Itoa(issue)), o.printReply(reply))
}

func (o *order) readNeed() (title, body string, err error) {
	data, err := o.readTyped("file", o.file)
	if err != nil {
		return "", "", err
	}
	title, body, err = waves.ReadNeed(data)
	return title, body, forge.Wrap(err, "read %s", o.file)
}

// caller gives commands as the token's user.
func (w *waveRun) caller(wait time.Duration) waves.Caller {
	return waves.Caller{Wait: wait, Note: func(text string) { w.Notef("%s", text) }, Warn: w.warn}
}
