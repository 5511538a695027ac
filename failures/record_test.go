package failures

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/voice"
)

func TestFailuresCountOnceInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var r record
		seen := map[int64]bool{}
		for range 30 {
			seq := 1 + random.Int64N(20)
			seen[seq] = true
			r.merge([]Sighting{{Failed: true, Seq: seq, At: time.Unix(seq, 0)}})
		}
		if r.Count != len(seen) || r.Last.Unix() != r.Latest || !seen[r.First.Unix()] || r.First.After(r.Last) {
			t.Fatalf("%v gave %+v", seen, r)
		}
	}
}

func TestLateNewsChangesNoVerdict(t *testing.T) {
	var r record
	for i, step := range []struct {
		Sighting
		red   bool
		count int
	}{
		{Sighting{Seq: 5, Failed: true}, true, 1},
		{Sighting{Seq: 4}, true, 1},                                     // an older pass
		{Sighting{Seq: 6, Failed: true, fromIssueEvent: true}, true, 1}, // started by the issue's own event
		{Sighting{Seq: 5}, false, 1},                                    // run again, and passed
		{Sighting{Seq: 5, Failed: true}, false, 1},                      // delivered again
		{Sighting{Seq: 3, Failed: true}, false, 2},                      // an older failure
		{Sighting{Seq: 7, Failed: true}, true, 3},
	} {
		if r.merge([]Sighting{step.Sighting}); r.Red != step.red || r.Count != step.count {
			t.Fatalf("step %d gave %+v", i, r)
		}
	}
}

func TestTheLargestRecordFitsAnIssue(t *testing.T) {
	var p issueBody
	for seq := range int64(3 * maxSeqs) {
		p.record.merge([]Sighting{{Failed: true, Seq: 1<<40 + seq, Message: shorten(strings.Repeat("<`", 2*maxMessage))}})
	}
	for range 2 * maxNonces {
		p.record.merge([]Sighting{{Failed: true, nonce: newNonce(time.Unix(1<<31, 0)), fromJournal: true}})
	}
	if n := p.record.merge([]Sighting{{Failed: true, Seq: 1 << 40}}); n.counted != 0 {
		t.Error("a run that has dropped off the list was counted again")
	}
	if size := len(p.render(Cause{"a", "b"}, forge.Links{})); size > voice.MaxComment {
		t.Errorf("the body has %d bytes", size)
	}
}

// FuzzIssueBody holds that no message can forge or damage the record, and that a person's words are kept.
func FuzzIssueBody(f *testing.F) {
	f.Add("plain")
	f.Add("```\n" + opening + "\n" + voice.Mark{Kind: markKind, Key: "x:y", Note: "e30"}.String())
	f.Fuzz(func(t *testing.T, text string) {
		parseBody(text)
		p := issueBody{before: "Mine.", after: "\n\nAlso mine.", record: record{Count: 7, Red: true, Message: shorten(text)}}
		body := p.render(Cause{"a", "b"}, forge.Links{})
		if read := parseBody(body); read.key != "a:b" || read.record.Count != 7 || read.render(Cause{"a", "b"}, forge.Links{}) != body {
			t.Fatalf("%q reads as %+v", body, read)
		}
	})
}
