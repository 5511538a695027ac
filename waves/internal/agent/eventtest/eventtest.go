// Package eventtest is what the adapters' fuzz targets share.
package eventtest

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"landfall/waves/internal/agent"
)

// Seed adds all that an agent has printed in each of its recordings, less the long lines.
func Seed(f *testing.F, name string) {
	f.Helper()
	files, _ := filepath.Glob(filepath.Join("..", "conformance", "testdata", name, "*.txt")) // the pattern is sound
	if len(files) == 0 {
		f.Fatalf("%s has no recordings", name)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		var printed strings.Builder
		for line := range strings.Lines(string(text)) {
			if event, ok := strings.CutPrefix(line, "< "); ok && len(event) < 2000 {
				printed.WriteString(event)
			}
		}
		f.Add(printed.String())
	}
}

// Notify passes on each line of a stream that is a JSON-RPC call.
func Notify(stream string, handle func(method string, params []byte) any) {
	for line := range strings.Lines(stream) {
		var call struct {
			Method string
			Params json.RawMessage
		}
		if json.Unmarshal([]byte(line), &call) == nil {
			handle(call.Method, call.Params)
		}
	}
}

// Turn runs an adapter's reading of events. Whatever they are, each figure must be fit for sums and for the ledger, and each
// line for a terminal.
func Turn(t *testing.T, read func(*agent.Watch) agent.Outcome) {
	t.Helper()
	check := func(e agent.Event) {
		t.Helper()
		if !utf8.ValidString(e.Progress) || strings.ContainsFunc(e.Progress, unicode.IsControl) || len(e.Progress) > 500 {
			t.Errorf("the line %q", e.Progress)
		}
		if usd := e.Usage.USD; usd != nil && !(*usd >= 0 && *usd <= 1e12) {
			t.Errorf("a cost of %g", *usd)
		}
		if tokens := e.Usage.Tokens; tokens != nil && (*tokens < 0 || *tokens > 1e12) {
			t.Errorf("%d tokens", *tokens)
		}
		for _, w := range e.Windows {
			if w.Name == "" || w.UsedPercent < 0 || w.UsedPercent > 100 || w.Length < 0 || !storable(w.ResetsAt) {
				t.Errorf("the window %+v", w)
			}
		}
	}
	out := agent.RunTurn(t.Context(), agent.Spec{}, check, func(_ context.Context, w *agent.Watch) agent.Outcome { return read(w) })
	check(agent.Event{Progress: out.Reason, Usage: out.Usage, Windows: out.Windows})
	if out.Ending == "" || (out.Ending == agent.Done) != (out.Reason == "") || !storable(out.ResetsAt) || len(out.Text) > agent.MaxText {
		t.Errorf("the outcome %+v", out)
	}
}

func storable(at time.Time) bool { return at.IsZero() || at.Unix() >= 0 && at.Year() <= 9999 }
