package voice

import (
	"fmt"
	"strings"
	"time"
)

// Subject names an issue in a change.
func Subject(issue int) string { return fmt.Sprintf("#%d", issue) }

// Subjects lists issues, as in "#1, #2".
func Subjects(issues []int) string {
	var words []string
	for _, issue := range issues {
		words = append(words, Subject(issue))
	}
	return strings.Join(words, ", ")
}

// Duration words a length of time as the config does: "1h", not "1h0m0s".
func Duration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
