package decide_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/render"
	"landfall/waves/internal/workerlog"

	"landfall/internal/forge"
)

const (
	served = "waves:\n  routes: [{name: opus, agent: claude, pool: vendor}]\n"
	spare  = "waves:\n  routes: [{name: opus, agent: claude, pool: vendor}, {name: other, agent: codex, tier: 2}]\n"
)

func costing(kind workerlog.Kind, usd float64) workerlog.Entry {
	return workerlog.Entry{Kind: kind, Usage: workerlog.Usage{Spend: contract.Spend{USD: &usd}}}
}

// ends has a worker claim wave 1's attempt and end it, and the bot hear of that.
func (w *world) ends(entry workerlog.Entry) {
	w.say(1, workerlog.Entry{Kind: workerlog.Claim})
	w.say(1, entry)
	w.run()
}

func (w *world) brief(number int) string {
	return render.Brief(w.waves[number], w.config, forge.Links{})
}

func (w *world) has(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func (w *world) told(number int, parts ...string) {
	w.t.Helper()
	_, text, _ := w.mention(number)
	w.has(text, parts...)
}

func TestARouteThatAWorkerServes(t *testing.T) {
	unusable := func(w *world) { w.ends(workerlog.Entry{Kind: workerlog.Unusable, Notes: "claude is not installed"}) }
	play(t, []scenario{
		{"it waits for its worker", served, func(w *world) { w.after(9 * time.Minute) }, "building 1/0"},
		{"no worker comes", served, func(w *world) {
			w.dispatch("b/")
			w.after(11 * time.Minute)
			w.has(w.standings()[2].WaitingFor(), "no worker for ten minutes")
			w.after(48 * time.Hour)
		}, "building 1/0 route_unserved @ann"},
		{"the worker comes late", served, func(w *world) {
			w.after(3 * time.Hour)
			w.say(1, workerlog.Entry{Kind: workerlog.Claim})
			w.after(time.Hour)
		}, "building 1/0"},
		{"the worker dies", served, func(w *world) {
			w.say(1, workerlog.Entry{Kind: workerlog.Claim})
			w.after(3 * time.Hour)
		}, "building 2/1"},
		{"the worker shuts down", served, func(w *world) { w.ends(workerlog.Entry{Kind: workerlog.HandBack}) }, "building 2/0"},
		{"the route leaves the config", spare, func(w *world) { w.config.Waves.Routes = w.config.Waves.Routes[1:] }, "building 2/0"},
		{"its agent is missing", served, func(w *world) {
			unusable(w)
			w.told(1, "@ann", "claude is not installed")
			if notices := w.standings()[1].Notices(); len(notices) != 1 {
				w.t.Errorf("ann is told %d times", len(notices))
			}
		}, "queued 1/0 route @ann"},
		{"another route takes it, and the operator is told", spare, func(w *world) {
			unusable(w)
			w.told(1, "@ann", "`opus` is out of service")
		}, "building 2/0"},
		{"the worker is ready again", served, func(w *world) {
			unusable(w)
			w.issues[1].logs[1] = workerlog.Report{Ready: true}
		}, "building 2/0"},
		{"a writer tries the route again", served, func(w *world) {
			unusable(w)
			w.must(1, command.Retry{})
		}, "building 2/0"},
		{"a full usage window rests the pool", served, func(w *world) {
			full := governor.Window{UsedPercent: 100, ResetsAt: governor.Moment{Time: w.now.Add(time.Hour)}}
			w.ends(workerlog.Entry{Kind: workerlog.Fail, Usage: workerlog.Usage{Windows: []governor.Window{full}}})
			w.want(1, "queued 1/1 route")
			w.after(time.Hour)
		}, "building 2/1"},
		{"a pool bounds its routes' lanes", "waves:\n  routes: [{name: a, agent: claude, pool: p}, {name: b, agent: codex, pool: p}]\n" +
			"  pools: {p: {lanes: 1}}\n", func(w *world) { w.want(w.dispatch("b/"), "queued 0/0 queue") }, "building 1/0"},
	})
}

func TestSpendIsCountedAgainstBudgets(t *testing.T) {
	const budgeted, daily = served + "  budget: {usd: 1}\n", served + "  pools: {vendor: {daily: {usd: 1}}}\n"
	spent := func(w *world) {
		w.ends(costing(workerlog.Fail, 0.6))
		w.ends(costing(workerlog.Fail, 0.4))
	}
	play(t, []scenario{
		{"failed attempts count", budgeted, func(w *world) {
			spent(w)
			w.told(1, "`$1.00`", "`/retry budget=2`")
		}, "blocked 2/2 budget_spent @ann"},
		{"the agent stops itself", budgeted, func(w *world) { w.ends(costing(workerlog.OverBudget, 0.99)) }, "blocked 1/0 budget_spent @ann"},
		{"only a larger budget moves it", budgeted, func(w *world) {
			spent(w)
			w.refuses(1, command.Retry{}, "`/retry budget=2`")
			w.refuses(1, command.Retry{USD: 1}, "spent `$1.00` already")
			w.must(1, command.Retry{USD: 10})
		}, "building 3/0"},
		{"finished work is not held back", budgeted, func(w *world) {
			w.push(1)
			w.ends(costing(workerlog.Finish, 5))
		}, "review 1/0 merge @ann"},
		{"a spent day ends at midnight", daily, func(w *world) {
			spent(w)
			w.after(23 * time.Hour)
			w.want(1, "queued 2/2 route")
			w.after(time.Hour)
		}, "building 3/2"},
		{"a cancelled attempt keeps its lane until it stops, and is counted", served, func(w *world) {
			w.say(1, costing(workerlog.Claim, 0.25))
			next := w.dispatch("b/")
			w.must(1, command.Cancel{})
			w.want(next, "queued 0/0 queue")
			w.say(1, costing(workerlog.HandBack, 0.75))
			w.run()
			w.want(next, "building 1/0")
			w.has(w.waves[1].Wave().Spend().String()+" "+w.ledger.Routes.SpentOn("vendor", w.now).String(), "$0.75 $0.75")
		}, "cancelled 1/0"},
	})
}

func TestAnAgentAsksAndAWriterAnswers(t *testing.T) {
	asks := func(w *world, paths ...string) {
		w.ends(workerlog.Entry{Kind: workerlog.Ask, Notes: "LRU or FIFO?", Paths: paths})
	}
	scope := func(w *world, want ...string) {
		w.t.Helper()
		if c := w.waves[1]; !slices.Equal(c.Identities.Scope, want) || len(c.Wave().Amendments) != min(1, len(want)-1) {
			w.t.Fatalf("the scope is %v, after %+v", c.Identities.Scope, c.Wave().Amendments)
		}
	}
	play(t, []scenario{
		{"a question frees its lane", served, func(w *world) {
			next := w.dispatch("b/")
			asks(w)
			w.want(next, "building 1/0")
			w.told(1, "@ann", "LRU or FIFO?", "`/answer`")
		}, "blocked 1/0 question @ann"},
		{"an answer queues it in its old place", served, func(w *world) {
			second, third := w.dispatch("b/"), w.dispatch("c/")
			asks(w)
			w.must(1, command.Answer{Text: "LRU, please."})
			w.must(second, command.Cancel{})
			w.want(third, "queued 0/0 queue")
			w.has(w.brief(1), "LRU or FIFO?", "ann answered", "LRU, please.")
		}, "building 2/0"},
		{"the answer comes before the bot has heard the question", served, func(w *world) {
			w.say(1, workerlog.Entry{Kind: workerlog.Ask, Notes: "Which?"})
			w.must(1, command.Answer{Text: "This."})
		}, "building 2/0"},
		{"nobody has asked", served, func(w *world) { w.refuses(1, command.Answer{Text: "Yes."}, "No question is open") }, "building 1/0"},
		{"a grant is an amendment, which outlasts the next", served, func(w *world) {
			asks(w, "docs/a.md")
			w.want(1, "blocked 1/0 needs_paths @ann")
			w.must(1, command.Grant{})
			w.must(1, command.Amend{})
			scope(w, "a/", "docs/a.md")
		}, "building 2/0"},
		{"a protected path needs naming", served, func(w *world) {
			asks(w, "docs/a.md", ".claude/settings.json")
			w.refuses(1, command.Grant{}, "must be named: `.claude/settings.json`")
			w.refuses(1, command.Grant{Paths: []string{"go", "ahead"}}, "does not look like a path")
			w.refuses(1, command.Grant{Paths: []string{"../x"}}, "Nothing was granted")
			w.must(1, command.Grant{Paths: []string{".claude/settings.json"}})
			scope(w, "a/", ".claude/settings.json")
		}, "building 2/0"},
		{"an answer says no", served, func(w *world) {
			asks(w, "docs/a.md")
			w.must(1, command.Answer{Text: "No."})
			scope(w, "a/")
		}, "building 2/0"},
		{"it still leaves its scope after its corrections", served + "  attempts: 1\n", func(w *world) {
			w.ends(workerlog.Entry{Kind: workerlog.Fail, Paths: []string{"docs/a.md"}})
			w.want(1, "blocked 1/1 needs_paths @ann")
			w.must(1, command.Grant{})
		}, "building 2/0"},
		{"the note of a retry reaches the brief", served, func(w *world) {
			w.must(1, command.Retry{Note: "Try FIFO."})
			w.has(w.brief(1), "Try FIFO.")
		}, "building 2/0"},
	})
}
