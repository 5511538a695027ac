// Package defuse makes text harmless where it cannot be quoted: in a title, or in a commit message.
package defuse

import (
	"strings"
	"unicode"

	"landfall/internal/lazy"
)

// acting matches what a forge or the bot would act on. A space between the two groups makes it plain text.
var acting = []lazy.Pattern{
	lazy.Compile(`([#＃!]|(?i:\bGH-|/issues/|/pulls?/|'(?:[\w.-]+/)?wave/))(\pN)`),
	lazy.Compile(`((?:^|[^\w])@)(\w)`),
	lazy.Compile(`(?i)(\[)((?:skip[ -]\w+|\w+[ -]skip|no[ -]ci)\])`),
	lazy.Compile(`(?im)^(skip-checks)(:)`),
	lazy.Compile(`(?i)(\()((?:cherry[ -]picked|backported) from commit)`),
	lazy.Compile(`(?m)^()(commit [0-9a-f]{40,64})$`),
}

var (
	reverts     = lazy.Compile(`(?i)\breverts((?: merge)? commit\s+[0-9a-f]{7})`)
	waveTrailer = lazy.Compile(`(?im)^[ \t]*wave[ \t]*:[ \t\d#,]*$\n?`)
)

// Text returns a text that closes, reopens and mentions nothing, belongs to no wave, and skips no check.
func Text(text string) string {
	text = strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Cf, r)) {
			return -1
		}
		return r
	}, strings.ToValidUTF8(text, ""))
	text = reverts().ReplaceAllString(waveTrailer().ReplaceAllString(text, ""), "undoes$1")
	for _, pattern := range acting {
		text = pattern().ReplaceAllString(text, "$1 $2")
	}
	return text
}
