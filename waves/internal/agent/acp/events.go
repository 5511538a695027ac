package acp

import (
	"encoding/json"
	"strings"
	"sync"

	"landfall/waves/internal/agent"
)

// notice has the keys of an update and of a request for permission.
type notice struct {
	Update  update
	Options []struct{ OptionID, Kind string }
}

type update struct {
	SessionUpdate, Title string
	Content              content
	Cost                 struct {
		Amount   float64
		Currency string
	}
}

// transcript is what the agent has said in one turn.
type transcript struct {
	watch *agent.Watch

	mu sync.Mutex
	// started is set once the prompt is sent. Before that, a loaded session repeats its history.
	started bool
	// cost is the session's, and before what it was at the turn's start.
	cost, before float64
	// text is what was said since the last tool's call.
	text strings.Builder
	// doing is the last progress line, which each update of a tool's call repeats.
	doing string
}

func (t *transcript) begin(resumed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !resumed {
		t.cost = 0
	}
	t.started, t.before = true, t.cost
}

// Handle implements rpc.Client.
func (t *transcript) Handle(method string, params []byte) any {
	var n notice
	_ = json.Unmarshal(params, &n) // a key of another shape is left empty, and the others are read
	switch method {
	case "session/update":
		t.read(n.Update)
	case "session/request_permission":
		return n.allow()
	}
	return nil
}

// allow prefers a grant that the agent does not store.
func (n notice) allow() permission {
	for _, kind := range []string{"allow_once", "allow_always"} {
		for _, option := range n.Options {
			if option.Kind == kind {
				return permission{choice{"selected", option.OptionID}}
			}
		}
	}
	return permission{choice{Outcome: "cancelled"}}
}

func (t *transcript) read(u update) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case u.SessionUpdate == "usage_update":
		// A model with no known price costs 0.
		if u.Cost.Currency == "USD" && u.Cost.Amount > 0 {
			t.count(u.Cost.Amount)
		}
	case !t.started:
	case u.SessionUpdate == "agent_message_chunk":
		t.hear(u.Content.Text)
	case u.SessionUpdate == "tool_call":
		t.text.Reset()
		t.show(u.Title)
	case u.SessionUpdate == "tool_call_update":
		t.show(u.Title)
	}
}

func (t *transcript) show(title string) {
	if title != "" && title != t.doing {
		t.doing = title
		t.watch.Report(agent.Event{Progress: title})
	}
}

func (t *transcript) count(cost float64) {
	if cost < t.before { // this agent counts from its process's start
		t.before = 0
	}
	t.cost = cost
	if t.started {
		t.watch.Report(agent.Event{Usage: agent.Usage{USD: new(cost - t.before)}})
	}
}

// hear makes no progress line of a chunk, which may end in the middle of a secret.
func (t *transcript) hear(chunk string) {
	if t.text.Len() <= agent.MaxText {
		t.text.WriteString(chunk)
	}
}
