package agent

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
)

// Watch follows one turn for an adapter. It is safe for concurrent use.
type Watch struct {
	spec   Spec
	notify func(Event)

	mu      sync.Mutex
	usage   Usage
	windows []Window
}

// RunTurn is the part of Agent.Run that all adapters share: the usage and the windows as last reported, and WAVE_RESULT.
// talk is the adapter's own part, and must end its processes before it returns.
func RunTurn(ctx context.Context, spec Spec, notify func(Event), talk func(context.Context, *Watch) Outcome) Outcome {
	if ctx.Err() != nil {
		return Outcome{Ending: Stopped, Reason: "the agent was not started"}
	}
	err := os.RemoveAll(spec.ResultFile)
	if err != nil {
		return Outcome{Ending: Failed, Reason: "remove the last turn's WAVE_RESULT: " + err.Error()}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w := &Watch{spec: spec, notify: notify}
	out := talk(ctx, w)

	out.Text = strings.ToValidUTF8(head(strings.TrimSpace(out.Text), MaxText), "")
	out.Result, out.ResultErr = ReadResult(spec.ResultFile)
	out.Windows = w.windows
	out.Usage = w.usage.or(out.Result.Usage)
	markStopped(&out, ctx.Err() != nil)
	return out
}

// markStopped overrules the ending. An interrupted agent may look done or failed, and is neither; a limit stays a limit.
func markStopped(out *Outcome, interrupted bool) {
	plain := out.Ending == Done || out.Ending == Failed
	switch {
	case out.Result.Limit != nil && (plain || out.Ending == RateLimit):
		out.Ending, out.Reason, out.ResetsAt = UsageLimit, "the agent reported a usage limit", out.Result.Limit.ResetsAt
	case plain && interrupted:
		out.Ending, out.Reason = Stopped, "the agent was stopped"
	}
}

func (u Usage) or(other Usage) Usage {
	return Usage{Tokens: cmp.Or(u.Tokens, other.Tokens), USD: cmp.Or(u.USD, other.USD)}
}

// believable leaves out a figure that would lower a sum, or overflow it.
func (u Usage) believable() Usage {
	if u.Tokens != nil && !isAmount(float64(*u.Tokens)) {
		u.Tokens = nil
	}
	if u.USD != nil && !isAmount(*u.USD) {
		u.USD = nil
	}
	return u
}

// Report passes an event on, and keeps its figures for the Outcome.
func (w *Watch) Report(event Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.usage = event.Usage.believable().or(w.usage)
	for i := range event.Windows {
		window := &event.Windows[i]
		window.UsedPercent, window.Length = max(0, window.UsedPercent), max(0, window.Length)
		w.windows = slices.DeleteFunc(w.windows, func(old Window) bool { return old.Name == window.Name })
		w.windows = append(w.windows, *window)
	}
	if w.notify != nil {
		event.Progress, event.Usage = Line(event.Progress), w.usage
		w.notify(event)
	}
}

func (w *Watch) log(data []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.spec.Log != nil {
		_, _ = w.spec.Log.Write(data) // a full disk must not stall the agent
	}
}
