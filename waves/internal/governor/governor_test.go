package governor_test

import (
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/gitremote"
	"landfall/internal/view"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/schedule"
)

func noon() time.Time { return time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC) }

func learning() config.Route { return config.Route{Name: "cloud", Lanes: 6, Learn: true, CapFloor: 5} }

// work runs a busy route at its cap, with workers that together manage total(lanes) units a second.
func work(s *governor.State, samples int, total func(lanes int) float64) (caps []int) {
	for range samples {
		lanes := s.Cap(learning())
		caps = append(caps, lanes)
		s.Record(learning(), governor.Sample{At: noon(), Lanes: lanes, Units: 10 * total(lanes) / float64(lanes), Wall: 10 * time.Second})
	}
	return caps
}

func TestTheCapFollowsMeasuredThroughput(t *testing.T) {
	var s governor.State
	saturating := func(at int) func(int) float64 {
		return func(lanes int) float64 { return float64(40*min(lanes, at) + lanes) }
	}
	if diff := cmp.Diff([]int{1, 2, 3, 4, 3, 3, 3, 3, 3, 3, 3, 3, 4, 3}, work(&s, 14, saturating(3))); diff != "" {
		t.Errorf("it should climb, settle, and try one more now and then:\n%s", diff)
	}
	if work(&s, 100, saturating(99)); s.Learned(learning()) != 6 || s.Cap(learning()) != 6 {
		t.Errorf("with faster workers it should stop at the ceiling: %+v", s.Curve("cloud"))
	}
	if work(&s, 300, func(lanes int) float64 { return 41 / float64(lanes) }); s.Learned(learning()) != 1 {
		t.Errorf("with thrashing workers it should fall to 1: %+v", s.Curve("cloud"))
	}
	if kept := len(s.Routes["cloud"].Samples); kept != governor.MaxSamples {
		t.Errorf("%d samples are kept", kept)
	}
	if fixed := (config.Route{Name: "cloud", Lanes: 4}); s.Cap(fixed) != 4 {
		t.Errorf("without learn the cap is %d", s.Cap(fixed))
	}
}

func TestOnlyRealSamplesCountAndEachOnce(t *testing.T) {
	var s governor.State
	for _, units := range []float64{0, -1, math.NaN(), math.Inf(1), 1e300} {
		s.Record(learning(), governor.Sample{Lanes: 1, Units: units, Wall: time.Second})
	}
	s.Record(learning(), governor.Sample{Lanes: 1, Units: 5})
	if len(s.Curve("cloud")) != 0 || s.Cap(learning()) != 1 {
		t.Fatalf("learned from nothing: %+v", s)
	}
	for _, sample := range []governor.Sample{{Key: "1/1", Units: 999}, {Key: "1/1", Units: 50}, {Key: "2/1", Units: 100}} {
		sample.Lanes, sample.Wall = 2, time.Second
		s.Record(learning(), sample)
	}
	if diff := cmp.Diff([]governor.Point{{Lanes: 2, Throughput: 130, Samples: 2}}, s.Curve("cloud")); diff != "" {
		t.Error(diff)
	}
}

func routes() config.Waves {
	return config.Waves{
		Routes:     []config.Route{{Name: "a", Pool: "p", Lanes: 1}, {Name: "b", Pool: "p", Lanes: 1}, {Name: "c", Lanes: 1}},
		Difficulty: map[string][]string{"hard": {"a", "b", "c"}},
	}
}

