package cursor

// The families that more than one package reads. docs/formats.md has their forms.
const (
	// Adopted says when the bot first acted, and points at the default branch's head of that time.
	Adopted Family = "adopted"
	// Accounts says when each account first made a pass.
	Accounts Family = "accounts"
	// Commands says up to when every command is answered.
	Commands Family = "commands"
	// Failures is the journal of recent failure reports.
	Failures Family = "failures"
)
