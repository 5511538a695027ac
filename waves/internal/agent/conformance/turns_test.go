//go:build unix

package conformance

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"landfall/internal/agenttest"
	"landfall/waves/internal/agent"
	"landfall/waves/internal/agent/adapters"
)

const (
	brief    = "The whole brief"
	followUp = "The evidence alone"
	// answer is the tokens of one of the model's answers.
	answer = agenttest.InputTokens + agenttest.OutputTokens
	// prose is what a tool that reads limits from text would fall for.
	prose = "You've hit your usage limit: 429 Too Many Requests"
)

// subject is an adapter with its program, and what sets that program apart.
type subject struct {
	agent, program, args, model string
	// usd is the price of one answer, or 0 if the agent gives none.
	usd float64
	// window is the name of the five-hour window, or "" if the agent gives none.
	window string
	// lastAnswerOnly is set if the agent's tokens leave out a turn's earlier answers.
	lastAnswerOnly bool
	// noStatus is set if the agent does not tell the model's refusals apart.
	noStatus bool
	// ownBudget is set if the agent stops itself at a budget.
	ownBudget bool
}

func subjects() []subject {
	return []subject{
		{agent: "claude", program: "claude", model: "claude-sonnet-4-5", usd: 0.00315, window: "five_hour", ownBudget: true},
		{agent: "codex", program: "codex", model: "other", window: "primary"},
		{agent: "acp", program: "opencode", args: " acp", model: "scripted/other", usd: 0.0015, lastAnswerOnly: true, noStatus: true},
	}
}

// play is one adapter's way through the scenes.
type play struct {
	subject
	spec     agent.Spec
	resetsAt time.Time
	// stage readies the program for a scene.
	stage func(t *testing.T, scene string, script agenttest.Script)
	// heard is the last request that the model got, or the last input that a stand-in got.
	heard func() string
}

func newPlay(t *testing.T, s subject) *play {
	t.Helper()
	spec := newSpec(t, s.agent)
	spec.Model = s.model
	return &play{subject: s, spec: spec, resetsAt: time.Now().Add(time.Hour).Truncate(time.Second).UTC()}
}

func newSpec(t *testing.T, name string) agent.Spec {
	t.Helper()
	return agent.Spec{
		Agent: name, Dir: t.TempDir(), ResultFile: filepath.Join(t.TempDir(), "result.json"),
		Env: []string{"PATH=/usr/bin:/bin"},
	}
}

func newAgent(t *testing.T, spec agent.Spec) agent.Agent {
	t.Helper()
	adapter, err := adapters.New(spec)
	must(t, err)
	return adapter
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o700))
}

func (p *play) run(t *testing.T) {
	must(t, newAgent(t, p.spec).Check(t.Context()))
	t.Run("work and resume", p.workAndResume)
	t.Run("a lost session", p.lostSession)
	t.Run("refusals", p.refusals)
	t.Run("stop", p.stop)
	if p.ownBudget {
		t.Run("budget", p.budget)
	}
}

func (p *play) turn(t *testing.T, turn agent.Turn, want agent.Ending, notify func(agent.Event)) agent.Outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	turn.Prompt, turn.FollowUp = brief, followUp
	out := newAgent(t, p.spec).Run(ctx, turn, notify)
	if out.Ending != want || (out.Reason == "") != (want == agent.Done) {
		t.Fatalf("want %s, got %+v", want, out)
	}
	return out
}

func (p *play) wantUsage(t *testing.T, got agent.Usage, answers int) {
	t.Helper()
	want := agent.Usage{Tokens: new(int64(answers * answer))}
	if p.lastAnswerOnly {
		want.Tokens = new(int64(answer))
	}
	if p.usd > 0 {
		want.USD = new(float64(answers) * p.usd)
	}
	near := cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) < 1e-9 })
	if diff := cmp.Diff(want, got, near); diff != "" {
		t.Errorf("the usage differs (-want +got):\n%s", diff)
	}
}

func (p *play) wantWindow(t *testing.T, got []agent.Window, percent float64) {
	t.Helper()
	var want []agent.Window
	if p.window != "" {
		want = []agent.Window{{Name: p.window, UsedPercent: percent, Length: agenttest.WindowLength, ResetsAt: p.resetsAt}}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the windows differ (-want +got):\n%s", diff)
	}
}

