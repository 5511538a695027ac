package references

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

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
