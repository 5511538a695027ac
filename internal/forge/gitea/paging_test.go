package gitea

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
)

func TestATimelineIsReadToItsEndInAsFewPagesAsShowIt(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	// Each letter is an entry of a second of its own: a comment, a close, a reopen, a label, or a hidden one.
	kinds := map[rune]string{'c': "comment", 'x': "close", 'o': "reopen", 'l': "label"}
	for name, c := range map[string]struct {
		entries       string
		size, updated int
		requests      int
	}{
		"nothing has happened":                  {"", 50, 0, 1},
		"the last entry explains the update":    {"lcx", 50, 3, 1},
		"an edit came after it":                 {"lcx", 50, 9, 3},
		"the forge allows small pages":          {"lcxocxo", 2, 7, 4},
		"a page is short":                       {"l--xo", 3, 5, 2},
		"a page is empty":                       {"l-----xo", 3, 8, 3},
		"many are, and a comment is missing":    {"l--------------c", 3, 16, 6},
		"many are, and the state does not fit":  {"x--------------o", 3, 16, 6},
		"a full page ends in the latest second": {strings.Repeat("l", 50), 50, 50, 2},
	} {
		issue := forge.Issue{Open: true, Created: at(0), Updated: at(c.updated), Comments: strings.Count(c.entries, "c")}
		var all []timelineEntry
		for i, letter := range c.entries {
			all = append(all, timelineEntry{ID: int64(i + 1), Type: kinds[letter], Created: at(i + 1)})
			issue.Open = letter == 'o' || issue.Open && letter != 'x'
		}
		want := len(c.entries) - strings.Count(c.entries, "-")
		requests := 0
		got, err := readTimeline(issue, func(page int) ([]timelineEntry, error) {
			requests++
			cut := slices.Clone(all[min(len(all), (page-1)*c.size):min(len(all), page*c.size)])
			return slices.DeleteFunc(cut, func(e timelineEntry) bool { return e.Type == "" }), nil
		})
		if err != nil || len(got) != want || requests != c.requests {
			t.Errorf("%s: %d of %d entries in %d requests, want %d: %v", name, len(got), want, requests, c.requests, err)
		}
	}
}

func TestAListThatShrinksBetweenItsPagesLosesNothing(t *testing.T) {
	items := []int{1, 2, 3, 4, 5}
	got, err := allPages(func(page sdk.ListOptions) ([]int, *sdk.Response, error) {
		if page.Page == 2 && len(items) == 5 {
			items = items[1:]
		}
		header := http.Header{"X-Total-Count": {fmt.Sprint(len(items))}}
		return items[min(len(items), 2*page.Page-2):min(len(items), 2*page.Page)], &sdk.Response{Response: &http.Response{Header: header}}, nil
	})
	if err != nil || !slices.Equal(got, items) {
		t.Errorf("got %v, %v, want %v", got, err, items)
	}
}
