package convergence

import (
	"testing"

	"landfall/internal/config"
	"landfall/internal/voice"
)

func TestARevertWaitsForTheForgeToReadItsQuotedKeyword(t *testing.T) {
	on := landing{isDefault: true, rules: config.Default().Converge}
	fix, revert := commit{sha: "f"}, commit{sha: "r"}
	for name, c := range map[string]struct {
		forgeReadsFix, sighted, want bool
	}{
		"not read yet": {forgeReadsFix: true, want: true},
		"read":         {forgeReadsFix: true, sighted: true},
		"no keyword":   {},
	} {
		h := &history{closings: []closing{{native: fix}}}
		if c.sighted {
			h.sightings = []sighting{{commit: revert}}
		}
		touches := []touch{{commit: revert, verb: reverts, forgeReadsFix: c.forgeReadsFix, undoes: []commit{fix}}}
		if got := expectsWrongClose(on, touches, h); got != c.want {
			t.Errorf("%s: waits is %v", name, got)
		}
	}
}

func TestACloseByHandJustBeforeAPushIsNotTheForges(t *testing.T) {
	on := landing{isDefault: true, rules: config.Default().Converge}
	old, amended := commit{sha: "a", twin: "t"}, commit{sha: "b", twin: "t"}
	h := &history{
		sightings: []sighting{{commit: old, position: 0}, {commit: amended, position: 3}},
		closings:  []closing{{position: 2, pushed: true}},
	}
	for name, c := range map[string]struct {
		touch touch
		want  action
	}{
		"seen before the close":          {touch{commit: old, verb: denies, forgeReadsFix: true}, undoNegated},
		"first seen after the close":     {touch{commit: amended, verb: denies, forgeReadsFix: true}, leave},
		"a spelling that closes nothing": {touch{commit: old, verb: denies}, leave},
	} {
		if got := decide(on, []touch{c.touch}, h).action; got != c.want {
			t.Errorf("%s: the action is %d, want %d", name, got, c.want)
		}
	}
}

func TestARebasedFixAndItsRevertLeaveTheIssueOpen(t *testing.T) {
	on := landing{isDefault: true, rules: config.Default().Converge}
	fix, rebased := commit{sha: "a", twin: "t"}, commit{sha: "b", twin: "t"}
	h := &history{
		remarks:  []remark{{id: 1, marks: []voice.Mark{mark(markRestored, commit{sha: "r"}), mark(markUndone, fix)}}},
		closings: []closing{{native: rebased}},
	}
	touches := []touch{{commit: rebased, verb: fixes}, {commit: commit{sha: "s"}, verb: reverts, undoes: []commit{fix}}}
	if got := decide(on, touches, h).action; got != undoReverted {
		t.Errorf("the action is %d, want %d", got, undoReverted)
	}
}
