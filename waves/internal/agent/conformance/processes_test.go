//go:build unix

package conformance

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"landfall/waves/internal/agent"
	"landfall/waves/internal/agent/command"
)

// forEach runs a check on every adapter, with a shell script for its program.
func forEach(t *testing.T, script string, check func(*testing.T, agent.Spec)) {
	t.Parallel()
	for _, name := range []string{"claude", "codex", "acp", "command"} {
		spec := newSpec(t, name)
		write(t, filepath.Join(spec.Dir, "agent.sh"), script)
		spec.Run = "sh agent.sh"
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, spec)
		})
	}
}

// run gives a prompt that is longer than a pipe holds, which no script here reads.
func run(ctx context.Context, t *testing.T, spec agent.Spec, want agent.Ending) agent.Outcome {
	t.Helper()
	out := newAgent(t, spec).Run(ctx, agent.Turn{Prompt: strings.Repeat("brief ", 50_000)}, nil)
	if out.Ending != want {
		t.Errorf("want %s, got %+v", want, out)
	}
	return out
}

// escape starts a child that leaves the process group, where such a one can be found.
func escape() string {
	if runtime.GOOS != "linux" {
		return "sleep 600 & "
	}
	return "setsid sleep 600 & "
}

func TestAMissingProgramIsOutOfService(t *testing.T) {
	forEach(t, "", func(t *testing.T, spec agent.Spec) {
		must(t, os.WriteFile(filepath.Join(spec.Dir, "plain.sh"), nil, 0o600))
		lines := []string{"no-such-agent --flag", "./plain.sh", `KEY="a b" './no such/agent'`}
		if spec.Agent == "claude" || spec.Agent == "codex" {
			lines = append(lines, "")
		}
		spec.Env = []string{"PATH=" + t.TempDir()}
		for _, spec.Run = range lines {
			err := newAgent(t, spec).Check(t.Context())
			if err == nil {
				t.Fatalf("Check found %q", spec.Run)
			}
			wantPart(t, err.Error(), "install")
			wantPart(t, run(t.Context(), t, spec, agent.OutOfService).Reason, "install")
		}
	})
}

func TestACrashIsAFailureWhateverItPrints(t *testing.T) {
	const script = hold + `sleep 600 &
echo '{"type": 3, "id": {}}'; echo '{"error": "x", "id": 0}'; echo '{'; echo "$*"; echo "` + prose + `" >&2
echo '{"usd": 0.5, "title": "Half"}' >"$WAVE_RESULT"; exit 3`
	forEach(t, script, func(t *testing.T, spec agent.Spec) {
		var log strings.Builder
		spec.Log, spec.Args = &log, []string{"--own", "$(exit 1) *"}
		child := newLifeline(t, spec.Dir)
		out := run(t.Context(), t, spec, agent.Failed)
		wantPart(t, out.Reason, "code 3")
		wantPart(t, out.Text, prose)
		wantPart(t, log.String(), prose+"\n")
		wantPart(t, log.String(), "--own $(exit 1) *\n")
		if out.Usage.USD == nil || *out.Usage.USD != 0.5 || out.Usage.Tokens != nil || out.Result.Title != "Half" {
			t.Errorf("got %+v", out)
		}
		child.awaitStart(t)
		child.awaitEnd(t)
	})
}

func TestALimitInTheResultIsAUsageLimit(t *testing.T) {
	forEach(t, `echo '{"limit": {"resets_at": "2026-03-02T15:00:00Z"}}' >"$WAVE_RESULT"`, func(t *testing.T, spec agent.Spec) {
		out := run(t.Context(), t, spec, agent.UsageLimit)
		if !out.ResetsAt.Equal(time.Date(2026, 3, 2, 15, 0, 0, 0, time.UTC)) {
			t.Errorf("got %+v", out)
		}
	})
}

func TestAnAgentIsInterruptedAndThenKilled(t *testing.T) {
	script := `trap 'touch interrupted' INT; exec 3>lifeline; ` + escape() + `echo >&3; while :; do sleep 1; done`
	t.Parallel()
	// All four at once, since each takes its whole grace.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, name := range []string{"claude", "codex", "acp", "command"} {
		spec := newSpec(t, name)
		spec.Run = script + "; :"
		child, ended := newLifeline(t, spec.Dir), make(chan struct{})
		go func() {
			defer close(ended)
			run(ctx, t, spec, agent.Stopped)
		}()
		child.awaitStart(t)
		defer func() {
			<-ended
			child.awaitEnd(t)
			_, err := os.Stat(filepath.Join(spec.Dir, "interrupted"))
			must(t, err)
		}()
	}
	cancel()
}

func beWorker(dir string) {
	spec := agent.Spec{Dir: dir, Env: []string{"PATH=/usr/bin:/bin"}, Run: "exec 3>lifeline; " + escape() + "echo >&3; sleep 600; :"}
	command.Agent{Spec: spec}.Run(context.Background(), agent.Turn{}, nil)
}

func TestAnAgentDiesWithAKilledWorker(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	child := newLifeline(t, dir)
	worker := exec.CommandContext(t.Context(), "sh", "-c", as(t, "worker", dir))
	must(t, worker.Start())
	child.awaitStart(t)
	must(t, worker.Process.Kill())
	_ = worker.Wait()
	child.awaitEnd(t)
}

// It is not parallel, since it counts all that this process allocates.
func TestAFloodIsNotKept(t *testing.T) {
	const script = `printf '{"type": "'; head -c 24000000 /dev/zero; head -c 24000000 /dev/zero >&2; echo
yes 'some words of a log, and some more words' | head -c 8000000; exit 1; :`
	for _, name := range []string{"claude", "codex", "acp", "command"} {
		spec := newSpec(t, name)
		spec.Run = script
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		out := run(t.Context(), t, spec, agent.Failed)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 12<<20 || len(out.Text) > agent.MaxText {
			t.Errorf("%s allocated %d MB, and kept %d bytes", name, allocated>>20, len(out.Text))
		}
	}
}
