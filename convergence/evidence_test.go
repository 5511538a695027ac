package convergence

import (
	"testing"

	"landfall/internal/config"
)

func TestARevertWaitsForTheForgeToReadItsQuotedKeyword(t *testing.T) {
	on := landing{isDefault: true, rules: config.Default().Converge}
	fix, revert := commit{sha: "f"}, commit{sha: "r"}
	for name, c := range map[string]struct {
		tempts, sighted, want bool
	}{
		"not read yet": {tempts: true, want: true},
		"read":         {tempts: true, sighted: true},
		"no keyword":   {},
	} {
		h := &history{closings: []closing{{native: fix}}}
		if c.sighted {
			h.sightings = []sighting{{commit: revert}}
		}
		touches := []touch{{commit: revert, verb: reverts, tempts: c.tempts, undoes: []commit{fix}}}
		if got := wrongCloseLooms(on, touches, h); got != c.want {
			t.Errorf("%s: waits is %v", name, got)
		}
	}
}
