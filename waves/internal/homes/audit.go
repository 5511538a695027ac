package homes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/share"
	"landfall/waves/internal/store"
)

const (
	// A process reads the ledgers of those who hold lanes this often, however many repositories it serves:
	// in a pass that has queued waves, and in any other.
	auditWhileQueued = 15 * time.Second
	auditWhileIdle   = 5 * time.Minute
	// mostAudits bounds how many dead repositories in a row one pass takes out of a line.
	mostAudits = 5
)

// audits is when a process last checked a State against the ledgers, and the new names that it has found.
type audits struct {
	mu sync.Mutex
	// last is by what was checked: "" for the holders, or a stranger's name.
	last  map[string]time.Time
	names map[string]rename
}

type rename struct {
	to string
	at time.Time
}

// due reports whether a check is, and then counts it as made.
func (a *audits) due(what string, every time.Duration, now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.Sub(a.last[what]).Abs() < every {
		return false
	}
	if a.last == nil {
		a.last = map[string]time.Time{}
	}
	a.last[what] = now
	return true
}

func (a *audits) noteName(old, name string, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.names == nil {
		a.names = map[string]rename{}
	}
	a.names[old] = rename{to: name, at: now}
}

// presentName forgets a rename after a while, since a new repository may take the old name.
func (a *audits) presentName(key string, now time.Time) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if found := a.names[key]; now.Sub(found.at) < auditWhileIdle {
		return found.to
	}
	return key
}

// Audit frees what other repositories hold and no longer need, since their own passes may never come.
// It is for the start of a pass. Its warnings are for the operator, and stop nothing.
func (l *Link) Audit(ctx context.Context) (warnings []string) {
	v, shared, err := l.View(ctx)
	if err != nil || !shared || v.Fault != nil {
		return nil // the pass meets the same
	}
	// Another replica may have called this pass, and the view's refs of the home can be seconds old.
	if !l.isOwn && v.Pools.IsNear(v.Own.Repo) {
		_, _ = l.refresh(ctx) // in doubt those serve
		v, _, err = l.View(ctx)
	}
	if err != nil {
		return nil
	}
	every := auditWhileIdle
	if len(v.Own.Next) > 0 {
		every = auditWhileQueued
	}
	a := &audit{Link: l, seen: map[string]bool{share.Home: true, v.Own.Repo: true}}
	v.Pools.Offer()
	switch audits := &l.home.audits; {
	case !l.isOwn && v.Pools.IsStranger(v.Own) && audits.due(v.Own.Repo, auditWhileQueued, l.now()):
		err = a.findRenames(ctx, v.Pools, v.Own.Repo)
	case len(a.unseen(v.Pools)) > 0 && audits.due("", every, l.now()):
		err = a.checkHolders(ctx, v.Pools)
	}
	if err != nil {
		a.warnings = append(a.warnings, fmt.Sprintf("the shared pools of %s could not be put in order: %v", l.Home(), err))
	}
	return slices.Compact(slices.Sorted(slices.Values(a.warnings)))
}

// audit is one run of Audit.
type audit struct {
	*Link
	seen     map[string]bool
	warnings []string
}

func (a *audit) unseen(p *share.Pools) []string {
	return slices.DeleteFunc(p.Holders(), func(repo string) bool { return a.seen[repo] })
}

func (a *audit) checkHolders(ctx context.Context, p *share.Pools) (err error) {
	for range mostAudits {
		repos := a.unseen(p)
		for _, repo := range repos {
			a.seen[repo] = true
		}
		p, err = a.correct(ctx, p, repos, a.check)
		if p == nil || err != nil {
			break
		}
	}
	return err
}

func (a *audit) findRenames(ctx context.Context, p *share.Pools, self string) error {
	repos := slices.DeleteFunc(append(p.Counted(), self), func(repo string) bool { return repo == share.Home })
	_, err := a.correct(ctx, p, repos, func(ctx context.Context, p *share.Pools, repo string) {
		_, _ = a.follow(ctx, p, repo) // one that cannot be asked is left to the checks of holders
	})
	return err
}

// correct looks at some repositories, and once more within a transaction at those that change the State: only a ledger
// that is read after the State may correct it. The result is nil if none does.
func (a *audit) correct(
	ctx context.Context, p *share.Pools, repos []string, look func(context.Context, *share.Pools, string),
) (*share.Pools, error) {
	repos = slices.DeleteFunc(repos, func(repo string) bool {
		after := p.Clone()
		look(ctx, after, repo)
		return after.State.Same(p.State)
	})
	if len(repos) == 0 {
		return nil, nil
	}
	return a.transact(ctx, func(p *share.Pools) (bool, error) {
		before := p.Clone()
		for _, repo := range repos {
			look(ctx, p, repo)
		}
		changed := !p.State.Same(before.State)
		p.Offer()
		return changed, ctx.Err()
	})
}

// follow asks the forge about a repository, and files it under its present name.
func (a *audit) follow(ctx context.Context, p *share.Pools, repo string) (forge.RepoInfo, error) {
	name, err := forge.ParseRepoName(repo)
	if err != nil {
		return forge.RepoInfo{}, err
	}
	info, err := a.member.Other(name).Info(ctx)
	if err == nil {
		p.Rename(repo, info.Name.Key())
		a.home.audits.noteName(repo, info.Name.Key(), a.now())
	}
	return info, err
}

// check takes in how one repository stands.
func (a *audit) check(ctx context.Context, p *share.Pools, repo string) {
	info, err := a.follow(ctx, p, repo)
	switch {
	case errors.Is(err, forge.ErrNotFound):
		var me forge.User
		me, err = a.member.Voice.Me(ctx)
		if err == nil {
			p.Missing(repo, me.Login)
			err = errors.New("this token sees no such repository")
		}
	case err != nil:
		p.Unreadable(repo)
	case info.Archived: // its ledger will never show an end
		p.Drop(info.Name.Key())
	default:
		repo = info.Name.Key()
		err = a.hear(ctx, p, info.Name)
		if err != nil {
			p.Unreadable(repo)
		}
	}
	if err != nil && slices.Contains(p.Holders(), repo) {
		a.warnings = append(a.warnings, fmt.Sprintf("%s holds lanes of the shared pools of %s, and keeps them for up to %.0f hours "+
			"while it cannot be read: %v", repo, a.Home(), share.GiveUp.Hours(), err))
	}
}

func (a *audit) hear(ctx context.Context, p *share.Pools, name forge.RepoName) error {
	v, err := a.member.OpenOther(ctx, name)
	if err != nil {
		return err
	}
	theirs := store.Open(v, nil, a.objects, &store.Cache{})
	waves, err := theirs.Snapshot(ctx)
	if err != nil {
		return err
	}
	report := p.Report(name.Key(), theirs.Head(), waves, v.Config.Waves)
	report.Left = v.Base == nil || v.Base.Name.Key() != a.Home().Key()
	p.Sync(report)
	return nil
}
