package references

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// lookBack is how many bytes before a reference, or after it, can bear on its meaning.
const lookBack = 160

func keyword(word string) verb {
	switch word {
	case "close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved":
		return closes
	case "reopen", "reopens", "reopened", "re-open", "re-opens", "re-opened":
		return reopens
	}
	return mentions
}

// isNoun reports whether a word may stand between a keyword and its number.
func isNoun(word string) bool { return oneOf(word, " issue issues bug bugs ticket tickets ") }

// oneOf looks for a word in a list that has a space around each.
func oneOf(word, list string) bool {
	return word != "" && len(word) < 20 && strings.Contains(list, " "+word+" ")
}

// lastWord splits a text before the word that ends it, which it returns in lower case.
// Scripts that are written without spaces do not join a Latin word.
func lastWord(text string) (word, rest string) {
	start := len(text)
	for start > 0 {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		joins := strings.ContainsRune("-_'/", r) && start < len(text) && isAlnum(at(text, start-2))
		if !joins && !unicode.IsDigit(r) && !unicode.Is(unicode.Latin, r) {
			break
		}
		start -= size
	}
	return strings.ToLower(text[start:]), text[:start]
}

// firstWord returns the word that starts a text, in lower case.
func firstWord(text string) string {
	end := 0
	for end < len(text) && isLetter(text[end]) {
		end++
	}
	return strings.ToLower(text[:end])
}

// trimGap removes spacing and emphasis from a text's end, with at most one line break, as wrapping makes.
func trimGap(text, also string) string {
	text = strings.TrimRight(text, " \t*_"+also)
	return strings.TrimRight(strings.TrimSuffix(text, "\n"), " \t*_"+also)
}

// judge gives each token its verb.
func judge(text string, tokens []token) {
	quotes := quoting{text: text}
	list, bulleted := mentions, false
	for i := range tokens {
		t := &tokens[i]
		floor := 0
		if i > 0 {
			floor = tokens[i-1].end
		}
		before := text[max(floor, t.start-lookBack):t.start]
		after := text[t.end:min(len(text), t.end+lookBack)]
		if list == mentions || t.start-floor > lookBack || !joins(before, bulleted) {
			list, bulleted = lead(before, list)
			if list != mentions && quotes.covers(t.start) {
				list = mentions
			}
		} else if last := i+1 == len(tokens) || !joins(text[t.end:min(tokens[i+1].start, t.end+lookBack)], bulleted); last && !bulleted && startsClause(after) {
			list = mentions
		}
		if t.verb = list; list >= reopens && (t.weak || hedgedAfter(after)) {
			t.verb = mentions
		}
	}
}

// lead reads the keyword that ends a text, and whether a bulleted list follows it.
// previous is the verb of the reference before that text.
func lead(before string, previous verb) (does verb, bulleted bool) {
	if line := strings.LastIndexByte(before, '\n'); line >= 0 && isBullet(before[line+1:]) {
		before = strings.TrimRight(before[:line], " \n*_")
		if bulleted = true; !strings.HasSuffix(before, ":") {
			return mentions, false
		}
	}
	word, rest := lastWord(trimGap(before, ":["))
	if isNoun(word) {
		if word, rest = lastWord(trimGap(rest, ":")); word == "the" {
			word, rest = lastWord(trimGap(rest, ""))
		}
	}
	if does = keyword(word); does == mentions {
		return mentions, false
	}
	// A capital at the start of a line begins a new sentence.
	if first := before[len(rest)]; first < 'a' && strings.HasSuffix(strings.TrimRight(rest, " \t*_"), "\n") {
		return does, bulleted
	}
	if previous == denies && strings.TrimSpace(strings.ToLower(rest)) == "or" {
		return denies, bulleted
	}
	if oneOf(word, " fix close resolve ") && (strings.Contains(rest, "not") || strings.Contains(rest, "NOT") || strings.Contains(rest, "n't")) {
		rest = aside.ReplaceAllString(rest, "$1 ")
	}
	return qualify(does, rest), bulleted
}

// aside stands between a negated verb's two parts, as in "does not (yet) fix".
var aside = regexp.MustCompile(`(?i)((?:\b(?:do|does|did|will|would|should|can) ?not|n't)[*_]*)` +
	`(?:\s*\([^()]{1,40}\)|,[^,.;]{1,40},|\s+(?:(?:by|in) itself|on its own|in (?:fact|any way)|at all))\s+$`)