func (p *play) workAndResume(t *testing.T) {
	child := newLifeline(t, p.spec.Dir)
	const work = `echo work >made.txt; echo '{"title": "Make it", "tokens": 7}' >"$WAVE_RESULT"; ` + hold + `nohup sleep 600 >/dev/null 2>&1 &`
	p.stage(t, "work", agenttest.Script{Command: work, Say: prose, ResetsAt: p.resetsAt})
	var progress string
	var group int
	first := p.turn(t, agent.Turn{}, agent.Done, func(e agent.Event) { progress, group = progress+e.Progress, max(group, e.Group) })
	child.awaitStart(t)
	child.awaitEnd(t)
	_, err := os.Stat(filepath.Join(p.spec.Dir, "made.txt"))
	must(t, err)
	if first.Text != prose || first.Result.Title != "Make it" || first.Resumed || group == 0 || !strings.Contains(progress, "made.txt") {
		t.Errorf("got %+v, in the group %d, with the progress %q", first, group, progress)
	}
	if heard := p.heard(); !strings.Contains(heard, brief) || strings.Contains(heard, followUp) {
		t.Error("a first turn must get the brief")
	}
	p.wantUsage(t, first.Usage, 2)
	p.wantWindow(t, first.Windows, agenttest.UsedPercent)

	// The budget is enough for this turn, and not for the whole session.
	p.stage(t, "resume", agenttest.Script{Command: `echo '{"summary": "More"}' >"$WAVE_RESULT"; rm made.txt`, Say: "Mended"})
	second := p.turn(t, agent.Turn{Session: first.Session, USDLeft: 0.008}, agent.Done, nil)
	written := second.Result.Title + second.Result.Summary
	if !second.Resumed || sessionOf(second) != sessionOf(first) || second.Text != "Mended" || written != "More" {
		t.Errorf("after %+v\ngot %+v", first, second)
	}
	_, err = os.Stat(filepath.Join(p.spec.Dir, "made.txt"))
	if err == nil {
		t.Error("a resumed session must work in the same folder")
	}
	if !strings.Contains(p.heard(), followUp) {
		t.Error("a resumed session must get the follow-up")
	}
	p.wantUsage(t, second.Usage, 2)
}

func (p *play) lostSession(t *testing.T) {
	const lost = "0199aaaa-bbbb-7ccc-8ddd-eeeeeeeeeeee"
	p.stage(t, "lost", agenttest.Script{})
	out := p.turn(t, agent.Turn{Session: lost}, agent.Done, nil)
	if out.Resumed || out.Session == "" || sessionOf(out) == lost || !strings.Contains(p.heard(), brief) {
		t.Errorf("a fresh session must get the whole brief: %+v", out)
	}
	p.wantUsage(t, out.Usage, 1)
}

func (p *play) refusals(t *testing.T) {
	p.stage(t, "rate-limit", agenttest.Script{Fault: agenttest.RateLimit})
	out := p.turn(t, agent.Turn{}, agent.RateLimit, nil)
	if out.Usage != (agent.Usage{}) || !out.ResetsAt.IsZero() {
		t.Errorf("nobody reported these figures: %+v", out)
	}

	if !p.noStatus { // OpenCode goes on trying
		p.stage(t, "no-answer", agenttest.Script{Fault: agenttest.NoAnswer})
		p.turn(t, agent.Turn{}, agent.RateLimit, nil)
	}

	p.stage(t, "login", agenttest.Script{Fault: agenttest.RefusedLogin})
	if p.noStatus {
		out = p.turn(t, agent.Turn{}, agent.RateLimit, nil)
		wantPart(t, out.Reason, "check the agent's login")
		return
	}
	out = p.turn(t, agent.Turn{}, agent.OutOfService, nil)
	wantPart(t, out.Reason, "run `"+p.program)

	p.stage(t, "usage-limit", agenttest.Script{Command: "true", Fault: agenttest.UsageLimit, ResetsAt: p.resetsAt})
	out = p.turn(t, agent.Turn{}, agent.UsageLimit, nil)
	if !out.ResetsAt.Equal(p.resetsAt) {
		t.Errorf("the limit lasts until %s, want %s", out.ResetsAt, p.resetsAt)
	}
	p.wantUsage(t, out.Usage, 1)
	p.wantWindow(t, out.Windows, 100)
}

func (p *play) budget(t *testing.T) {
	p.stage(t, "budget", agenttest.Script{Command: "true"})
	out := p.turn(t, agent.Turn{USDLeft: 0.001}, agent.BudgetReached, nil)
	p.wantUsage(t, out.Usage, 1)
}

func (p *play) stop(t *testing.T) {
	child := newLifeline(t, p.spec.Dir)
	p.stage(t, "stop", agenttest.Script{Command: hold + "tail -f /dev/null"})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	shown, showing := context.WithCancel(ctx)
	defer showing()
	adapter, ended := newAgent(t, p.spec), make(chan agent.Outcome, 1)
	go func() {
		ended <- adapter.Run(ctx, agent.Turn{Prompt: brief}, func(e agent.Event) {
			if strings.Contains(e.Progress, "tail -f") {
				showing()
			}
		})
	}()
	<-shown.Done()
	child.awaitStart(t)
	cancel()
	if out := <-ended; out.Ending != agent.Stopped || out.Session == "" {
		t.Errorf("got %+v", out)
	}
	child.awaitEnd(t)
}

func sessionOf(out agent.Outcome) string { return agent.ParseSession(out.Session).ID }

func wantPart(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is missing from %q", part, text)
	}
}
