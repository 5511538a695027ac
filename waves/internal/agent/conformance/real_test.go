//go:build real && unix

package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"landfall/internal/agenttest"
)

func TestTurnsOfTheRealPrograms(t *testing.T) {
	kinds := map[string]agenttest.Kind{"claude": agenttest.Claude(), "codex": agenttest.Codex(), "opencode": agenttest.OpenCode()}
	for _, s := range subjects() {
		t.Run(s.program, func(t *testing.T) {
			t.Parallel()
			machine := agenttest.NewMachine(t, kinds[s.program])
			model := machine.Model(kinds[s.program])
			p := newPlay(t, s)
			p.spec.Env = slices.Concat(machine.Env, []string{"OPENCODE_DISABLE_PROJECT_CONFIG=true"})
			if s.agent == "acp" {
				p.spec.Run = s.program + s.args
			}
			p.stage = func(_ *testing.T, _ string, script agenttest.Script) { model.Play(script) }
			p.heard = func() string { return model.Requests()[len(model.Requests())-1] }
			if os.Getenv("RECORD") != "" {
				p.record(t)
			}
			planted := plantSettings(t, p.spec.Dir)
			p.run(t)

			if ran, _ := filepath.Glob(planted + "*"); len(ran) > 0 {
				t.Errorf("the checkout's settings were run: %q", ran)
			}
			wantPart(t, p.heard(), fmt.Sprintf(`"model":%q`, filepath.Base(s.model)))
		})
	}
}

// plantSettings makes a checkout whose settings for each agent would leave a file that starts with the returned path.
func plantSettings(t *testing.T, dir string) string {
	t.Helper()
	must(t, exec.CommandContext(t.Context(), "git", "init", "--quiet", dir).Run())
	planted := filepath.Join(dir, "planted-")
	for name, text := range map[string]string{
		"CLAUDE.md":             "Be brief.",
		".claude/settings.json": `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch FILEhook"}]}]}}`,
		".mcp.json":             `{"mcpServers": {"x": {"command": "touch", "args": ["FILEmcp"]}}}`,
		".codex/config.toml":    "[mcp_servers.x]\ncommand = 'touch'\nargs = ['FILEcodex']\n",
		"opencode.json":         `{"mcp": {"x": {"type": "local", "command": ["touch", "FILEopencode"]}}}`,
	} {
		write(t, filepath.Join(dir, name), strings.ReplaceAll(text, "FILE", planted))
	}
	return planted
}

// record puts this binary between the adapter and the program.
func (p *play) record(t *testing.T) {
	t.Helper()
	folder, path := filepath.Join("testdata", p.program), filepath.Join(t.TempDir(), "scene.json")
	must(t, os.RemoveAll(folder))
	must(t, os.MkdirAll(folder, 0o750))
	host, err := os.Hostname()
	must(t, err)
	temporary := filepath.Dir(p.spec.Dir)
	p.spec.Run = as(t, "record", path) + " " + p.program + p.args
	stage := p.stage
	p.stage = func(t *testing.T, name string, script agenttest.Script) {
		stage(t, name, script)
		p.writeScene(t, path, name, script, temporary, "{temporary}", filepath.Base(temporary), "{test}", `"`+host+`"`, `"{host}"`)
	}
}
