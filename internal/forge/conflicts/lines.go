package conflicts

import (
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"
)

// clash reports whether two changes to one file conflict: they differ, and no unchanged line parts them.
func clash(before, ours, theirs version) bool {
	switch {
	case ours.equal(theirs), ours.equal(before), theirs.equal(before):
		return false
	case !before.isText(), !ours.isText(), !theirs.isText():
		return true
	}
	others := edits(before, theirs)
	return slices.ContainsFunc(edits(before, ours), func(a edit) bool {
		return slices.ContainsFunc(others, func(b edit) bool { return a != b && a.from <= b.to && b.from <= a.to })
	})
}

// edit puts a text in the place of the lines from one up to another.
type edit struct {
	from, to int
	text     string
}

func edits(before, after version) []edit {
	var all []edit
	line := 0
	for _, part := range diff.DoWithTimeout(string(before.data), string(after.data), 5*time.Second) {
		lines := len(slices.Collect(strings.Lines(part.Text)))
		if part.Type == diffmatchpatch.DiffEqual {
			line += lines
			continue
		}
		if len(all) == 0 || all[len(all)-1].to < line {
			all = append(all, edit{from: line, to: line})
		}
		last := &all[len(all)-1]
		if part.Type == diffmatchpatch.DiffInsert {
			last.text += part.Text
		} else {
			line += lines
			last.to = line
		}
	}
	return all
}
