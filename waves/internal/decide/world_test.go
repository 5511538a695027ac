package decide_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/voice"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/history"
	"landfall/waves/internal/render"
	"landfall/waves/internal/store"
	"landfall/waves/internal/workerlog"
)

// world is a ledger and the facts that a forge would give. It answers a decision's questions, and
// records its effects. What the forge makes of those is left to each test.
type world struct {
	t      *testing.T
	now    time.Time
	config config.Config
	waves  map[int]*contract.Contract
	ledger store.Snapshot

	refs     gitremote.Refs
	issues   map[int]*issue
	runs     []forge.Run
	statuses map[string][]forge.Status
	checks   map[string][]forge.Check
	rules    forge.MergeRules
	ci       decide.CI
	// trees holds the heads that each commit of the base or of a train has merged, and cars each train's ref.
	trees map[string]string
	cars  map[int][]contract.Car
	// results is how each kind of effect goes. One that is absent is made.
	results map[decide.Action]decide.Result

	effects []decide.Effect
	// asked holds the kinds of question of the last pass.
	asked   map[decide.Ask]bool
	commits int
	next    map[int]decide.Next
}

// issue is what the forge knows of one.
type issue struct {
	decide.Issue
	draft     *contract.Contract
	pulls     []forge.Pull
	logs      map[int]workerlog.Report
	work      history.Work
	ahead     []forge.Commit
	strays    bool
	timeline  []forge.TimelineEvent
	reviews   []decide.Review
	conflicts []string
	// exposed is set once a fresh verdict has found the strays, and the status comment's note says so.
	exposed bool
	// broken makes every question about it fail.
	broken error
	plans
}

const (
	cloud   = "waves:\n  routes: [{name: cloud, workflow: wave.yml, lanes: 1}]\n"
	auto    = cloud + "  land: auto\n"
	noRoute = "waves:\n  attempts: 3\n"
)

func newWorld(t *testing.T, settings string) *world {
	t.Helper()
	cfg, err := config.Parse(".landfall.yml", []byte("proofs: {unit: {run: 'true'}}\n"+settings))
	if err != nil {
		t.Fatal(err)
	}
	return &world{
		t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), config: cfg, waves: map[int]*contract.Contract{},
		ledger: store.Snapshot{State: &store.State{}, Routes: &governor.State{}},
		refs:   gitremote.Refs{Default: "main", Targets: map[string]string{"refs/heads/main": "base1"}},
		issues: map[int]*issue{}, statuses: map[string][]forge.Status{}, results: map[decide.Action]decide.Result{},
		asked: map[decide.Ask]bool{},
		next:  map[int]decide.Next{}, checks: map[string][]forge.Check{}, trees: map[string]string{}, cars: map[int][]contract.Car{},
	}
}

// open opens an issue that asks for a scope.
func (w *world) open(scope string, after ...int) int {
	number := len(w.issues) + 1
	draft := &contract.Contract{Identities: contract.Identities{Scope: []string{scope}, Obligations: []string{"proof:unit"}}}
	draft.Ext.Wave = contract.Wave{Issue: number, Generation: 1, Base: "main", BaseCommit: w.refs.Branch("main"), After: after}
	draft.Enter(contract.Draft, w.now, "", "")
	w.issues[number] = &issue{draft: draft, logs: map[int]workerlog.Report{}}
	w.issues[number].Number, w.issues[number].Open = number, true
	return number
}

func (w *world) dispatch(scope string, after ...int) int {
	w.t.Helper()
	number := w.open(scope, after...)
	w.must(number, command.Dispatch{})
	return number
}

func (w *world) give(number int, c command.Command) decide.Reply {
	w.t.Helper()
	return w.run(decide.Order{Issue: number, Command: c, By: "ann"})[0]
}

func (w *world) must(number int, c command.Command) {
	w.t.Helper()
	if reply := w.give(number, c); reply.Err != nil {
		w.t.Fatalf("/%s on %d: %v", c.Name(), number, reply.Err)
	}
}

// after lets time go by, and makes a pass.
func (w *world) after(d time.Duration) {
	w.t.Helper()
	w.now = w.now.Add(d)
	w.run()
}

