package convergence_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"landfall/convergence"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/view"
)

func TestAPassingFaultKeepsTheCursorAndStopsNoOtherIssue(t *testing.T) {
	f := newFixture(t, "dev", 3)
	f.Commit("Fixes #1 and #2")
	f.Commit("Fixes #3", "a", "1")
	f.Push()
	f.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if r.Method == http.MethodPatch && !strings.HasSuffix(r.URL.Path, "/2") {
			return giteatest.Refuse
		}
		return giteatest.Pass
	})
	result, err := f.try(f.Server.Token(giteatest.Bot), convergence.Options{})
	if !forge.Passing(err) || brief(result) != "closed[2]" {
		t.Fatalf("did %q: %v", brief(result), err)
	}
	f.wantCursor("dev", f.base)

	f.proxy.SetFaults(nil)
	f.Git("revert", "--no-edit", "HEAD")
	f.land("closed[1] referenced[3]")
	f.wantIssues("closed 1", "closed 1", "open 1")
}

func TestATokenThatMayNotWriteIssuesLosesNoWork(t *testing.T) {
	f := newFixture(t, "dev", 1)
	f.Commit("Fixes #1")
	f.Push()
	_, err := f.try(f.Server.ScopedToken(t, giteatest.Bot, "read:issue", "write:repository"), convergence.Options{})
	wantText(t, fmt.Sprint(err), "write:issue")
	f.want(convergence.Options{}, "closed[1]")
}

// Each run is killed one write later than the last, just as the forge carries that write out.
func TestARunKilledAtAnyWriteIsFinishedByTheNext(t *testing.T) {
	f := newFixture(t, "dev", 3)
	f.Commit("Fixes #3", "a", "1")
	f.land("closed[3]")
	f.Git("revert", "--no-edit", "HEAD")
	f.Commit("Fixes #1, see #2")
	f.Push()
	kills := 0
	for ; f.Ref(convergence.CursorRef("dev")) != f.Head(); kills++ {
		ctx, kill := context.WithCancel(t.Context())
		var wrote atomic.Bool
		proxy := f.Server.NewProxy(t)
		proxy.SetFaults(func(r *http.Request) giteatest.Fault {
			switch {
			case wrote.Load() && r.Method == http.MethodGet:
				kill()
				return giteatest.Refuse
			case r.Method == http.MethodGet:
				return giteatest.Pass
			case wrote.Swap(true):
				return giteatest.Refuse
			}
			return giteatest.LoseReply
		})
		v := giteatest.Must(view.NewReader(giteatest.NewClient(proxy.URL, f.Server.Token(giteatest.Bot))).Open(ctx, f.Name))(t)
		if _, err := convergence.Run(ctx, v, giteatest.Applier(), convergence.Options{}); err == nil || kills > 30 {
			t.Fatalf("run %d was not killed, or there is no end: %v", kills, err)
		}
		kill()
	}
	f.wantIssues("closed 1", "open 1", "open 2")
}

func TestRunsAtOnceDoubleNothing(t *testing.T) {
	f := newFixture(t, "dev", 3)
	shorter := f.Commit("Fixes #1, see #2 and #3")
	f.Commit("More on #3")
	f.Push()

	// No comment is stored until all three runs have decided to write all three.
	var decided sync.WaitGroup
	var held atomic.Int32
	decided.Add(9)
	f.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/comments") && held.Add(1) <= 9 {
			decided.Done()
			decided.Wait()
		}
		return giteatest.Pass
	})
	var runs sync.WaitGroup
	for user, to := range map[string]string{giteatest.Bot: shorter, giteatest.Member: "", giteatest.Maintainer: ""} {
		runs.Go(func() {
			if _, err := f.try(f.Server.Token(user), convergence.Options{Branch: "dev", To: to}); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	for issue, subjects := range [][]string{{"Fixes #1"}, {"Fixes #1"}, {"Fixes #1", "More on #3"}} {
		all := fmt.Sprint(giteatest.Must(f.As(giteatest.Bot).Comments(t.Context(), issue+1))(t))
		for _, subject := range subjects {
			if strings.Count(all, subject) != 1 {
				t.Errorf("#%d does not name %q exactly once: %s", issue+1, subject, all)
			}
		}
	}
	f.wantCursor("dev", f.Head())
}

func TestACloseWhoseReplyWasLostDoesNotOverruleTheReopenAfterIt(t *testing.T) {
	f := newFixture(t, "dev", 1)
	f.Commit("Fixes #1")
	f.Push()
	var lost atomic.Bool
	reopen := sync.OnceFunc(func() { f.SetOpen(1, true) })
	f.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if lost.Load() {
			reopen()
		} else if r.Method == http.MethodPatch {
			lost.Store(true)
			return giteatest.LoseReply
		}
		return giteatest.Pass
	})
	f.run(convergence.Options{})
	f.wantIssues("open 1")
}

func TestAReopenBetweenTheReadsOfAnIssueAndItsTimelineIsNotOverruled(t *testing.T) {
	f := newFixture(t, "master", 1)
	f.Commit("Fixes #1")
	f.Push()
	reopen := sync.OnceFunc(func() { f.SetOpen(1, true) })
	f.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if strings.HasSuffix(r.URL.Path, "/timeline") {
			reopen()
		}
		return giteatest.Pass
	})
	f.run(convergence.Options{})
	f.wantIssues("open 0")
}
