package notes

import (
	"strings"

	"landfall/internal/lazy"
	"landfall/internal/markdown"
)

var (
	// piece is a code span or a word.
	piece = lazy.Compile("[(\"']*`[^`]+`[.,;:!?)\"']*(?: |$)|\\S+")
	// active is what Markdown or a forge makes something of: a mention, a reference, a link, markup or an emoji.
	active = lazy.Compile("(?i)[@#<>\\[\\]*`\\\\~|$＃]|&\\w+;|\\b_|_\\b|!\\d|\\bGH-\\d|://|\\bwww\\.|:[\\w+-]+:")
	// opensBlock would start a list or a rule of its own at the start of an item.
	opensBlock = lazy.Compile(`^([-+=]+|\d+[.)])$`)
)

// Quote puts a person's text on one line of Markdown, as text: each word that could mention, refer, link or
// mark up becomes code. The text's own code spans stay.
func Quote(text string) string {
	var words []string
	for i, word := range piece().FindAllString(markdown.Line(text), -1) {
		word = strings.TrimSpace(word)
		core := strings.TrimRight(strings.TrimLeft(word, `("'`), `.,;:!?)"'`)
		if strings.Contains(word, core+")") && strings.Count(core, "(") > strings.Count(core, ")") {
			core += ")"
		}
		before, after, _ := strings.Cut(word, core)
		switch inner := strings.Trim(core, "`"); {
		case inner != "" && core == "`"+inner+"`" && !strings.Contains(inner, "`"):
			// In a commit's message, Gitea reads a keyword and a number inside one span.
			if strings.ContainsAny(inner, "#!") || strings.Contains(inner, "://") {
				word = before + strings.ReplaceAll(markdown.Codes(strings.Fields(inner)), "`, `", "` `") + after
			}
		case active().MatchString(core):
			word = before + markdown.Code(core) + after
		case active().MatchString(word), i == 0 && opensBlock().MatchString(word):
			word = markdown.Code(word)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