// run is a pass over every wave: rounds until one has no result to go on from.
func (w *world) run(orders ...decide.Order) (replies []decide.Reply) {
	w.t.Helper()
	w.now = w.now.Add(time.Second)
	w.effects, w.asked = nil, map[decide.Ask]bool{}
	tried, misfires := map[decide.EffectID]decide.Result{}, map[int]decide.Result{}
	for round := 0; ; round++ {
		d := w.decide(decide.Facts{Orders: orders, Tried: tried, Misfires: misfires, PollRuns: true})
		if round == 0 {
			replies = d.Replies
		}
		w.commit(d)
		orders, misfires = nil, map[int]decide.Result{}
		for _, e := range d.Effects {
			tried[e.EffectID] = w.make(e)
			if e.Action == decide.Launch && tried[e.EffectID].Outcome != decide.Made {
				misfires[e.Issue] = tried[e.EffectID]
			}
		}
		if len(misfires) == 0 && !slices.ContainsFunc(d.Effects, func(e decide.Effect) bool { return e.Action != decide.Launch }) {
			return replies
		}
		if round > 50 {
			w.t.Fatalf("the pass does not end: %+v", d.Effects)
		}
	}
}

func (w *world) decide(f decide.Facts) decide.Decision {
	w.t.Helper()
	f.Now, f.Config, f.Ledger, f.Answers = w.now, w.config, w.ledger, decide.NewAnswers(w.refs)
	f.Converged = map[string]string{"main": w.refs.Branch("main")}
	f.Look, f.Finished = map[int]decide.Look{}, map[int]store.Entry{}
	for number, c := range w.waves {
		if !c.Phase.Finished() {
			f.Look[number] = decide.Look{Commits: len(w.issues[number].work.Landed) > 0}
		}
		if c.Phase.Finished() {
			if slices.ContainsFunc(w.ledger.State.Draining, func(d store.Drain) bool { return d.Issue == number }) {
				f.Look[number] = decide.Look{}
			}
			f.Finished[number] = store.Entry{Issue: number, Path: "archive/file", Contract: c}
		}
	}
	for range 100 {
		d := decide.Decide(f)
		if d.Err != nil {
			w.t.Fatal(d.Err)
		}
		if len(d.Questions) == 0 {
			return d
		}
		for _, q := range d.Questions {
			w.asked[q.Ask] = true
			w.answer(&f.Answers, q)
		}
	}
	w.t.Fatal("the questions do not end")
	return decide.Decision{}
}

func (w *world) answer(a *decide.Answers, q decide.Question) {
	i := w.issues[q.Issue]
	if i.broken != nil && q.Ask != decide.AskRefs {
		a.Unknown[q.Issue] = i.broken
		return
	}
	switch q.Ask {
	case decide.AskDraft:
		a.Drafts[q.Issue] = decide.Draft{Issue: i.Issue.Issue, Contract: i.draft}
	case decide.AskIssue:
		a.Issues[q.Issue] = i.Issue
	case decide.AskTimeline:
		a.Timelines[q.Issue] = i.timeline
	case decide.AskRuns:
		a.Runs, a.RunsSince = w.runs, time.Unix(1, 0)
	case decide.AskLog, decide.AskWholeLog:
		id := decide.AttemptID{Issue: q.Issue, Number: q.Attempt}
		a.Logs[id] = decide.Log{Report: i.logs[q.Attempt], Whole: q.Ask == decide.AskWholeLog}
	case decide.AskRefs:
		a.RefsCurrent = true
	case decide.AskPulls:
		a.Pulls[q.Issue] = i.pulls
	case decide.AskAhead:
		a.Ahead[q.Issue] = i.ahead
	case decide.AskStatuses:
		a.Statuses[q.SHA] = w.statuses[q.SHA]
	case decide.AskVerdict: // a forged note, which must not be enough to merge on
		ok := !i.strays || w.config.Waves.Land == config.LandAuto && !i.exposed
		a.Verdicts[q.Issue] = decide.Verdict{Verdict: i.verdict(ok), Remembered: true}
	case decide.AskFreshVerdict:
		i.exposed = i.strays
		a.Verdicts[q.Issue] = decide.Verdict{Verdict: i.verdict(!i.strays)}
	case decide.AskWork:
		a.Work[decide.WorkID{Issue: q.Issue, Done: q.Done}] = i.work
	case decide.AskReviews:
		a.Reviews[q.Issue] = i.reviews
	case decide.AskChecks:
		a.Checks[q.SHA] = slices.Clone(w.checks[q.SHA])
		for _, s := range w.statuses[q.SHA] { // as the forge does, it lists the bot's own too
			a.Checks[q.SHA] = append(a.Checks[q.SHA], forge.Check{Name: s.Context, Context: s.Context, State: s.State, Updated: s.Created})
		}
	case decide.AskCheckLog:
		a.CheckLogs[decide.CheckID{SHA: q.SHA, Context: q.Check.Context}] = "the log of " + q.Check.Name
	case decide.AskMergeRules:
		a.MergeRules["main"] = w.rules
	case decide.AskCI:
		a.CI[q.Issue] = w.ci
	case decide.AskConflicts:
		a.Conflicts[q.Issue] = i.conflicts
	case decide.AskTrain:
		a.Trains[q.Issue] = w.cars[q.Issue]
	case decide.AskSameTree:
		a.SameTree[[2]string{q.SHA, q.Other}] = w.trees[q.SHA] == w.trees[q.Other]
	}
	w.answerPlans(a, q)
}

