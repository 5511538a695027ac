package references

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"landfall/internal/lazy"
)

// vocabulary maps a repository's own keywords to built-in ones, so that every rule of the grammar holds for them too.
type vocabulary map[string]string

func newVocabulary(closing, reopening []string) vocabulary {
	words := vocabulary{}
	for _, word := range closing {
		words[strings.ToLower(word)] = "fix"
	}
	for _, word := range reopening {
		words[strings.ToLower(word)] = "reopen"
	}
	return words
}

// wordOrPath takes a path or an address whole, so that no part of one is a keyword.
var wordOrPath = lazy.Compile(`[\pL\pM\pN]+(?:[-_./]+[\pL\pM\pN]+)*`)

func (v vocabulary) translate(text string) string {
	if len(v) == 0 {
		return text
	}
	return wordOrPath().ReplaceAllStringFunc(text, func(word string) string {
		builtIn, ok := v[strings.ToLower(word)]
		if !ok {
			return word
		}
		if first, _ := utf8.DecodeRuneInString(word); unicode.IsUpper(first) { // a capital may begin a new sentence
			return strings.ToUpper(builtIn)
		}
		return builtIn
	})
}