func describe(b schedule.Board) string {
	var words []string
	for _, r := range b.Routes {
		word := "ok"
		switch {
		case r.Off:
			word = "off"
		case r.Resting && r.Until.IsZero():
			word = "rests"
		case r.Resting:
			word = r.Until.UTC().Format("15:04")
		case r.Back:
			word = "back"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestARestHoldsTheWholePool(t *testing.T) {
	var s governor.State
	want := func(states string, after time.Duration) {
		t.Helper()
		if got := describe(s.Board(nil, routes(), nil, noon().Add(after))); got != states {
			t.Errorf("got %q, want %q", got, states)
		}
	}
	s.Rest("p", noon(), time.Time{})
	want("17:00 17:00 ok", 0)
	want("ok ok ok", governor.AssumedRest)
	if s.Succeeded("p", noon().Add(-time.Minute)); !s.Pools["p"].Assumed {
		t.Error("a success from before the rest has ended it")
	}
	s.Succeeded("p", noon())
	want("ok ok ok", 0)
	s.Rest("p", noon(), time.Time{})
	s.Rest("p", noon(), noon().Add(time.Hour))
	s.Rest("p", noon(), noon().Add(time.Minute))
	s.Rest("p", noon(), time.Time{})
	s.Succeeded("p", noon())
	want("13:00 13:00 ok", 0)
}

func TestWhatASnapshotDoes(t *testing.T) {
	for text, want := range map[string]string{
		`{"other": 1, "routes": {"a": {}, "gone": {"enabled": false}}}`:                                     "ok ok ok",
		`{"routes": {"a": {"enabled": false}}}`:                                                             "off ok ok",
		`{"pools": {"p": {"windows": [{"used_percent": 79.9}]}, "c": {"windows": [{"used_percent": 80}]}}}`: "ok ok back",
		`{"pools": {"p": {"windows": [{"used_percent": 100, "resets_at": "2026-03-02T15:30:00+01:00"}]}}}`:  "14:30 14:30 ok",
		`{"pools": {"p": {"windows": [{"used_percent": 100, "resets_at": 1772456400}]}}}`:                   "13:00 13:00 ok",
		`{"pools": {"p": {"windows": [{"used_percent": 100, "resets_at": "2026-03-02T11:00:00Z"}]}}}`:       "ok ok ok",
		`{"routes": {"b": {"windows": [{"used_percent": 100, "resets_at": null}]}}}`:                        "rests rests ok",
	} {
		snap, err := governor.ParseSnapshot([]byte(text))
		if got := describe(new(governor.State).Board(nil, routes(), snap, noon())); err != nil || got != want {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
	snap := &governor.Snapshot{Difficulty: map[string][]string{"Hard": {"c", "unlisted"}, "new": {"a"}}}
	if diff := cmp.Diff(map[string][]string{"hard": {"c", "a", "b"}}, new(governor.State).Board(nil, routes(), snap, noon()).Difficulty); diff != "" {
		t.Error(diff)
	}
}

func TestTheSnapshotIsCachedAndItsLackFiltersNothing(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		switch requests.Add(1) {
		case 1:
			_, _ = w.Write([]byte(`{"routes": {"a": {"enabled": false}}}`))
		case 2:
			http.Error(w, "{}", http.StatusInternalServerError)
		default:
			_, _ = w.Write([]byte("<html>"))
		}
	}))
	defer server.Close()
	var log strings.Builder
	now := noon()
	client := governor.NewClient(server.URL+"?key=hush-hush", func() time.Time { return now }, slog.New(slog.NewTextHandler(&log, nil)))
	var got []bool
	for i := range 8 {
		if i == 6 {
			server.Close()
		}
		got = append(got, client.Snapshot(t.Context()) != nil)
		now = now.Add(governor.CacheFor / 2)
	}
	if !slices.Equal(got, []bool{true, true, false, false, false, false, false, false}) || requests.Load() != 3 {
		t.Errorf("snapshots %v from %d requests", got, requests.Load())
	}
	if strings.Count(log.String(), "filters no route") != 3 || strings.Contains(log.String(), "hush") {
		t.Errorf("the log:\n%s", &log)
	}
}

func TestSavingKeepsUnknownKeysAndANewerFile(t *testing.T) {
	// A dry run on a ledger that does not exist yet makes no request.
	v := &view.View{Refs: gitremote.Refs{Targets: map[string]string{"refs/heads/master": strings.Repeat("a", 40)}}}
	l := ledger.Open(v, change.NewApplier(true, slog.New(slog.DiscardHandler)), nil)
	for stored, want := range map[string][]string{
		`{"theirs": true, "pools": {"q": {"rests_until": "2026-03-02T13:00:00Z", "why": "kept"}}}`: {`"theirs"`, `"kept"`, "17:00"},
		`{"damaged`:     {"17:00"},
		`{"schema": 2}`: {`{"schema": 2}`},
	} {
		err := l.Transact(t.Context(), func(tx *ledger.Tx) error {
			tx.Write(governor.Path, []byte(stored))
			s, err := governor.Load(t.Context(), tx)
			if err != nil {
				return err
			}
			s.Rest("p", noon(), time.Time{})
			return s.Save(tx)
		})
		data, _ := l.Read(t.Context(), governor.Path)
		if err != nil || slices.ContainsFunc(want, func(text string) bool { return !strings.Contains(string(data), text) }) {
			t.Errorf("%s became %s, %v", stored, data, err)
		}
	}
}

func FuzzSnapshot(f *testing.F) {
	f.Add([]byte(`{"pools": {"p": {"windows": [{"used_percent": 100, "resets_at": 1}]}}, "difficulty": {"hard": ["c", "c"]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		snap, _ := governor.ParseSnapshot(data)
		if b := new(governor.State).Board(nil, routes(), snap, noon()); len(b.Routes) != 3 || len(b.Difficulty["hard"]) != 3 {
			t.Fatalf("the snapshot added or dropped a route: %+v", b)
		}
	})
}