func (i *issue) verdict(ok bool) guard.Verdict {
	if ok {
		return guard.Verdict{OK: true}
	}
	return guard.Verdict{Outside: []string{"docs/stray.md"}}
}

func (w *world) commit(d decide.Decision) {
	maps.Copy(w.next, d.Looked)
	if len(d.Update.Steps) == 0 {
		if len(d.Update.Waves) > 0 {
			w.t.Fatalf("a change has no step, and would not be written: %+v", d.Update.Waves[0].After.Wave())
		}
		return
	}
	w.commits++
	for _, rewrite := range d.Update.Waves {
		w.waves[rewrite.After.Issue()] = rewrite.After
	}
	w.ledger = store.Snapshot{State: d.Update.State, Routes: d.Update.Routes}
	for _, number := range slices.Sorted(maps.Keys(w.waves)) {
		if c := w.waves[number]; !c.Phase.Finished() {
			w.ledger.Open = append(w.ledger.Open, store.Entry{Issue: number, Path: "contracts/file", Contract: c})
		}
	}
}

func (w *world) make(e decide.Effect) decide.Result {
	w.effects = append(w.effects, e)
	if result, fails := w.results[e.Action]; fails {
		return result
	}
	switch i := w.issues[e.Issue]; e.Action {
	case decide.Launch:
		i.Labels = []string{contract.Building.Label()}
	case decide.OpenPull:
		pull := forge.Pull{Number: 100*e.Issue + len(i.pulls), Open: true, Head: contract.Branch(e.Issue), Base: "main"}
		pull.Body = render.PullBody(e.Wave, e.Head, e.Unproved).Body()
		i.pulls = append(i.pulls, pull)
	case decide.Describe:
		i.pulls[len(i.pulls)-1].Body = render.PullBody(e.Wave, e.Head, e.Unproved).Body()
	case decide.StartCI:
		proofs := slices.DeleteFunc(slices.Clone(w.statuses[e.Head]), func(s forge.Status) bool { return s.Context == guard.Context })
		head := w.push(e.Issue)
		w.statuses[head] = append(w.statuses[head], proofs...)
		i.ahead[len(i.ahead)-1].Message, i.ahead[len(i.ahead)-1].Parents = decide.StartCISubject, []string{e.Head}
	case decide.UpdatePull:
		w.push(e.Issue)
	case decide.Merge:
		w.merge(e.Issue)
		for _, other := range e.Others {
			if e.Pull.Number == 0 && e.Merged == w.ledger.State.Line("main").Train.Commit {
				w.merge(other.Wave.Issue())
			}
		}
	case decide.OpenChildren:
		w.openChildren(e.Wave)
	case decide.CloseIssue:
		i.Open, i.Closed = false, w.now
	case decide.ReopenIssue:
		i.Open, i.Closed = true, time.Time{}
	}
	return decide.Result{}
}

func (w *world) made(action decide.Action) bool {
	return slices.ContainsFunc(w.effects, func(e decide.Effect) bool { return e.Action == action })
}

// push gives a wave's branch a new head, on top of the base's.
func (w *world) push(number int) string {
	i := w.issues[number]
	commit := forge.Commit{SHA: fmt.Sprint("head", number, ".", len(i.ahead)), Parents: []string{w.refs.Branch("main")}, Message: "Work"}
	i.ahead, i.work.Pending = append(i.ahead, commit), append(i.work.Pending, commit)
	w.refs.Targets["refs/heads/"+contract.Branch(number)] = commit.SHA
	w.statuses[commit.SHA] = []forge.Status{{Context: guard.Context, Created: w.now}}
	return commit.SHA
}

func (w *world) moveBase() { w.extendBase("other work") }

func (w *world) extendBase(with string) {
	tree := w.trees[w.refs.Branch("main")] + " " + with
	w.refs.Targets["refs/heads/main"] += "+"
	w.trees[w.refs.Branch("main")] = tree
}

