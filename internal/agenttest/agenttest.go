// Package agenttest runs the real Claude Code, Codex and OpenCode against a scripted model on loopback.
// Each gets an empty home folder and an environment that is built from nothing, so no real model or login is in reach.
package agenttest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"landfall/internal/program"
)

// Kind is one of the real agents.
type Kind struct {
	// Name is its program's.
	Name    string
	npm     program.NPMProgram
	dialect dialect
	// configure points it at the model, and returns its variables.
	configure func(t testing.TB, home, url string) []string
}

// Claude is Claude Code, signed in with a subscription.
func Claude() Kind {
	return Kind{
		Name:    "claude",
		npm:     program.NPMProgram{Package: "@anthropic-ai/claude-code@2.1.328", Path: "@anthropic-ai/claude-code-*/claude"},
		dialect: messages{},
		configure: func(_ testing.TB, _, url string) []string {
			return []string{
				"ANTHROPIC_BASE_URL=" + url, "CLAUDE_CODE_OAUTH_TOKEN=scripted-login",
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_MAX_RETRIES=0",
			}
		},
	}
}

const codexConfig = `model = "scripted"
model_provider = "scripted"
[analytics]
enabled = false
[features]
plugins = false
[model_providers.scripted]
name = "scripted"
base_url = %q
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`

// Codex is Codex.
func Codex() Kind {
	return Kind{
		Name:    "codex",
		npm:     program.NPMProgram{Package: "@openai/codex@0.169.0", Path: "@openai/codex-*/vendor/*/bin/codex"},
		dialect: responses{},
		configure: func(t testing.TB, home, url string) []string {
			must(t, os.Mkdir(filepath.Join(home, ".codex"), 0o700))
			must(t, os.WriteFile(filepath.Join(home, ".codex", "config.toml"), fmt.Appendf(nil, codexConfig, url), 0o600))
			return nil
		},
	}
}

// openCodeConfig gives prices in dollars for a million tokens, and has the agent ask before each command.
const openCodeConfig = `{"model": "scripted/m", "enabled_providers": ["scripted"],
"permission": {"bash": "ask"}, "provider": {"scripted": {
"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "scripted"}, "models": {
"m": {"cost": {"input": 1, "output": 5}, "limit": {"context": 200000, "output": 8000}},
"other": {"cost": {"input": 1, "output": 5}, "limit": {"context": 200000, "output": 8000}}}}}}`

// OpenCode speaks the Agent Client Protocol as `opencode acp`.
func OpenCode() Kind {
	return Kind{
		Name:    "opencode",
		npm:     program.NPMProgram{Package: "opencode-ai@1.18.33", Path: "opencode-*/bin/opencode"},
		dialect: chat{},
		configure: func(_ testing.TB, _, url string) []string {
			return []string{
				"OPENCODE_CONFIG_CONTENT=" + fmt.Sprintf(openCodeConfig, url),
				"OPENCODE_DISABLE_MODELS_FETCH=true", "OPENCODE_DISABLE_AUTOUPDATE=true",
				"OPENCODE_DISABLE_LSP_DOWNLOAD=true", "OPENCODE_DISABLE_DEFAULT_PLUGINS=true",
				"npm_config_offline=true", // or it tries to install its plugins' library
			}
		},
	}
}

// Machine is a home folder and an environment in which some agents are installed, each with a model of its own.
type Machine struct {
	// Env is the whole environment.
	Env []string
	// Bin is the first folder on its PATH.
	Bin    string
	models map[string]*Model
}

// NewMachine installs the agents into the user's cache folder if need be, and starts their models.
func NewMachine(t testing.TB, kinds ...Kind) *Machine {
	t.Helper()
	home, bin := t.TempDir(), t.TempDir()
	// Whatever is meant for another host goes to this proxy, which refuses it.
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	m := &Machine{Bin: bin, models: map[string]*Model{}, Env: []string{
		"HOME=" + home, "PATH=" + bin + ":/usr/bin:/bin", "TMPDIR=" + t.TempDir(), "SHELL=/bin/bash",
		"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1,localhost",
	}}
	for _, kind := range kinds {
		path, err := kind.npm.Find(t.Context())
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(bin, kind.Name)))
		model := &Model{dialect: kind.dialect}
		server := httptest.NewServer(model)
		t.Cleanup(server.Close)
		m.models[kind.Name] = model
		m.Env = append(m.Env, kind.configure(t, home, server.URL)...)
	}
	return m
}

// Model is the model behind one of the machine's agents.
func (m *Machine) Model(kind Kind) *Model { return m.models[kind.Name] }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
