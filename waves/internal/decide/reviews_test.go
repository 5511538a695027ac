package decide_test

import (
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

func (w *world) review(number int, by string, state forge.ReviewState) {
	i := w.issues[number]
	review := decide.Review{Review: forge.Review{
		ID: int64(len(i.reviews) + 1), Author: forge.User{Login: by}, State: state, Body: by + " says so", Submitted: w.now,
	}}
	review.Lines = []contract.LineComment{{Path: "a/x.go", Line: 7, Code: "+x := 1", Text: "Name it."}}
	i.reviews = append(i.reviews, review)
}

// check reports on a branch's head, as Gitea's runner would.
func (w *world) check(branch, name string, state forge.State) {
	event, sha := " (pull_request)", w.refs.Branch(branch)
	if branch == "main" {
		event = " (push)"
	}
	check := forge.Check{Name: name, Context: name + event, State: state, Description: "after 3s"}
	for i, old := range w.checks[sha] {
		if old.Name == name {
			w.checks[sha][i] = check
			return
		}
	}
	w.checks[sha] = append(w.checks[sha], check)
}

func (w *world) cancelCheck(branch, name string) {
	w.check(branch, name, forge.Failure)
	checks := w.checks[w.refs.Branch(branch)]
	checks[slices.IndexFunc(checks, func(c forge.Check) bool { return c.Name == name })].Cancelled = true
}

// inReview holds finished work back until its pull request is open, and the scenario has had its say.
func inReview(then func(w *world)) func(w *world) {
	return func(w *world) {
		w.must(1, command.Hold{})
		w.finish(1)
		w.run()
		then(w)
		if !w.waves[1].Phase.Finished() {
			w.must(1, command.Hold{Lift: true})
		}
	}
}

func TestPeopleWinAtTheMerge(t *testing.T) {
	rejected := inReview(func(w *world) { w.review(1, "bo", forge.ChangesRequested) })
	corrected := func(then func(w *world)) func(w *world) {
		return func(w *world) {
			rejected(w)
			w.after(time.Minute)
			w.finish(1)
			w.run()
			if _, _, due := w.mention(1); due || !w.made(decide.Describe) {
				w.t.Fatal("the reviewer is not told once, on the pull request")
			}
			then(w)
		}
	}
	// ignored has the agent finish a revision with nothing but a merge of the base.
	ignored := func(then func(w *world)) func(w *world) {
		return func(w *world) {
			inReview(func(w *world) { w.must(1, command.Revise{Text: "Shorter."}) })(w)
			w.finish(1)
			merge := &w.issues[1].ahead[1]
			merge.Parents = append(merge.Parents, w.issues[1].ahead[0].SHA)
			w.after(time.Hour)
			w.told(1, "has changed nothing", "/revise TEXT")
			if _, text, _ := w.mention(1); strings.Contains(text, "@ann") {
				w.t.Fatal("the writer is mentioned on the pull request, and again here")
			}
			then(w)
		}
	}
	heldAndRevised := func(then func(w *world)) func(w *world) {
		return func(w *world) {
			w.must(1, command.Hold{})
			w.finish(1)
			w.run()
			w.must(1, command.Revise{Text: "Shorter."})
			w.want(1, "building 2/0")
			then(w)
		}
	}
	play(t, []scenario{
		{"a revision that changes nothing is not merged", auto, ignored(func(*world) {}), "review 2/0 merge @ann"},
		{"unless its writer approves", auto, ignored(func(w *world) { w.review(1, "ann", forge.Approved) }), "landed 2/0"},
		{"or the merge holds the agent's work", auto, ignored(func(w *world) { w.issues[1].ahead[1].Message = "Work\n\nWave: 1" }), "landed 2/0"},
		{"or the next one changes something", auto, ignored(func(w *world) {
			w.must(1, command.Revise{Text: "I mean it."})
			w.finish(1)
			w.run()
		}), "landed 3/0"},
		{"the holder's revision is built, and not merged", auto, heldAndRevised(func(w *world) { w.finish(1) }), "review 2/0 held @ann"},
		{"a new hold stops its next attempt", auto, heldAndRevised(func(w *world) {
			w.must(1, command.Hold{})
			w.say(1, workerlog.Entry{Kind: workerlog.Fail})
		}), "queued 2/1 held @ann"},
		{"a line comment lifts no hold", auto, func(w *world) {
			w.finish(1)
			w.must(1, command.Hold{})
			w.dispatch("b/") // it takes the lane
			w.must(1, command.Revise{Text: "Shorter."})
			w.must(1, command.Hold{})
			w.review(1, "ann", forge.CommentOnly)
			w.finish(2)
			w.run()
		}, "queued 1/0 held @ann"},
		{"another writer's request waits for the holder, until she joins it", auto, func(w *world) {
			w.must(1, command.Hold{})
			w.finish(1)
			w.run()
			w.review(1, "bo", forge.ChangesRequested)
			w.after(time.Minute)
			w.want(1, "queued 1/0 held @ann")
			w.must(1, command.Revise{Text: "Yes, do."})
		}, "building 2/0"},
		{"the next of two reviewers is named once the first approves", noRoute, func(w *world) {
			w.push(1)
			w.must(1, command.Done{})
			w.review(1, "bo", forge.ChangesRequested)
			w.review(1, "cy", forge.ChangesRequested)
			w.after(time.Hour)
			w.review(1, "bo", forge.Approved)
			w.run()
			w.told(1, "cy")
		}, "review 1/0 approval @ann"},
		{"a request for changes waits a minute for others", auto, rejected, "review 1/0 reviews"},
		{"two make one correction, which keeps the locks", auto, func(w *world) {
			behind := w.dispatch("a/x.go")
			rejected(w)
			w.after(40 * time.Second)
			w.review(1, "cy", forge.ChangesRequested)
			w.after(20 * time.Second)
			w.has(w.brief(1), "bo says so", "cy says so", "a/x.go:7", "+x := 1", "Name it.")
			w.want(behind, "queued 0/0 queue")
		}, "building 2/0"},
		{"it stands after new commits", auto, corrected(func(w *world) { w.after(time.Hour) }), "review 2/0 approval @bo"},
		{"another writer's approval does not lift it", auto, corrected(func(w *world) { w.review(1, "cy", forge.Approved) }),
			"review 2/0 approval @bo"},
		{"its author approves", auto, corrected(func(w *world) { w.review(1, "bo", forge.Approved) }), "landed 2/0"},
		{"it is dismissed", auto, corrected(func(w *world) { w.issues[1].reviews[0].Dismissed = true }), "landed 2/0"},
		{"its author asks again", auto, corrected(func(w *world) {
			w.review(1, "bo", forge.ChangesRequested)
			w.after(time.Minute)
		}), "building 3/0"},
		{"it is withdrawn within the minute", auto, func(w *world) {
			rejected(w)
			w.review(1, "bo", forge.Approved)
		}, "landed 1/0"},
		{"a comment stops nothing", auto, inReview(func(w *world) { w.review(1, "bo", forge.CommentOnly) }), "landed 1/0"},
		{"where a person merges, it is corrected too", cloud, func(w *world) {
			rejected(w)
			w.after(time.Minute)
		}, "building 2/0"},
		{"a revise needs no minute", auto, inReview(func(w *world) { w.must(1, command.Revise{Text: "Shorter."}) }), "building 2/0"},
		{"the protection wants an approval", auto, inReview(func(w *world) { w.rules.Approvals = 1 }), "review 1/0 approval @ann"},
		{"a person's work is not sent to an agent", noRoute, func(w *world) {
			w.push(1)
			w.must(1, command.Done{})
			w.review(1, "bo", forge.ChangesRequested)
			w.after(time.Hour)
			w.told(1, "@ann", "bo ")
		}, "review 1/0 approval @ann"},
		{"a revise in a review sends a person's work back", noRoute, func(w *world) {
			w.push(1)
			w.must(1, command.Done{})
			w.review(1, "bo", forge.CommentOnly)
			w.issues[1].reviews[0].Body = "/revise shorter"
			w.after(time.Minute)
		}, "building 2/0"},
	})
}

func TestChecksDecideWhetherWorkLands(t *testing.T) {
	const branch = "wave/1"
	required := forge.MergeRules{Protected: true, Patterns: true, Checks: []string{"test*"}}
	onHead := func(state forge.State, then func(w *world)) func(w *world) {
		return func(w *world) {
			w.finish(1)
			w.check(branch, "test", state)
			then(w)
		}
	}
	nothing := func(*world) {}
	redBase := func(w *world) { w.check("main", "test", forge.Failure) }
	secondHead := func(then func(w *world)) func(w *world) {
		return onHead(forge.Failure, func(w *world) {
			w.run()
			w.finish(1)
			w.run()
			w.want(1, "review 2/1 checks_absent")
			then(w)
		})
	}
	cancelled := func(then func(w *world)) func(w *world) {
		return onHead(forge.Pending, func(w *world) {
			w.run()
			w.cancelCheck(branch, "test")
			w.after(5 * time.Minute)
			if !w.made(decide.StartCI) {
				w.t.Fatal("CI was not started again")
			}
			then(w)
		})
	}
	const (
		byWorker           = served + "  land: auto\n"
		workflowThenWorker = "waves:\n  land: auto\n  routes: [{name: cloud, workflow: wave.yml}, {name: mine, agent: codex, tier: 2}]\n"
	)
	play(t, []scenario{
		{"a green one", auto, onHead(forge.Success, nothing), "landed 1/0"},
		{"one that runs", auto, onHead(forge.Pending, nothing), "review 1/0 checks"},
		{"one that never ends", auto, onHead(forge.Pending, func(w *world) {
			w.run()
			w.after(61 * time.Minute)
		}), "review 1/0 checks @ann"},
		{"a red one is a correction", auto, onHead(forge.Failure, func(w *world) {
			w.run()
			w.has(w.brief(1), "these checks failed: test", "after 3s", "the log of test")
		}), "building 2/1"},
		{"also where a person merges", cloud, onHead(forge.Failure, nothing), "building 2/1"},
		{"one that is ignored", auto + "  ignore_checks: [te*]\n", onHead(forge.Failure, nothing), "landed 1/0"},
		{"one of the bot's own workflow", auto, onHead(forge.Pending, func(w *world) { w.ci.Own = []string{"test"} }), "landed 1/0"},
		{"one that is red on the base", auto, onHead(forge.Failure, redBase), "landed 1/0"},
		{"a required one that is red on the base", auto, onHead(forge.Failure, func(w *world) {
			redBase(w)
			w.rules = required
		}), "review 1/0 red_base @ann"},
		{"that base is mended", auto, onHead(forge.Failure, func(w *world) {
			redBase(w)
			w.rules = required
			w.run()
			w.moveBase()
		}), "review 2/0 proof_run"},
		{"the base has yet to say", auto, onHead(forge.Failure, func(w *world) { w.check("main", "test", forge.Pending) }), "review 1/0 checks"},
		{"an earlier head's gets a minute", byWorker, secondHead(func(w *world) { w.after(55 * time.Second) }), "review 2/1 checks_absent"},
		{"and no more", byWorker, secondHead(func(w *world) { w.after(time.Minute) }), "landed 2/1"},
		{"a workflow's first gets a minute", byWorker, func(w *world) {
			w.ci.Declared = true
			w.finish(1)
		}, "review 1/0 checks_absent"},
		{"a job's push starts none, so the bot does", auto, secondHead(func(w *world) {
			w.after(11 * time.Second)
			if !w.made(decide.StartCI) {
				w.t.Fatal("CI was not started")
			}
			w.after(30 * time.Second)
			w.check(branch, "test", forge.Success)
		}), "landed 2/1"},
		{"also if a worker has since found the work done", workflowThenWorker, onHead(forge.Failure, func(w *world) {
			w.run()
			w.claim(1)
			w.push(1)
			w.ends(workerlog.Entry{Kind: workerlog.NoCapacity})
			w.say(1, workerlog.Entry{Kind: workerlog.Claim})
			w.prove(1, forge.Success)
			w.ends(workerlog.Entry{Kind: workerlog.Finish})
			w.after(11 * time.Second)
			if !w.made(decide.StartCI) {
				w.t.Fatal("CI was not started")
			}
		}), "review 3/1 checks_absent"},
		{"a cancelled one is started again", byWorker, cancelled(func(w *world) { w.check(branch, "test", forge.Success) }), "landed 1/0"},
		{"but only once", byWorker, cancelled(func(w *world) {
			w.cancelCheck(branch, "test")
			w.after(time.Hour)
		}), "review 1/0 red_check @ann"},
		{"and never on a person's work", "waves: {land: auto}\n", func(w *world) {
			w.push(1)
			w.prove(1, forge.Success)
			w.cancelCheck(branch, "test")
			w.must(1, command.Done{})
			w.after(time.Hour)
		}, "review 1/0 red_check @ann"},
		{"a cancelled one whose twin has passed", byWorker, onHead(forge.Success, func(w *world) {
			head := w.refs.Branch(branch)
			w.checks[head] = append(w.checks[head], forge.Check{Name: "test", Context: "test (push)", State: forge.Failure, Cancelled: true})
		}), "landed 1/0"},
		{"a required one never reports", auto, func(w *world) {
			w.rules = required
			w.finish(1)
			w.run()
			w.after(time.Minute)
			w.after(11 * time.Minute)
			w.told(1, "`test*`", "`/retry`")
		}, "blocked 1/0 cannot_land @ann"},
		{"a retry then builds nothing", auto, func(w *world) {
			w.rules = forge.MergeRules{Protected: true, NoMerge: true}
			w.finish(1)
			w.run()
			w.want(1, "blocked 1/0 cannot_land @ann")
			w.rules = forge.MergeRules{}
			w.must(1, command.Retry{})
		}, "landed 1/0"},
		{"a job's token waits for no check on an open base", auto, func(w *world) {
			w.ci = decide.CI{Declared: true, ByJob: true}
			w.finish(1)
		}, "landed 1/0"},
		{"a job's token cannot start a required one", auto, func(w *world) {
			w.ci, w.rules = decide.CI{Declared: true, ByJob: true}, required
			w.finish(1)
		}, "blocked 1/0 cannot_land @ann"},
	})
}

func TestADiffThatStraysOrConflictsIsACorrection(t *testing.T) {
	play(t, []scenario{
		{"the worker's diff strays", cloud, func(w *world) {
			w.finish(1)
			w.issues[1].strays = true
			w.run()
			w.has(w.brief(1), "leaves its scope by docs/stray.md")
		}, "building 2/1"},
		{"a person's push is not undone", cloud, inReview(func(w *world) {
			w.push(1)
			w.issues[1].strays = true
		}), "review 1/0 scope @ann"},
		{"a conflict, where a person merges", cloud, inReview(func(w *world) {
			w.moveBase()
			w.issues[1].pulls[0].Mergeable, w.issues[1].conflicts = forge.MergeDoubtful, []string{"go.mod"}
			w.run()
			w.has(w.waves[1].Wave().Correction.Failure, "conflicts with main in go.mod")
		}), "building 2/1"},
	})
}

func TestCommentsOfWhoeverAsksForACorrectionGoWithIt(t *testing.T) {
	commented := func(then func(w *world)) func(w *world) {
		return inReview(func(w *world) {
			w.review(1, "ann", forge.CommentOnly)
			w.review(1, "cy", forge.CommentOnly)
			then(w)
			w.after(time.Minute)
			w.has(w.waves[1].Wave().Exchange[0].By, "ann")
			if slices.ContainsFunc(w.waves[1].Wave().Exchange, func(r contract.Remark) bool { return r.By == "cy" }) {
				w.t.Error("cy asked for nothing, and is in the brief")
			}
			w.has(w.brief(1), "ann says so", "Name it.")
		})
	}
	play(t, []scenario{
		{"with a revise", auto, commented(func(w *world) { w.must(1, command.Revise{Text: "See the lines."}) }), "building 2/0"},
		{"with a revise in the review itself", auto, commented(func(w *world) { w.issues[1].reviews[0].Body = "/revise as ann says so" }),
			"building 2/0"},
		{"with a request for changes", auto, commented(func(w *world) {
			w.review(1, "ann", forge.ChangesRequested)
			w.issues[1].reviews[2].Body, w.issues[1].reviews[2].Lines = "See above.", nil
		}), "building 2/0"},
	})
}

func TestARequestForChangesOutlivesABlock(t *testing.T) {
	w := newWorld(t, auto)
	w.rules = forge.MergeRules{Protected: true, NoMerge: true}
	w.finish(w.dispatch("a/"))
	w.run()
	w.review(1, "bo", forge.ChangesRequested)
	w.after(time.Hour)
	w.want(1, "blocked 1/0 cannot_land @ann")
	w.rules = forge.MergeRules{}
	w.must(1, command.Retry{})
	w.want(1, "building 2/0")
	w.has(w.brief(1), "bo says so")
}

func TestAPersonIsAskedToMergeOnceTheChecksHavePassed(t *testing.T) {
	const byHand = served
	running := func(then func(w *world)) func(w *world) {
		return func(w *world) {
			w.ci.Declared = true
			w.finish(1)
			w.run()
			w.want(1, "review 1/0 checks_absent")
			w.check("wave/1", "test", forge.Pending)
			w.after(time.Minute)
			w.want(1, "review 1/0 checks")
			then(w)
		}
	}
	play(t, []scenario{
		{"it passes", byHand, running(func(w *world) { w.check("wave/1", "test", forge.Success) }), "review 1/0 merge @ann"},
		{"it fails", byHand, running(func(w *world) { w.check("wave/1", "test", forge.Failure) }), "building 2/1"},
		{"waiting for the merge reads no workflows, protection or list of statuses", byHand, running(func(w *world) {
			w.check("wave/1", "test", forge.Success)
			w.run()
			w.run()
			if w.asked[decide.AskCI] || w.asked[decide.AskMergeRules] || w.asked[decide.AskStatuses] {
				w.t.Errorf("it asked for %v", w.asked)
			}
		}), "review 1/0 merge @ann"},
		{"it is run again after the person was asked", byHand, running(func(w *world) {
			w.check("wave/1", "test", forge.Success)
			w.run()
			w.check("wave/1", "test", forge.Pending)
		}), "review 1/0 checks"},
		{"a new head has its time for checks again", byHand, running(func(w *world) {
			w.check("wave/1", "test", forge.Success)
			w.run()
			w.push(1)
		}), "review 1/0 checks_absent"},
		{"the bot's own job is not expected on a new head", byHand, func(w *world) {
			w.ci.Own = []string{"bot"}
			w.finish(1)
			w.check("wave/1", "bot", forge.Success)
			w.run()
			w.push(1)
		}, "review 1/0 merge @ann"},
		{"one may come that nothing announced", byHand, func(w *world) {
			w.finish(1)
			w.run()
			if w.next[1].At.IsZero() {
				w.t.Error("with no webhook, a red check would go unseen")
			}
			w.after(11 * time.Minute)
			if !w.next[1].At.IsZero() {
				w.t.Error("it is looked at without end")
			}
		}, "review 1/0 merge @ann"},
	})
}

func TestAPersonsPushGetsTheChecksOfTheHeadBefore(t *testing.T) {
	w := newWorld(t, auto)
	w.dispatch("a/")
	inReview(func(w *world) {
		w.check("wave/1", "test", forge.Success)
		w.run()
		w.push(1)
		w.prove(1, forge.Success)
	})(w)
	w.want(1, "review 1/0 checks_absent")
}

func TestATrialMergeThatNeverEndsIsStartedAnew(t *testing.T) {
	w := newWorld(t, auto)
	w.results[decide.Merge] = decide.Result{Outcome: decide.Undecided}
	w.finish(w.dispatch("a/"))
	var pushes []int
	for minute := range 20 {
		if w.after(time.Minute); w.made(decide.StartCI) {
			pushes = append(pushes, minute)
		}
	}
	if !slices.Equal(pushes, []int{2, 4}) {
		t.Errorf("an empty commit was pushed in the minutes %v", pushes)
	}
	w.want(1, "blocked 1/0 cannot_land @ann")
	w.told(1, "whether it merges", "`wave/1`")
}

func TestAWaveThatIsUpdatedAgainKeepsItsTurn(t *testing.T) {
	w := newWorld(t, "waves: {land: auto, routes: [{name: cloud, workflow: wave.yml, lanes: 2}]}")
	first, second := w.dispatch("a/"), w.dispatch("b/")
	w.finish(second)
	w.moveBase()
	w.run()
	w.finish(first)
	w.moveBase()
	w.run()
	w.want(first, "review 1/0 turn")
	run := w.claim(second)
	w.prove(second, forge.Success)
	w.say(second, workerlog.Entry{Kind: workerlog.Finish})
	w.endRun(run, forge.RunSucceeded)
	w.run()
	w.want(second, "review 3/0 proof_run")
	w.want(first, "review 1/0 turn")
}
