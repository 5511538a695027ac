package references

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"landfall/internal/lazy"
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
		} else if !bulleted {
			endsList := i+1 == len(tokens) || !joins(text[t.end:min(tokens[i+1].start, t.end+lookBack)], bulleted)
			if endsList && startsClause(after) {
				list = mentions
			}
		}
		t.verb = list
		if list >= reopens && (t.weak || hedgedAfter(after)) {
			t.verb = mentions
		}
	}
}

// lead reads the keyword that ends a text, and whether a bulleted list follows it.
// previous is the verb of the reference before that text.
func lead(before string, previous verb) (does verb, bulleted bool) {
	if line := strings.LastIndexByte(before, '\n'); line >= 0 && isBullet(before[line+1:]) {
		before = strings.TrimRight(before[:line], " \n*_")
		bulleted = true
		if !strings.HasSuffix(before, ":") {
			return mentions, false
		}
	}
	word, rest := lastWord(trimGap(before, ":["))
	if isNoun(word) {
		word, rest = lastWord(trimGap(rest, ":"))
		if word == "the" {
			word, rest = lastWord(trimGap(rest, ""))
		}
	}
	does = keyword(word)
	if does == mentions {
		return mentions, false
	}
	// A capital at the start of a line begins a new sentence.
	if first := before[len(rest)]; first < 'a' && strings.HasSuffix(strings.TrimRight(rest, " \t*_"), "\n") {
		return does, bulleted
	}
	if previous == denies && strings.TrimSpace(strings.ToLower(rest)) == "or" {
		return denies, bulleted
	}
	mayBeNegated := strings.Contains(rest, "not") || strings.Contains(rest, "NOT") || strings.Contains(rest, "n't")
	if mayBeNegated && oneOf(word, " fix close resolve ") {
		rest = aside().ReplaceAllString(rest, "$1 ")
	}
	return qualify(does, rest), bulleted
}

// aside stands between a negated verb's two parts, as in "does not (yet) fix".
var aside = lazy.Compile(`(?i)((?:\b(?:do|does|did|will|would|should|can) ?not|n't)[*_]*)` +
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
			word, rest = lastWord(trimGap(rest, ""))
			if keyword(word) != mentions { // "does not fix or close #1"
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
		word = strings.ToLower(word)
		if !isNoun(word) && !oneOf(word, " and or nor also ") {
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
	return !oneOf(firstWord(after), goesOn) ||
		strings.Contains(after, "later") || strings.Contains(after, "follow") || strings.Contains(after, "next")
}

var laterWork = lazy.Compile(`(?i)^(?:a|the) (?:(?:next|later|future|separate) (?:commit|patch|change|pr|pull request)|follow-?up)\b`)

// hedgedAfter reports whether a reference is followed by a word such as "partially".
func hedgedAfter(after string) bool {
	after = strings.TrimLeft(after, " \t*_,(")
	word := firstWord(after)
	if word == "only" || word == "in" || word == "but" {
		after = strings.TrimLeft(after[len(word):], " ")
		return oneOf(firstWord(after), " part partially partly ") || word == "in" && laterWork().MatchString(after)
	}
	return oneOf(word, " partially partly later ") || word == "partial" && at(after, len(word)) == ')'
}
