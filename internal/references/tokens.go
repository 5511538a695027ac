package references

import (
	"slices"
	"strconv"
	"strings"

	"landfall/internal/lazy"
)

// token is one thing that looks like a reference.
type token struct {
	start, end int
	// issue is 0 for another repository's, which still counts as an item of a list.
	issue int
	// other is that repository's name, if it is on this forge.
	other string
	// weak ones are mentions at most, such as a link to a comment.
	weak bool
	verb verb
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }

// at returns the byte at an offset, or a space outside the text.
func at(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return ' '
	}
	return text[i]
}

func (p *Parser) tokens(text string) []token {
	var tokens []token
	for i, floor := 0, 0; i < len(text); i++ {
		var t token
		var ok bool
		switch {
		case text[i] == '#':
			t, ok = p.numberAt(text, floor, i)
		case text[i] == ':' && strings.HasPrefix(text[i:], "://"):
			t, ok = p.addressAt(text, floor, i)
			// A link is one reference, and its address says to what.
			t.start, t.end = aroundLink(text, t.start, t.end)
			for len(tokens) > 0 && tokens[len(tokens)-1].end > t.start {
				tokens = tokens[:len(tokens)-1]
			}
		}
		if ok {
			tokens = append(tokens, t)
		}
		if t.end > i {
			i, floor = t.end-1, t.end
		}
	}
	return tokens
}

// number reads an issue's number from the start of a text, and returns how many digits it has.
func number(text string) (issue, digits int) {
	for digits < len(text) && isDigit(text[digits]) {
		digits++
	}
	if digits == 0 || digits > 9 || text[0] == '0' {
		return 0, digits
	}
	issue, _ = strconv.Atoi(text[:digits])
	return issue, digits
}

// numberAt reads "#12" or "owner/name#12" around a '#', looking no further back than floor.
func (p *Parser) numberAt(text string, floor, hash int) (token, bool) {
	issue, digits := number(text[hash+1:])
	t := token{start: hash, end: hash + 1 + digits, issue: issue}
	before, next, then := at(text, hash-1), at(text, t.end), at(text, t.end+1)
	if issue == 0 || isLetter(next) || next == '_' && isAlnum(then) || next == '.' && isDigit(then) ||
		before == '#' || before == '&' && next == ';' || before == '=' || before == '$' {
		return token{}, false
	}
	t.weak = (next == '-' || next == '\'') && isLetter(then) || next == '?'

	for t.start > max(floor, hash-210) && (isAlnum(text[t.start-1]) || strings.IndexByte("_./-", text[t.start-1]) >= 0) {
		t.start--
	}
	for t.start < hash && !isAlnum(text[t.start]) {
		t.start++
	}
	switch name := strings.ToLower(text[t.start:hash]); {
	case slices.Contains(p.names, name):
	case name == "", before == '.', before == '-', keyword(name) != mentions, isNoun(name),
		name == "pr", name == "see", name == "ref", name == "refs":
		t.start = hash
		return t, !countsOtherThings(text, t)
	default:
		t.issue, t.other = 0, name
	}
	return t, true
}

var (
	ordinal     = lazy.Compile(`(?i)\b(pkcs|cpu|uax|uts|step|attempt|take|commit message) ?$`)
	colourWord  = lazy.Compile(`(?i)\b(colou?rs?|background|foreground|bg|fg|border|fill|stroke|text|theme|grey|gray|hex)\b[^()]*$`)
	cssProperty = lazy.Compile(`(?i)(\b(colou?r|background|fill|stroke): ?|\d(px|em) (solid|dashed|dotted) )$`)
)

// countsOtherThings reports whether a number is an ordinal or a colour, by the words before it.
func countsOtherThings(text string, t token) bool {
	before := text[max(0, t.start-60):t.start]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	word, _ := lastWord(strings.TrimRight(before, " :"))
	switch word {
	case "pkcs", "cpu", "uax", "uts", "step", "attempt", "take", "message":
		return ordinal().MatchString(before)
	case "see", "ref", "refs", "for", "in", "by", "of", "pr":
		return false
	}
	digits := text[t.start+1 : t.end]
	switch n := len(digits); {
	case n != 3 && n != 6 && n != 8, keyword(word) != mentions, isNoun(word), at(text, t.start-1) == '(':
		return false
	case n > 3 || strings.Count(digits, digits[:1]) == n:
		return colourWord().MatchString(before)
	}
	return strings.ContainsAny(before, ":0123456789") && cssProperty().MatchString(before)
}

// addressAt reads the web address around a "://". The token spans it even if it is no reference.
func (p *Parser) addressAt(text string, floor, colon int) (token, bool) {
	t := token{start: colon, end: colon + len("://")}
	for t.start > floor && isLetter(text[t.start-1]) {
		t.start--
	}
	for t.end < len(text) && text[t.end] > ' ' && text[t.end] < 0x7f && strings.IndexByte(`<>"()[],`, text[t.end]) < 0 {
		t.end++
	}
	t.end = colon + max(len("://"), len(strings.TrimRight(text[colon:t.end], ".;:!?*_'")))
	address := plainAddress(text[colon+len("://") : t.end])
	path, here := strings.CutPrefix(address, p.site)
	parts := strings.SplitN(path, "/", 3)
	if !here || p.site == "" || len(parts) < 3 {
		return t, strings.Contains(address, "/issues/")
	}
	name, page := parts[0]+"/"+parts[1], parts[2]
	if !slices.Contains(p.names, name) {
		t.other = name
		return t, strings.Contains(address, "/issues/")
	}
	kind, rest, _ := strings.Cut(page, "/")
	issue, digits := number(rest)
	rest = strings.TrimPrefix(rest[digits:], "/")
	if issue == 0 || kind != "issues" && kind != "pulls" && kind != "pull" || isAlnum(at(page, len(kind)+1+digits)) {
		return t, false
	}
	t.issue, t.weak = issue, rest != "" || kind != "issues"
	return t, true
}

// plainAddress spells an address with no scheme in one way.
func plainAddress(address string) string {
	host, path, hasPath := strings.Cut(strings.ToLower(address), "/")
	host = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(host, "www."), ":443"), ":80")
	if hasPath {
		return host + "/" + path
	}
	return host
}

// aroundLink widens an address's span to the Markdown or HTML link that it is the target of.
func aroundLink(text string, start, end int) (int, int) {
	const reach = 200
	before, after := text[max(0, start-reach):start], text[end:min(len(text), end+reach)]
	switch {
	case strings.HasSuffix(before, "](") && strings.HasPrefix(after, ")"):
		// A label with more words than "issue #12" is prose, and keeps its own references.
		if open := strings.LastIndexByte(before, '['); open >= 0 && strings.Count(before[open:], " ") <= 1 {
			if first, _, _ := strings.Cut(before[open+1:], " "); keyword(strings.ToLower(first)) == mentions {
				return start - len(before) + open, end + 1
			}
		}
	case strings.HasSuffix(before, `<a href="`):
		if closer := strings.Index(after, "</a>"); closer >= 0 {
			return start - len(`<a href="`), end + closer + len("</a>")
		}
	case strings.HasSuffix(before, "<") && strings.HasPrefix(after, ">"):
		return start - 1, end + 1
	}
	return start, end
}
