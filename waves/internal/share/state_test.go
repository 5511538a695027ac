package share

import (
	"errors"
	"testing"
	"time"

	"landfall/internal/config"
	"landfall/waves/internal/ledger"
)

func TestAStateOfANewerVersionIsNeverRewritten(t *testing.T) {
	state := decode([]byte(`{"schema": 2, "pools": {"vendor": {"lanes": [{"repo": "a/b"}]}}}`))
	if err := state.Clone().Save(nil); !errors.Is(err, ledger.ErrNewer) || len(state.Pools["vendor"].Lanes) != 1 {
		t.Errorf("saving gave %v, and the state is %+v", err, state)
	}
}

// Whatever a person has made of the file, a second pass changes nothing.
func FuzzState(f *testing.F) {
	f.Add(`{"pools": {"vendor": null, "gone": {"lanes": [{"repo": "a/b", "issue": -1}]}}, "repos": {"c/d": {}}}`)
	f.Add(`{"pools": {"vendor": {"line": [{"repo": "c/d", "missed": -3, "offered": "2001-01-01T00:00:00Z"}, {"repo": "a/b"}], "day": "9"}}}`)
	f.Add(`{"pools": {"vendor": {"line": [{"repo": "a/b"}, {"repo": "a/b"}]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		p := Open(decode([]byte(text)), map[string]config.Pool{"vendor": {Lanes: 2}}, time.Unix(2e9, 0).UTC())
		p.Rename("c/d", "a/b")
		settle := func() {
			if err := p.Apply(Report{Repo: "a/b", Head: "h"}, Request{}); err != nil {
				t.Fatal(err)
			}
		}
		settle()
		first := p.Clone()
		settle()
		if !p.State.Same(first.State) {
			t.Errorf("a second pass would %v", p.Steps(first, "a/home"))
		}
	})
}
