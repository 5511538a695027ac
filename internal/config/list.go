package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"landfall/internal/lazy"
)

// typedItems is one YAML scalar in which a person may have meant several items of a list.
type typedItems struct {
	// listed is set if it stands after a dash or in brackets, and not in place of the list.
	listed bool
	quoted bool
	// words is set for a list whose items never hold a space or a comma, such as logins.
	words bool
	// doubt is set by split where it has chosen one of two readings.
	doubt string
}

var (
	bullet     = lazy.Compile(`^(?:[-–—•]\s*|\*\s+)`)
	remark     = lazy.Compile(`(?:^|\s)#(?:\s.*)?$`)
	quotedWord = lazy.Compile(`^(?:"[^"]*"|'[^']*'|“[^“”]*”)`)
	// wholePath matches the end of a folder, of a glob, or of a file's name with an extension.
	wholePath = lazy.Compile(`(?:[/\\*}]|\.[A-Za-z][A-Za-z0-9]*)$`)
	inQuotes  = lazy.Compile(`^(?:"(.*)"|'(.*)'|“(.*)”)$`)
)

// splitItems reads the items that a scalar stands for. Where it could be one item or several, doubt gives both
// spellings. If neither reading is the likelier, the error does.
func splitItems(n ast.Node, listed, words bool) (items []string, doubt string, err error) {
	text, _ := scalarText(n)
	kind := n.GetToken().Type
	typed := typedItems{listed: listed, words: words, quoted: kind == token.SingleQuoteType || kind == token.DoubleQuoteType}
	switch block, isBlock := n.(*ast.LiteralNode); {
	case isBlock:
		text = block.Value.GetToken().Origin
	case strings.HasPrefix(n.GetToken().Value, "“"):
		text = n.GetToken().Value
	case kind == token.StringType && strings.Contains(text, " "):
		text = n.GetToken().Origin // YAML has folded its lines into one
	}
	if inner, ok := strings.CutPrefix(strings.TrimSpace(text), "["); ok && !listed && strings.Contains(inner, ",") {
		inner, ok = strings.CutSuffix(inner, "]")
		if ok && !strings.Contains(inner, "]") {
			text = inner
		}
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if !typed.quoted {
			line = remark().ReplaceAllString(line, "")
		}
		if !listed || len(items) > 0 {
			line = bullet().ReplaceAllString(line, "")
		}
		more, err := typed.split(line)
		if err != nil {
			return nil, "", err
		}
		items = append(items, more...)
	}
	return items, typed.doubt, nil
}

const (
	commas     = ",;，"
	separators = " \t\u00a0" + commas
)

// cutWord parts a text at its first separator that is outside quotes and a glob's brackets.
func cutWord(text string) (word, gap, rest string) {
	end, depth, quoted := len(text), 0, len(quotedWord().FindString(text))
	for i, r := range text[quoted:] {
		if depth <= 0 && strings.ContainsRune(separators, r) {
			end = quoted + i
			break
		}
		switch r {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
	}
	rest = strings.TrimLeft(text[end:], separators)
	return text[:end], text[end : len(text)-len(rest)], rest
}

func twoReadings(line string) string {
	several, _ := (&typedItems{words: true}).split(line)
	return fmt.Sprintf("%.80q could be one item or several: write [%.80q] for one, or [%.100s] for several",
		line, line, strings.Join(several, ", "))
}

func (t *typedItems) split(line string) ([]string, error) {
	var items []string
	var item strings.Builder
	joined := false // the item goes on past a separator that may have been meant to end it
	for rest := line; rest != ""; {
		var word, gap string
		word, gap, rest = cutWord(rest)
		item.WriteString(word)
		comma := strings.ContainsAny(gap, commas)
		if rest != "" && word != "" && !t.endsItem(word, comma) {
			joined = joined || !t.quoted && (comma || !t.listed)
			item.WriteString(gap)
			continue
		}
		text := item.String()
		if joined && !wholePath().MatchString(text) {
			return nil, errors.New(twoReadings(line))
		}
		parted := rest != "" && t.listed && !t.words && !comma && !strings.HasSuffix(text, "/") // as "Node.js Examples/" would be
		if t.doubt == "" && (joined || parted) {
			t.doubt = twoReadings(line)
		}
		joined = false
		item.Reset()
		if len(items) > 0 {
			text = bullet().ReplaceAllString(text, "")
		}
		if !t.exact() {
			text = inQuotes().ReplaceAllString(text, "$1$2$3")
		}
		if text != "" {
			items = append(items, text)
		}
	}
	return items, nil
}

// exact is the spelling that keeps a real space or comma.
func (t *typedItems) exact() bool { return t.quoted && t.listed }

// endsItem reports whether a separator after this word can only be meant to start the next item.
func (t *typedItems) endsItem(text string, comma bool) bool {
	switch {
	case t.words, strings.HasSuffix(text, "/"):
		return true
	case t.exact():
		return false
	case inQuotes().MatchString(text):
		return true
	case comma:
		return !t.listed || wholePath().MatchString(text)
	}
	return wholePath().MatchString(text)
}
