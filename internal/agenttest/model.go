package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// What each of a model's answers uses, and says of the account's five-hour window.
const (
	InputTokens  = 1000
	OutputTokens = 100
	UsedPercent  = 40
	WindowLength = 5 * time.Hour
)

// Fault is a way in which a model refuses.
type Fault int

// The faults. A RateLimit is a bare 429, and NoAnswer a connection that is lost.
const (
	UsageLimit Fault = iota + 1
	RateLimit
	RefusedLogin
	NoAnswer
)

// Script is what a model does with each prompt.
type Script struct {
	// Command, if set, is run first, through the agent's shell tool.
	Command string
	// Say is the closing text, unless there is a Fault in its place.
	Say   string
	Fault Fault
	// ResetsAt is the end of the account's window, and so of a UsageLimit.
	ResetsAt time.Time
}

// dialect is one vendor's API.
type dialect interface {
	// path is how the address of a model's answers ends.
	path() string
	// window states the account's usage in an answer's headers.
	window(h http.Header, percent int, resetsAt time.Time)
	call(w io.Writer, id, command string)
	say(w io.Writer, id, text string)
}

// Model plays a script to one agent.
type Model struct {
	dialect dialect

	mu       sync.Mutex
	script   Script
	requests []string
	answers  int
	// open holds the ids of the commands after which nothing has been said yet.
	open []string
}

// Play sets the script for the prompts to come.
func (m *Model) Play(script Script) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.open = script, nil
}

// Requests returns the JSON that the agent has sent, oldest first, less side requests such as for a title.
func (m *Model) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a part of it is no JSON
	var request struct{ Tools []json.RawMessage }
	if !strings.HasSuffix(r.URL.Path, m.dialect.path()) || json.Unmarshal(body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers++
	id := fmt.Sprintf("scripted_%06d", m.answers)
	w.Header().Set("Content-Type", "text/event-stream")
	if len(request.Tools) == 0 {
		m.dialect.say(w, id, "A title")
		return
	}
	m.requests = append(m.requests, string(body))
	ran := slices.IndexFunc(m.open, func(id string) bool { return strings.Contains(string(body), id) })
	switch {
	case ran < 0 && m.script.Command != "":
		m.open = append(m.open, id)
		m.window(w, UsedPercent)
		m.dialect.call(w, id, m.script.Command)
	case m.script.Fault != 0:
		m.refuse(w)
	default:
		if ran >= 0 {
			m.open = slices.Delete(m.open, ran, ran+1)
		}
		m.window(w, UsedPercent)
		m.dialect.say(w, id, cmp.Or(m.script.Say, "Done."))
	}
}

func (m *Model) window(w http.ResponseWriter, percent int) {
	if !m.script.ResetsAt.IsZero() {
		m.dialect.window(w.Header(), percent, m.script.ResetsAt)
	}
}

func (m *Model) refuse(w http.ResponseWriter) {
	status, cause := http.StatusTooManyRequests, `"type": "rate_limit_error", "message": "Too many requests"`
	switch m.script.Fault {
	case UsageLimit:
		m.window(w, 100)
		cause = fmt.Sprintf(`"type": "usage_limit_reached", "message": "No more for now", "resets_at": %d`, m.script.ResetsAt.Unix())
	case NoAnswer:
		panic(http.ErrAbortHandler)
	case RefusedLogin:
		status, cause = http.StatusUnauthorized, `"type": "authentication_error", "message": "Who are you?"`
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After-Ms", "1") // OpenCode's retries cannot be turned off
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"type": "error", "error": {%s}}`, cause)
}
