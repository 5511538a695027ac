package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// quote makes text a JSON string.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always has one
	return string(quoted)
}

// event sends a server-sent event whose JSON has its type, and then these members.
func event(w io.Writer, kind, members string, args ...any) {
	_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\": %q, %s}\n\n", kind, kind, fmt.Sprintf(members, args...))
}

// messages is Anthropic's Messages API.
type messages struct{}

func (messages) path() string { return "/v1/messages" }

func (messages) window(h http.Header, percent int, resetsAt time.Time) {
	const prefix = "Anthropic-Ratelimit-Unified-"
	h.Set(prefix+"Status", "allowed")
	if percent >= 100 {
		h.Set(prefix+"Status", "rejected")
	}
	h.Set(prefix+"Representative-Claim", "five_hour")
	h.Set(prefix+"Reset", fmt.Sprint(resetsAt.Unix()))
	h.Set(prefix+"5h-Reset", fmt.Sprint(resetsAt.Unix()))
	h.Set(prefix+"5h-Utilization", fmt.Sprint(float64(percent)/100))
}

func (d messages) call(w io.Writer, id, command string) {
	block := fmt.Sprintf(`{"type": "tool_use", "id": %q, "name": "Bash", "input": {}}`, id)
	delta := `{"type": "input_json_delta", "partial_json": ` + quote(`{"command": `+quote(command)+`}`) + `}`
	d.answer(w, id, block, delta, "tool_use")
}

func (d messages) say(w io.Writer, id, text string) {
	d.answer(w, id, `{"type": "text", "text": ""}`, `{"type": "text_delta", "text": `+quote(text)+`}`, "end_turn")
}

func (messages) answer(w io.Writer, id, block, delta, stop string) {
	event(w, "message_start", `"message": {"id": "msg_%s", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", `+
		`"content": [], "usage": {"input_tokens": %d, "cache_read_input_tokens": %[2]d, "output_tokens": 1}}`, id, InputTokens/2)
	event(w, "content_block_start", `"index": 0, "content_block": %s`, block)
	event(w, "content_block_delta", `"index": 0, "delta": %s`, delta)
	event(w, "content_block_stop", `"index": 0`)
	event(w, "message_delta", `"delta": {"stop_reason": %q}, "usage": {"output_tokens": %d}`, stop, OutputTokens)
	event(w, "message_stop", `"index": 0`)
}

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) path() string { return "/responses" }

func (responses) window(h http.Header, percent int, resetsAt time.Time) {
	h.Set("X-Codex-Primary-Used-Percent", fmt.Sprint(percent))
	h.Set("X-Codex-Primary-Window-Minutes", fmt.Sprint(WindowLength.Minutes()))
	h.Set("X-Codex-Primary-Reset-At", fmt.Sprint(resetsAt.Unix()))
}

func (d responses) call(w io.Writer, id, command string) {
	arguments := quote(`{"cmd": ` + quote(command) + `, "yield_time_ms": 30000}`)
	d.answer(w, id, fmt.Sprintf(`{"type": "function_call", "call_id": %q, "name": "exec_command", "arguments": %s}`, id, arguments))
}

func (d responses) say(w io.Writer, id, text string) {
	const item = `{"type": "message", "id": "msg_%s", "role": "assistant", "content": [{"type": "output_text", "text": %s}]}`
	d.answer(w, id, fmt.Sprintf(item, id, quote(text)))
}

func (responses) answer(w io.Writer, id, item string) {
	event(w, "response.created", `"response": {"id": "resp_%s"}`, id)
	event(w, "response.output_item.done", `"item": %s`, item)
	event(w, "response.completed", `"response": {"id": "resp_%s", "usage": {"input_tokens": %d, "output_tokens": %d, `+
		`"total_tokens": %d, "input_tokens_details": {"cached_tokens": %d}}}`,
		id, InputTokens, OutputTokens, InputTokens+OutputTokens, InputTokens/2)
}

// chat is OpenAI's Chat Completions API, which states no windows.
type chat struct{}

func (chat) path() string { return "/chat/completions" }

func (chat) window(http.Header, int, time.Time) {}

func (d chat) call(w io.Writer, id, command string) {
	const delta = `"tool_calls": [{"index": 0, "id": %q, "type": "function", "function": {"name": "bash", "arguments": %s}}]`
	d.answer(w, fmt.Sprintf(delta, id, quote(`{"description": "Work", "command": `+quote(command)+`}`)), "tool_calls")
}

func (d chat) say(w io.Writer, _, text string) { d.answer(w, `"content": `+quote(text), "stop") }

func (chat) answer(w io.Writer, delta, stop string) {
	_, _ = fmt.Fprintf(w, `data: {"choices": [{"index": 0, "delta": {"role": "assistant", %s}}]}`+"\n\n", delta)
	_, _ = fmt.Fprintf(w, `data: {"choices": [{"index": 0, "delta": {}, "finish_reason": %q}], `+
		`"usage": {"prompt_tokens": %d, "completion_tokens": %d}}`+"\n\ndata: [DONE]\n\n", stop, InputTokens, OutputTokens)
}
