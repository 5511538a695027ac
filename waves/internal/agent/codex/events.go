package codex

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	"landfall/waves/internal/agent"
)

const login = "run `codex login` as the worker's user"

// notice has the keys of all the notifications that are read.
type notice struct {
	ThreadID   string
	Item       item
	TokenUsage struct{ Total, Last tokens }
	RateLimits struct{ Primary, Secondary *window }
	Turn       turnEnd
}

type item struct {
	Type, Text, Command, Tool, Query string
	Changes                          []struct{ Path string }
}

// tokens has the cached ones within the input, and reasoning within the output.
type tokens struct{ InputTokens, OutputTokens int64 }

func (t tokens) sum() int64 { return t.InputTokens + t.OutputTokens }

type window struct{ UsedPercent, WindowDurationMins, ResetsAt float64 }

type turnEnd struct {
	Status string
	Error  struct {
		Message        string
		CodexErrorInfo cause
	}
}

// cause is a word, or an object with one key and an HTTP status under it.
type cause struct {
	kind   string
	status int
}

func (c *cause) UnmarshalJSON(data []byte) error {
	var detailed map[string]struct{ HTTPStatusCode int }
	_ = json.Unmarshal(data, &c.kind) // one of the two fits
	_ = json.Unmarshal(data, &detailed)
	for kind, detail := range detailed {
		c.kind, c.status = kind, detail.HTTPStatusCode
	}
	return nil
}

// transcript is what Codex has said in one turn.
type transcript struct {
	watch *agent.Watch
	// ended is closed when end is set.
	ended chan struct{}

	mu     sync.Mutex
	thread string
	// started is set once the turn runs. Before that, Codex repeats a resumed thread's old figures.
	started bool
	// totals holds each thread's tokens since its start.
	totals  map[string]int64
	used    int64
	windows []agent.Window
	text    string
	end     *turnEnd
}

// follow names the turn's own thread. The others are subagents'.
func (t *transcript) follow(thread string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.thread = thread
}

// Handle implements rpc.Client. Every request is for an approval or an answer that nobody is there to give.
func (t *transcript) Handle(method string, params []byte) any {
	var n notice
	_ = json.Unmarshal(params, &n) // a key of another shape is left empty, and the others are read
	t.mu.Lock()
	defer t.mu.Unlock()
	own := n.ThreadID == t.thread
	switch method {
	case "turn/started":
		t.started = true
	case "item/started":
		t.watch.Report(agent.Event{Progress: n.Item.doing()})
	case "item/completed":
		if n.Item.Type == "agentMessage" && own {
			t.text = n.Item.Text
			t.watch.Report(agent.Event{Progress: t.text})
		}
	case "thread/tokenUsage/updated":
		t.count(n.ThreadID, n.TokenUsage.Total.sum(), n.TokenUsage.Last.sum())
	case "account/rateLimits/updated":
		windows := append(n.RateLimits.Primary.named("primary"), n.RateLimits.Secondary.named("secondary")...)
		if len(windows) > 0 {
			t.windows = windows
			t.watch.Report(agent.Event{Windows: windows})
		}
	case "turn/completed":
		if own && t.end == nil {
			t.end = &n.Turn
			close(t.ended)
		}
	}
	return nil
}

func (i item) doing() string {
	words := []string{i.Command, i.Tool, i.Query}
	if i.Type == "fileChange" {
		words = append(words, "Edit")
	}
	for _, change := range i.Changes {
		words = append(words, change.Path)
	}
	return strings.Join(words, " ")
}

// count adds what a thread's running total grew by. Codex may give the same total twice.
func (t *transcript) count(thread string, total, last int64) {
	before, known := t.totals[thread]
	t.totals[thread] = total
	if !known || total < before {
		before = total - last
	}
	if t.started && total > before {
		t.used += total - before
		t.watch.Report(agent.Event{Usage: agent.Usage{Tokens: new(t.used)}})
	}
}

func (w *window) named(name string) []agent.Window {
	if w == nil {
		return nil
	}
	length := time.Duration(w.WindowDurationMins) * time.Minute
	return []agent.Window{{Name: name, UsedPercent: min(100, w.UsedPercent), Length: length, ResetsAt: agent.UnixTime(w.ResetsAt)}}
}

func (t *transcript) outcome() (out agent.Outcome, ended bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.end == nil {
		return agent.Outcome{}, false
	}
	if t.end.Status == "completed" {
		return agent.Outcome{Ending: agent.Done}, true
	}
	said, cause := cmp.Or(t.end.Error.Message, t.end.Status), t.end.Error.CodexErrorInfo
	// A lost connection has the cause "other", so only Codex's message tells it.
	if strings.HasPrefix(said, "stream disconnected") || cause.kind == "httpConnectionFailed" && cause.status == 0 {
		return agent.NoAnswer(said), true
	}
	switch cause.kind {
	case "usageLimitExceeded":
		out = agent.Ended(agent.UsageLimit, "Codex reached a usage limit", said)
		for _, w := range t.windows {
			if w.UsedPercent >= 100 && w.ResetsAt.After(out.ResetsAt) {
				out.ResetsAt = w.ResetsAt
			}
		}
		return out, true
	case "modelNotFound":
		return agent.UnknownModel(said), true
	case "unauthorized":
		cause.status = http.StatusUnauthorized
	case "rateLimitExceeded":
		cause.status = http.StatusTooManyRequests
	case "serverOverloaded", "flexUnavailable":
		cause.status = http.StatusServiceUnavailable
	}
	return agent.ByStatus(cause.status, said, login), true
}
