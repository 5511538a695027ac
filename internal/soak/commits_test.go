//go:build soak

package soak

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/convergence"
	"landfall/internal/giteatest"
)

// bug is what the model knows of an issue that commits refer to.
type bug struct {
	number int
	// branch is where its commits land. Gitea itself acts only on master.
	branch string
	open   bool
	// fix is the subject of the commit that stands as its fix, if one does.
	fix string
	// reverted says that one of its fixes was.
	reverted bool
	// mentions holds subjects that must each be named once. Such an issue is never closed.
	mentions []string
}

func (w *world) newBug(branch string) *bug {
	b := &bug{number: w.NewIssue(giteatest.Maintainer, "A bug", ""), branch: branch, open: true}
	w.bugs = append(w.bugs, b)
	return b
}

// anyBug picks one of the newest issues that fit, so that events meet work that is still under way.
func (w *world) anyBug(fits func(*bug) bool) *bug {
	found := slices.DeleteFunc(slices.Clone(w.bugs), func(b *bug) bool { return !fits(b) })
	if len(found) == 0 {
		return nil
	}
	return pick(w.dice, found[max(0, len(found)-4):])
}

func (w *world) anyBranch() string { return pick(w.dice, []string{"master", "dev"}) }

// land commits on a branch and pushes it. It returns the subject, which is unique.
func (w *world) land(branch, words string, files ...string) string {
	w.serial++
	subject := fmt.Sprintf("Change %d; %s.", w.serial, words)
	w.Git("checkout", "--quiet", branch)
	w.Commit(subject, append(files, fmt.Sprint("work/", w.serial), "done")...)
	w.push(branch)
	return subject
}

// push pushes the checked-out branch, on top of whatever the bot has merged meanwhile.
func (w *world) push(branch string) {
	giteatest.Await(w.t, "the push goes through", func() bool {
		if _, pushed := w.try(nil, "git", "push", "origin", branch); pushed {
			return true
		}
		w.Git("pull", "--quiet", "--rebase", "origin", branch)
		return false
	})
}

func (w *world) fix() {
	b := w.anyBug(func(b *bug) bool { return b.open && b.mentions == nil })
	if b == nil || w.dice.below(2) == 0 {
		b = w.newBug(w.anyBranch())
	}
	// Gitea closes on the first spelling, and leaves the second to the bot.
	b.fix, b.open = w.land(b.branch, fmt.Sprintf(pick(w.dice, []string{"fixes #%d", "fixes issue #%d"}), b.number)), false
}

func (w *world) mention() {
	b := w.anyBug(func(b *bug) bool { return b.mentions != nil })
	if b == nil || w.dice.below(4) == 0 {
		b = w.newBug(w.anyBranch())
	}
	b.mentions = append(b.mentions, w.land(b.branch, fmt.Sprint("see #", b.number)))
}

func (w *world) deny() { w.land("master", fmt.Sprint("does not fix #", w.newBug("master").number)) }

func (w *world) revert() {
	b := w.anyBug(func(b *bug) bool { return !b.open })
	if b == nil {
		w.fix()
		return
	}
	w.Git("checkout", "--quiet", b.branch)
	w.Git("revert", "--no-edit", w.Git("log", "-1", "--format=%H", "--grep=^"+b.fix))
	w.push(b.branch)
	b.open, b.fix, b.reverted = true, "", true
}

// reopen is a person who sees an issue closed and disagrees.
func (w *world) reopen() {
	b := w.anyBug(func(b *bug) bool { return !b.open })
	if b == nil {
		w.fix()
		return
	}
	giteatest.Await(w.t, fmt.Sprintf("#%d is closed by %q", b.number, b.fix), func() bool {
		// After an earlier fix and its revert, the issue may look closed before the bot has seen this one.
		closed := (!b.reverted || w.caughtUp(b.branch)) && !w.Issue(b.number).Open
		if !closed {
			w.idle(time.Second)
		}
		return closed
	})
	w.SetOpen(b.number, true)
	b.open, b.fix = true, ""
}

// forcePush rewrites the newest commits of dev into their twins.
func (w *world) forcePush() {
	w.Git("checkout", "--quiet", "dev")
	own := len(strings.Fields(w.Git("rev-list", w.start+"..dev")))
	if own == 0 {
		w.fix()
		return
	}
	w.serial++
	w.Git("-c", fmt.Sprint("committer.name=rebaser-", w.serial), "rebase", "--quiet", "--force-rebase", fmt.Sprint("HEAD~", min(own, 1+w.dice.below(4))))
	w.Push("--force", "HEAD")
}

func (w *world) caughtUp(branch string) bool {
	refs := giteatest.Must(w.maintainer.Refs(w.t.Context()))(w.t)
	return refs[convergence.CursorRef(branch)] == refs["refs/heads/"+branch]
}

// release is a version bump, which the bot must tag.
type release struct{ tag, commit string }

func (w *world) bump() {
	version := fmt.Sprintf("1.%d.0", len(w.releases)+1)
	w.land("master", "release "+version, "VERSION", version+"\n")
	w.releases = append(w.releases, release{tag: "v" + version, commit: w.Head()})
}

func (w *world) command() {
	b := w.anyBug(func(*bug) bool { return true })
	if b == nil {
		b = w.newBug("dev")
	}
	w.commands = append(w.commands, w.Say(giteatest.Member, b.number, pick(w.dice, []string{"/help", "/status", "/converge", "/tag latest", "/admit"})))
}
