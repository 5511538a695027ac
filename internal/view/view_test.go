package view_test

import (
	"slices"
	"testing"
	"time"

	"landfall/internal/config"
	"landfall/internal/cursor"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/view"
)

func withRefs(names ...string) *view.View {
	v := &view.View{Config: config.Default(), Refs: gitremote.Refs{Default: "master", Targets: map[string]string{}}}
	v.Cursors = cursor.NewStore(nil, &v.Refs)
	for _, name := range names {
		v.Refs.Targets["refs/"+name] = "1a2b"
	}
	return v
}

func TestTheDefaultBranchIsWatchedFirstAndTheLedgerNever(t *testing.T) {
	v := withRefs("heads/dev", "heads/master", "heads/release/1", "heads/"+config.LedgerBranch)
	if got := v.Watched(); !slices.Equal(got, []string{"master"}) {
		t.Errorf("by default %q are watched", got)
	}
	v.Config.Converge.Branches = []string{"**"}
	if got := v.Watched(); !slices.Equal(got, []string{"master", "dev", "release/1"}) {
		t.Errorf("%q are watched", got)
	}
}

func TestTheEarliestAdoptionPartsTheCommentsOfItsSecond(t *testing.T) {
	if _, adopted := withRefs("landfall/adopted/junk").Adopted(); adopted {
		t.Error("a ref with no time counts as an adoption")
	}
	adoption, _ := withRefs("landfall/adopted/1000-3", "landfall/adopted/900-10", "landfall/adopted/900-7").Adopted()
	for _, c := range []struct {
		at, id int64
		newer  bool
	}{{899, 8, false}, {900, 7, false}, {900, 8, true}, {901, 9, true}, {901, 2, true}} {
		if got := adoption.Precedes(forge.Comment{ID: c.id, Created: time.Unix(c.at, 0)}); got != c.newer {
			t.Errorf("comment %d at %d is newer: %v", c.id, c.at, got)
		}
	}
}
