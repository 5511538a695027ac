package workspace

import (
	"cmp"
	"fmt"
	"strings"

	"landfall/internal/lazy"
	"landfall/internal/markdown"
	"landfall/waves/internal/defuse"
)

var lastTrailer = lazy.Compile(`\n\n(?:[\w-]+: .*\n)+$`)

// Message makes a commit message of an agent's text. It has the wave's trailer, and acts on nothing else.
func Message(text string, wave int) string {
	const longest = 20_000
	text = cmp.Or(strings.TrimSpace(defuse.Text(markdown.Clip(text, longest))), "Untitled") + "\n"
	if !lastTrailer().MatchString(text) {
		text += "\n"
	}
	return fmt.Sprintf("%sWave: %d\n", text, wave)
}
