package acp

import (
	"cmp"
	"encoding/json"
)

// What Landfall sends. It offers no capability, so the agent uses its own files and terminal.
type (
	initialize struct {
		Version      int        `json:"protocolVersion"`
		Capabilities struct{}   `json:"clientCapabilities"`
		Info         clientInfo `json:"clientInfo"`
	}
	clientInfo struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	}
	openSession struct {
		Session string            `json:"sessionId,omitempty"`
		Dir     string            `json:"cwd"`
		Servers []json.RawMessage `json:"mcpServers"`
	}
	inSession struct {
		Session string `json:"sessionId"`
	}
	setOption struct {
		inSession
		Option string `json:"configId"`
		Value  string `json:"value"`
	}
	setModel struct {
		inSession
		Model string `json:"modelId"`
	}
	prompt struct {
		inSession
		Prompt []content `json:"prompt"`
	}
	content struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	permission struct {
		Outcome choice `json:"outcome"`
	}
	choice struct {
		Outcome string `json:"outcome"`
		Option  string `json:"optionId,omitempty"`
	}
)

type initialized struct {
	ProtocolVersion   int
	AgentCapabilities struct {
		LoadSession         bool
		SessionCapabilities struct{ Resume *struct{} }
	}
}

// resumeMethod prefers the call that does not repeat the session's history. It is "" if the agent has neither.
func (i initialized) resumeMethod() string {
	switch {
	case i.AgentCapabilities.SessionCapabilities.Resume != nil:
		return "session/resume"
	case i.AgentCapabilities.LoadSession:
		return "session/load"
	}
	return ""
}

type openedSession struct {
	SessionID     string
	ConfigOptions []struct{ ID, Category string }
}

type promptEnd struct {
	StopReason string
	Usage      struct{ TotalTokens, InputTokens, OutputTokens int64 }
}

// tokens prefers the total, since agents differ on whether the input holds the cached tokens.
func (e promptEnd) tokens() *int64 {
	tokens := cmp.Or(e.Usage.TotalTokens, e.Usage.InputTokens+e.Usage.OutputTokens)
	if tokens <= 0 {
		return nil
	}
	return &tokens
}
