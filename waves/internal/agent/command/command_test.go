package command_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"landfall/waves/internal/agent"
	"landfall/waves/internal/agent/command"
)

func TestTheExitCodeAndTheResultDecideTheEnding(t *testing.T) {
	for _, c := range []struct {
		run          string
		args         []string
		want         agent.Ending
		text, reason string
	}{
		{run: "cat", want: agent.Done, text: "the brief"},
		{run: "printf '%s|'\n", args: []string{"a b", "$HOME;"}, want: agent.Done, text: "a b|$HOME;|"},
		{run: `echo "$WAVE_MODEL,$HOME"`, want: agent.Done, text: "small,"},
		{run: "echo usage limit reached, 429; exit 3", want: agent.Failed, reason: "code 3 (usage limit reached, 429)"},
		{run: `echo '{"limit": {}}' >"$WAVE_RESULT"; exit 1`, want: agent.UsageLimit},
		{run: "./absent.sh", want: agent.OutOfService, reason: "correct the route's `run`"},
		{run: "kill -s KILL $$", want: agent.Failed, reason: "code 137"},
	} {
		spec := agent.Spec{
			Run: c.run, Args: c.args, Model: "small", Dir: t.TempDir(),
			Env: []string{"PATH=" + os.Getenv("PATH")}, ResultFile: filepath.Join(t.TempDir(), "result.json"),
		}
		out := command.Agent{Spec: spec}.Run(t.Context(), agent.Turn{Prompt: "the brief"}, nil)
		if out.Ending != c.want || c.text != "" && out.Text != c.text || !strings.Contains(out.Reason, c.reason) {
			t.Errorf("%s: %+v", c.run, out)
		}
	}
}
