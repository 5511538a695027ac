package inbox

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"landfall/internal/forge"
)

func push(branch, before, after string) forge.Event {
	return forge.Event{Kind: forge.EventPush, Ref: branch, Before: before, SHA: after}
}

func TestCoalesce(t *testing.T) {
	comment, deleted := forge.Event{Kind: forge.EventComment, CommentID: 1}, push("m", "", "")
	for name, c := range map[string]struct{ in, want []forge.Event }{
		"branches stay apart": {
			[]forge.Event{push("m", "a", "b"), comment, push("n", "x", "y"), push("m", "b", "c"), comment},
			[]forge.Event{push("m", "a", "c"), comment, push("n", "x", "y")},
		},
		"a wave's stay apart": {
			[]forge.Event{push("wave/1", "a", "b"), push("wave/1", "b", "c"), push("wave/1", "a", "b")},
			[]forge.Event{push("wave/1", "a", "b"), push("wave/1", "b", "c")},
		},
		"a lost one between":   {[]forge.Event{push("m", "a", "b"), push("m", "c", "d")}, []forge.Event{push("m", "a", "d")}},
		"there and back":       {[]forge.Event{push("m", "a", "b"), push("m", "b", "a")}, []forge.Event{push("m", "a", "a")}},
		"the test button":      {[]forge.Event{push("m", "b", "b"), push("m", "a", "b")}, []forge.Event{push("m", "a", "b")}},
		"deleted and made new": {[]forge.Event{deleted, push("m", "00", "b"), push("m", "b", "c")}, []forge.Event{push("m", "00", "c")}},
		"moved and deleted":    {[]forge.Event{push("m", "a", "b"), deleted}, []forge.Event{push("m", "a", "")}},
	} {
		if got := coalesce(c.in); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestShuffledAndDoubledPushesSpanTheWholeRange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := 1; n < 200; n++ {
		var pushes []forge.Event
		for i := range n {
			pushes = append(pushes, slices.Repeat([]forge.Event{push("m", fmt.Sprint("c", i), fmt.Sprint("c", i+1))}, 1+random.IntN(2))...)
		}
		random.Shuffle(len(pushes), func(i, j int) { pushes[i], pushes[j] = pushes[j], pushes[i] })
		if got, want := coalesce(pushes), push("m", "c0", fmt.Sprint("c", n)); len(got) != 1 || got[0] != want {
			t.Fatalf("%v became %v", pushes, got)
		}
	}
}

func TestBackoffDoublesUpToTheCatchUpPeriod(t *testing.T) {
	for failures, seconds := range []time.Duration{1, 1, 2, 4, 8, 16, 30, 30, 30} {
		if got, most := backoff(failures, 30*time.Second), seconds*time.Second; got > most || got < most*3/4 {
			t.Errorf("after %d failures: %s, want about %s", failures, got, most)
		}
	}
}
