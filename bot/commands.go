package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/slash"
)

// command is one row of the table that yields the slash commands, /help and the manual's list.
type command struct {
	// name has no slash.
	name string
	// usage shows the arguments, such as "[route=NAME] [priority=N]".
	usage string
	// help is one sentence.
	help string
	// open commands are for anyone; the others need write access.
	open bool
	// onPulls allows the command on a pull request.
	onPulls bool
	// takesText says that the rest of the comment is its text.
	takesText bool
	// ofWaves is set for the commands that the waves' service runs, in place of run. That also checks their rights.
	ofWaves bool
	// run returns the reply, in Markdown. A *change.Refusal is final and becomes the reply. After a
	// fault of the forge's the command is run again later, as it is after a crash, so it must be safe to repeat.
	run func(ctx context.Context, p *pass, c call) (string, error)
}

// call is one command in one comment, whose author has the right to give it.
type call struct {
	// id is the same each time that this call is run: the comment's id, with ".2" after it for the
	// comment's second command, and so on.
	id      string
	args    []string
	comment forge.Comment
	issue   forge.Issue
}

type commandTable []command

func newCommands() commandTable {
	var table commandTable
	help := command{
		name: "help", help: "List these commands.", open: true, onPulls: true,
		run: func(context.Context, *pass, call) (string, error) {
			return "Write a command at the start of a line in a new comment.\n\n" + table.markdown(), nil
		},
	}
	table = slices.Concat([]command{help}, []command(waveCommands()), convergeCommands(), tagCommands())
	return table
}

func (t commandTable) find(name string) (command, bool) {
	if i := slices.IndexFunc(t, func(c command) bool { return c.name == name }); i >= 0 {
		return t[i], true
	}
	return command{}, false
}

func (t commandTable) parse(body string) []slash.Line {
	known := func(name string) bool { _, found := t.find(name); return found }
	return slash.Through(slash.Parse(body, known), func(name string) bool { c, _ := t.find(name); return c.takesText })
}

func (t commandTable) markdown() string {
	var b strings.Builder
	b.WriteString("| Command | Who | Does |\n|---|---|---|\n")
	for _, c := range t {
		who := "writers"
		if c.open {
			who = "anyone"
		}
		fmt.Fprintf(&b, "| `%s` | %s | %s |\n", strings.ReplaceAll(strings.TrimSpace("/"+c.name+" "+c.usage), "|", `\|`), who, c.help)
	}
	return b.String()
}