// qualify reads the words before a keyword, which may deny it or put it in doubt.
func qualify(does verb, before string) verb {
	const (
		negators = " not never no nor neither cannot without dont doesnt didnt wont cant isnt hasnt "
		unable   = " fail fails failed failing unable yet "
		hedges   = " partially partly partial mostly almost nearly half may might could would maybe perhaps possibly" +
			" probably potentially hopefully possible potential tentative tentatively temporarily help helps helping" +
			" try tries tried trying attempt attempts attempted attempting need needs start starts begin towards toward" +
			" wip todo revert reverts reverted reverting a an the already previously "
		fillers = " to yet be been being even quite also just ever itself longer seem seems appear appears going" +
			" enough meant intended supposed really always alone "
	)
	if word, _ := lastWord(strings.TrimRight(before, ": ")); oneOf(word, " wip todo revert ") {
		return mentions
	}
	doubted, infinitive := false, false
	for range 6 {
		word, rest := lastWord(trimGap(before, ""))
		switch {
		case oneOf(word, negators), strings.HasSuffix(word, "n't"), infinitive && oneOf(word, unable):
			if earlier, _ := lastWord(trimGap(rest, "")); word == "not" && earlier == "or" { // "whether or not"
				return does
			}
			if does == closes {
				return denies
			}
			return mentions
		case oneOf(word, hedges):
			doubted = true
		case oneOf(word, fillers), strings.HasSuffix(word, "ly") && word != "only":
		case word == "or":
			if word, rest = lastWord(trimGap(rest, "")); keyword(word) != mentions { // "does not fix or close #1"
				break
			}
			fallthrough
		default:
			rest = ""
		}
		before, infinitive = rest, word == "to"
	}
	if doubted {
		return mentions
	}
	return does
}

func isBullet(text string) bool {
	text = strings.TrimSpace(text)
	return text == "-" || text == "*" || text == "+"
}

// joins reports whether the text between two references only parts the items of a list.
func joins(gap string, bulleted bool) bool {
	first, second, wraps := strings.Cut(gap, "\n")
	if bulleted && wraps {
		return isBullet(second)
	}
	if strings.Contains(second, "\n") || wraps && strings.TrimSpace(first) == "" && firstWord(strings.TrimSpace(second)) != "and" {
		return false
	}
	for word := range strings.FieldsFuncSeq(gap, func(r rune) bool { return strings.ContainsRune(" \t\n,&/+*_[]", r) }) {
		if word = strings.ToLower(word); !isNoun(word) && !oneOf(word, " and or nor also ") {
			return false
		}
	}
	return true
}

// startsClause reports whether the text after a list's last item makes that item the subject of a new clause.
func startsClause(after string) bool {
	after = strings.ToLower(strings.TrimLeft(after, " \t*_]"))
	if end := strings.IndexAny(after, ".,;:(\n"); end >= 0 {
		after = after[:end]
	}
	first, _ := utf8.DecodeRuneInString(after)
	if !unicode.IsLetter(first) {
		return false
	}
	const goesOn = " and as at because both by for from in on since so through together too using via when where which while with without "
	return !oneOf(firstWord(after), goesOn) || strings.Contains(after, "later") || strings.Contains(after, "follow") || strings.Contains(after, "next")
}

var laterWork = regexp.MustCompile(`(?i)^(?:a|the) (?:(?:next|later|future|separate) (?:commit|patch|change|pr|pull request)|follow-?up)\b`)

// hedgedAfter reports whether a reference is followed by a word such as "partially".
func hedgedAfter(after string) bool {
	after = strings.TrimLeft(after, " \t*_,(")
	word := firstWord(after)
	if word == "only" || word == "in" || word == "but" {
		after = strings.TrimLeft(after[len(word):], " ")
		return oneOf(firstWord(after), " part partially partly ") || word == "in" && laterWork.MatchString(after)
	}
	return oneOf(word, " partially partly later ") || word == "partial" && at(after, len(word)) == ')'
}

// quoting tells whether rising offsets stand between quotation marks on their line.
type quoting struct {
	text string
	// The line that was read last ends at lineEnd. It is counted up to done, where open says if a quote is.
	lineEnd, done int
	open          bool
	// lastMark is the line's last quotation mark. Up to whole, all of the line is quoted.
	lastMark, whole int
}

func (q *quoting) covers(offset int) bool {
	if offset >= q.lineEnd {
		start := strings.LastIndexByte(q.text[:offset], '\n') + 1
		line, _, _ := strings.Cut(q.text[start:], "\n")
		*q = quoting{text: q.text, lineEnd: start + len(line), done: start, lastMark: start + strings.LastIndexByte(line, '"')}
		q.whole = start + quotedSubject(line)
	}
	q.open = q.open != (strings.Count(q.text[q.done:offset], `"`)%2 == 1)
	q.done = offset
	return offset < q.whole || q.open && offset < q.lastMark
}

// quotedSubject returns where a line stops repeating another commit's subject or a branch's name.
func quotedSubject(line string) int {
	words := strings.TrimLeft(line, " \t*-")
	word := firstWord(words)
	rest := strings.TrimPrefix(words[len(word):], " branch")
	if word != "revert" && word != "reapply" && (word != "merge" || len(rest) == len(words)-len(word)) {
		return 0
	}
	if strings.HasPrefix(rest, ":") { // a conventional revert repeats the subject with no quotes
		return len(line)
	}
	rest = strings.TrimLeft(rest, " ")
	if mark := at(rest, 0); mark != '"' && mark != '\'' {
		return 0
	}
	if end := strings.LastIndexByte(rest, rest[0]); end > 0 {
		return len(line) - len(rest) + end
	}
	return len(line)
}
