package config

import (
	"fmt"
	"slices"
	"strings"

	"landfall/internal/lazy"
)

// Keywords adds to the words that close and reopen an issue.
type Keywords struct {
	Close  []string `yaml:"close" doc:"Words that close the issue whose number follows, such as implements."`
	Reopen []string `yaml:"reopen" doc:"Words that reopen it."`
}

var validKeyword = lazy.Compile(`^\pL[\pL\pM\pN]*([-_][\pL\pM\pN]+)*$`)

// validateKeywords brings the words into lower case, and takes off a colon that was typed with one.
func validateKeywords(k *Keywords, fail failFunc) {
	for key, words := range map[string][]string{"close": k.Close, "reopen": k.Reopen} {
		for i, typed := range words {
			words[i] = strings.ToLower(strings.TrimSuffix(strings.TrimSpace(typed), ":"))
			if !validKeyword().MatchString(words[i]) {
				fail(fmt.Sprintf("converge.keywords.%s.%d", key, i), "%q is not one word: list each by itself, as in [implements, done]", typed)
			}
		}
	}
	for i, word := range k.Reopen {
		if slices.Contains(k.Close, word) {
			fail(fmt.Sprintf("converge.keywords.reopen.%d", i), "%q is under close too: take it off one of the lists", word)
		}
	}
}