// merge lands a wave's branch, by its pull request if it has one.
func (w *world) merge(number int) {
	i := w.issues[number]
	w.extendBase(w.refs.Branch(contract.Branch(number)))
	i.work, i.ahead = history.Work{Landed: i.ahead, Branch: "main", Arrival: w.refs.Branch("main")}, nil
	if last := len(i.pulls) - 1; last >= 0 && i.pulls[last].Open {
		i.pulls[last].Open, i.pulls[last].Merged, i.pulls[last].Closed, i.pulls[last].MergeSHA = false, true, w.now,
			w.refs.Branch("main")
		i.work.Pull = &i.pulls[last]
	}
}

func (w *world) prove(number int, state forge.State) {
	head := w.refs.Branch(contract.Branch(number))
	w.statuses[head] = append(w.statuses[head], forge.Status{Context: "landfall/proof/unit", State: state})
}

// startRun has a runner take a job on a wave's branch, and returns the run's number.
func (w *world) startRun(number int) int64 {
	run := forge.Run{Number: int64(len(w.runs) + 1), Workflow: "wave.yml", Branch: contract.Branch(number)}
	run.Event, run.Started = "workflow_dispatch", w.now
	run.URL = fmt.Sprint("https://forge.example/runs/", run.Number)
	w.runs = slices.Insert(w.runs, 0, run)
	return run.Number
}

func (w *world) listed(run int64) *forge.Run { return &w.runs[int64(len(w.runs))-run] }

func (w *world) endRun(run int64, how forge.Conclusion) {
	w.listed(run).Conclusion, w.listed(run).Updated = how, w.now
}

// say adds an entry to the log of a wave's last attempt.
func (w *world) say(number int, entry workerlog.Entry) {
	entry.Comment = forge.Comment{Created: w.now, Updated: w.now}
	attempt := w.waves[number].Wave().LastNumber()
	log := w.issues[number].logs[attempt]
	if entry.Kind == workerlog.Claim {
		log.Claim = &entry
	} else {
		log.End = &entry
	}
	log.Usage = entry.Usage
	w.issues[number].logs[attempt] = log
}

// claim starts a run that claims the attempt.
func (w *world) claim(number int) int64 {
	run := w.startRun(number)
	w.say(number, workerlog.Entry{Kind: workerlog.Claim, Run: workerlog.Run{ID: run, Number: run}})
	return run
}

// finish has a run build a wave and prove it. The bot has yet to hear of that.
func (w *world) finish(number int) {
	run := w.claim(number)
	w.push(number)
	w.prove(number, forge.Success)
	w.say(number, workerlog.Entry{Kind: workerlog.Finish})
	w.endRun(run, forge.RunSucceeded)
}

func (w *world) standings() map[int]render.Standing {
	f := decide.Facts{Now: w.now, Config: w.config, Ledger: w.ledger, Answers: decide.NewAnswers(w.refs)}
	for number, i := range w.issues {
		f.Issues[number] = i.Issue
	}
	queue, _ := decide.Queue(f)
	plan, standings := decide.Plan(queue), map[int]render.Standing{}
	for _, e := range w.ledger.Open {
		wait := decide.WaitOf(e, w.ledger, plan)
		standings[e.Issue] = render.Standing{
			Issue: e.Issue, Wave: e.Contract, Wait: wait, Base: "main", Now: w.now,
			Budget: w.config.Waves.Budget, Outages: w.ledger.Routes.Outages, Line: w.ledger.State.Line("main"),
			Throttles: w.ledger.Routes.Throttles,
		}
	}
	return standings
}

// mention is the last of the comments that are due to a person.
func (w *world) mention(number int) (mark voice.Mark, text string, due bool) {
	notices := w.standings()[number].Notices()
	if len(notices) == 0 {
		return mark, "", false
	}
	last := notices[len(notices)-1]
	return last.Mark, last.Text, true
}

// state sums a wave up as "phase attempts/spent", then what it waits for, then "@" and whom it needs.
func (w *world) state(number int) string {
	c, standing := w.waves[number], w.standings()[number]
	text := fmt.Sprintf("%s %d/%d", c.Phase, c.Wave().LastNumber(), c.Wave().Spent)
	if needs := standing.Needs(); needs != nil {
		return text + " " + needs.Why + " @" + needs.Who
	}
	if standing.Wait.Kind != "" {
		text += " " + string(standing.Wait.Kind)
	}
	return text
}

func (w *world) want(number int, state string) {
	w.t.Helper()
	if got := w.state(number); got != state {
		w.t.Fatalf("wave %d is %q, want %q\n%+v", number, got, state, w.waves[number].Wave())
	}
}
