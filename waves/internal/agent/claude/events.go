package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"landfall/waves/internal/agent"
)

const login = "run `claude` as the worker's user and sign in, or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN"

// event has the keys of all the events that are read.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Session string `json:"session_id"`

	Message struct{ Content []block } `json:"message"`
	// Error is the kind of a model's refusal.
	Error string `json:"error"`
	// Parent is set on a subagent's events.
	Parent string `json:"parent_tool_use_id"`

	Limit limit `json:"rate_limit_info"`

	IsError bool     `json:"is_error"`
	Status  int      `json:"api_error_status"`
	Result  string   `json:"result"`
	Errors  []string `json:"errors"`
	USD     float64  `json:"total_cost_usd"`
	// Usage is this invocation's, less its subagents'. Models has the whole session's.
	Usage struct {
		Input         int64 `json:"input_tokens"`
		CacheRead     int64 `json:"cache_read_input_tokens"`
		CacheCreation int64 `json:"cache_creation_input_tokens"`
		Output        int64 `json:"output_tokens"`
	} `json:"usage"`
	Models map[string]struct {
		InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	} `json:"modelUsage"`
}

// block is a text or a tool's call.
type block struct {
	Text, Name string
	Input      struct {
		Command, Pattern, Description string
		Path                          string `json:"file_path"`
	}
}

type limit struct {
	window
	Status, RateLimitType string
	IsUsingOverage        bool
	UnifiedWindows        map[string]window
}

type window struct {
	// Utilization is from 0 to 1.
	Utilization *float64
	ResetsAt    float64
}

// rejected is a usage limit that stops the work. One that the account pays its way past does not,
// and under a subscription a bare 429 is "rejected" too, with no window and no time.
func (l limit) rejected() bool {
	return l.Status == "rejected" && !l.IsUsingOverage && (l.RateLimitType != "" || l.ResetsAt > 0)
}

func (l limit) windows() (list []agent.Window) {
	all := map[string]window{l.RateLimitType: l.window}
	maps.Copy(all, l.UnifiedWindows)
	if l.rejected() {
		all[l.RateLimitType] = window{new(1.0), l.ResetsAt}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if w := all[name]; name != "" && w.Utilization != nil {
			used := min(100, *w.Utilization*100)
			list = append(list, agent.Window{Name: name, UsedPercent: used, Length: length(name), ResetsAt: agent.UnixTime(w.ResetsAt)})
		}
	}
	return list
}

func length(window string) time.Duration {
	switch {
	case window == "five_hour":
		return 5 * time.Hour
	case strings.HasPrefix(window, "seven_day"):
		return 7 * 24 * time.Hour
	}
	return 0
}

// transcript is what one invocation has said so far.
type transcript struct {
	watch   *agent.Watch
	session string
	limit   limit
	// refusal is the Error of the main conversation's last message.
	refusal string
	result  *event
	// total is the session's, and before what it was at the start.
	total, before total
}

type total struct {
	tokens int64
	usd    float64
}

func (t *transcript) read(line []byte) {
	var e event
	_ = json.Unmarshal(line, &e) // a key of another shape is left empty, and the others are read
	switch e.Type {
	case "system":
		if e.Subtype == "init" {
			t.session = e.Session
		}
	case "assistant":
		if e.Parent == "" {
			t.refusal, t.result = e.Error, nil
		}
		for _, b := range e.Message.Content {
			subject := cmp.Or(b.Input.Command, b.Input.Path, b.Input.Pattern, b.Input.Description)
			t.watch.Report(agent.Event{Progress: cmp.Or(b.Text, b.Name+" "+subject)})
		}
	case "rate_limit_event":
		t.limit = e.Limit
		t.watch.Report(agent.Event{Windows: e.Limit.windows()})
	case "result":
		t.result = &e
		t.count(e)
	}
}

// count reports this invocation's share of a result's figures.
func (t *transcript) count(e event) {
	now := total{usd: e.USD}
	for _, m := range e.Models {
		now.tokens += m.InputTokens + m.CacheReadInputTokens + m.CacheCreationInputTokens + m.OutputTokens
	}
	if now == (total{}) {
		return // no model answered, or Claude Code crashed and gives zeros
	}
	t.total = now
	// Figures too small to hold the earlier turns are from a version that counts each invocation alone.
	own := e.Usage.Input + e.Usage.CacheRead + e.Usage.CacheCreation + e.Usage.Output
	if now.tokens >= t.before.tokens+own && now.usd >= t.before.usd {
		now = total{now.tokens - t.before.tokens, now.usd - t.before.usd}
	}
	usage := agent.Usage{USD: &now.usd}
	if len(e.Models) > 0 {
		usage.Tokens = &now.tokens
	}
	t.watch.Report(agent.Event{Usage: usage})
}

// outcome goes by the events first, and by the exit code only without them.
func (t *transcript) outcome(exit agent.Exit) agent.Outcome {
	result := cmp.Or(t.result, &event{})
	said := cmp.Or(result.Result, strings.Join(result.Errors, "; "), result.Subtype)
	switch {
	case result.Subtype == "success" && !result.IsError:
		return agent.Outcome{Ending: agent.Done, Text: result.Result}
	case result.Subtype == "error_max_budget_usd":
		return agent.Ended(agent.BudgetReached, "the agent stopped at its budget", "")
	case t.limit.rejected():
		out := agent.Ended(agent.UsageLimit, "Claude Code reached a usage limit", t.limit.RateLimitType)
		out.ResetsAt = agent.UnixTime(t.limit.ResetsAt)
		return out
	}
	switch t.refusal {
	case "authentication_failed", "oauth_org_not_allowed", "cloud_credential_error", "verification_required":
		return agent.Refused(said, login)
	case "billing_error", "account_on_hold":
		return agent.Refused(said, "see to the account's billing")
	case "model_not_found":
		return agent.UnknownModel(said)
	case "rate_limit", "overloaded":
		return agent.Ended(agent.RateLimit, "the model takes no requests for now", said)
	case "server_error":
		return agent.NoAnswer(said)
	}
	if t.result == nil {
		return exit.Failure()
	}
	return agent.ByStatus(result.Status, said, login)
}
