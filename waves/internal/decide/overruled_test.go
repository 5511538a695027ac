package decide_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/workerlog"
)

func TestAPullRequestThatIsClosedBetweenAttemptsIsNotReplaced(t *testing.T) {
	// Another wave takes the only lane, so that the correction has to queue.
	queued := func(sendBack, then func(w *world)) func(w *world) {
		return func(w *world) {
			w.must(1, command.Hold{})
			w.finish(1)
			w.run()
			w.claim(w.dispatch("b/"))
			sendBack(w)
			w.must(1, command.Hold{Lift: true})
			if w.waves[1].Phase != contract.Queued {
				w.t.Fatalf("it is %s, want it queued", w.state(1))
			}
			then(w)
		}
	}
	closes := func(w *world) { w.issues[1].pulls[0].Open, w.issues[1].pulls[0].Closed = false, w.now }
	rejected := func(w *world) {
		w.review(1, "bo", forge.ChangesRequested)
		w.after(time.Minute)
	}
	red := func(w *world) { w.check("wave/1", "test", forge.Failure) }
	play(t, []scenario{
		{"after a request for changes", auto, queued(rejected, closes), "blocked 1/0 pull_request_closed @ann"},
		{"after a red check", auto, queued(red, closes), "blocked 1/1 pull_request_closed @ann"},
		{"a retry overrides an earlier close", auto, queued(func(w *world) {
			closes(w)
			w.must(1, command.Retry{})
		}, func(*world) {}), "queued 1/0 queue"},
	})
}

func TestARefusedGrantKeepsTheQuestionThatItCameUpon(t *testing.T) {
	w := newWorld(t, served)
	w.dispatch("a/")
	question := costing(workerlog.Ask, 1)
	question.Paths = []string{".claude/settings.json"}
	w.say(1, workerlog.Entry{Kind: workerlog.Claim})
	w.say(1, question)

	// A command's pass looks at nothing else.
	order := decide.Order{Issue: 1, Command: command.Grant{}, By: "ann", ID: "7", Answers: 7}
	f := decide.Facts{Now: w.now, Config: w.config, Ledger: w.ledger, Answers: decide.NewAnswers(w.refs), Orders: []decide.Order{order}}
	d := decide.Decide(f)
	for ; len(d.Questions) > 0; d = decide.Decide(f) {
		for _, q := range d.Questions {
			w.answer(&f.Answers, q)
		}
	}
	if d.Replies[0].Err == nil {
		t.Fatal("a protected path was granted unnamed")
	}
	w.commit(d)
	w.run()

	w.want(1, "blocked 1/0 needs_paths @ann")
	if got := w.waves[1].Wave(); got.Handled(order.ID) || len(got.Answered) > 0 {
		t.Errorf("the refused command counts as done: %v, %v", got.Commands, got.Answered)
	}
	if got := w.ledger.Routes.SpentOn(w.config.Waves.Routes[0].Pool, w.now).String(); got != "$1.00" {
		t.Errorf("the pool has spent %s, want $1.00", got)
	}
}

func TestAHoldOnAChildOutlastsItsParents(t *testing.T) {
	w := family(t)
	w.must(1, command.Hold{})
	w.must(2, command.Hold{})
	w.must(1, command.Hold{Lift: true})
	if own, other := w.waves[2].Wave().Held, w.waves[3].Wave().Held; !own || other {
		t.Errorf("held by a person: %v, held only with the parent: %v; want true and false", own, other)
	}
}

func TestABareGrantGivesOnlyThePathsThatWereNamed(t *testing.T) {
	w := newWorld(t, served+"  attempts: 1\n")
	w.dispatch("a/")
	var strays []string
	for i := range workerlog.MaxPaths {
		strays = append(strays, fmt.Sprintf("b/%02d.go", i))
	}
	w.ends(workerlog.Entry{Kind: workerlog.Fail, Paths: strays})
	named := w.waves[1].Wave().Block.Detail
	w.must(1, command.Grant{})
	for _, path := range strays {
		if granted := slices.Contains(w.waves[1].Identities.Scope, path); granted != strings.Contains(named, path) {
			t.Errorf("%s is granted: %v, after %q", path, granted, named)
		}
	}
}
