package bot

import (
	"context"
	"slices"

	"landfall/internal/forge"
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
	// run returns the reply, in Markdown. A *change.Refusal is final and becomes the reply. After any
	// other error the command is run again later, as it is after a crash, so it must be safe to repeat.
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

func newCommands(opts Options) []command {
	return slices.Concat(waveCommands(opts), convergeCommands(), tagCommands())
}
