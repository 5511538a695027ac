package bot

import (
	"testing"

	"landfall/internal/golden"
)

func TestDocsListEverySlashCommand(t *testing.T) {
	golden.Section(t, "../docs/commands.md", "slash", newCommands().markdown())
}
