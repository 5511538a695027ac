package homes

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/share"
	"landfall/waves/internal/store"
)

// ErrMoved means that the repository's own ledger has moved, so that what was decided is out of date.
var ErrMoved = errors.New("the repository's own ledger has moved")

// Link joins one repository to one home, for one pass or command. It is not safe for concurrent use.
type Link struct {
	*Homes
	home   *home
	member *view.View
	own    *store.Ledger
	apply  *change.Applier
	// at is the home, and settings has its routes and the pools that it shares out.
	at       *view.View
	settings config.Waves
	// isOwn says that the repository is the home.
	isOwn bool
	fault error
	// pretended is the State as a dry run would have left it, or nil.
	pretended *share.State
}

// Home is the repository that shares the pools out.
func (l *Link) Home() forge.RepoName { return l.at.Repo.Name() }

// IsOwn reports whether the repository is the home. Its own commits then record its lanes.
func (l *Link) IsOwn() bool { return l.isOwn }

// Shares reports whether a pool is one of the home's.
func (l *Link) Shares(pool string) bool {
	_, shared := l.settings.Pools[pool]
	return shared
}

// Fault is why the home's ledger could not be read or written in this call, or nil. No lane is taken after that.
func (l *Link) Fault() error { return l.fault }

// fail keeps only the kind of a passing error. Any other would be taken for the forge's answer about the repository itself.
func (l *Link) fail(err error) error {
	const lead = "no lane of a shared pool can be recorded on the ledger of"
	switch {
	case forge.Passing(err), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		l.fault = fmt.Errorf("%s %s just now: %w: %w", lead, l.Home(), forge.ErrUnavailable, err)
	case errors.Is(err, ledger.ErrReadOnly):
		l.fault = fmt.Errorf("%s %s, since this token may not push to its branch %s. A job's token never may: "+
			"run the bot with the token of an account that can", lead, l.Home(), config.LedgerBranch)
	default:
		l.fault = fmt.Errorf("%s %s: %s", lead, l.Home(), err.Error())
	}
	return l.fault
}

// key is the repository's name in the State.
func (l *Link) key() string {
	if l.isOwn {
		return share.Home
	}
	return l.home.audits.presentName(l.member.Repo.Name().Key(), l.now())
}

// pools opens a State, with the home's own attempts as the same commit has them.
func (l *Link) pools(read contents) *share.Pools {
	p := share.Open(cmp.Or(l.pretended, read.shared), l.settings.Pools, l.now())
	if !l.isOwn {
		p.Sync(p.Report(share.Home, read.head, read.waves, l.settings))
	}
	return p
}

// View returns false for a repository's own pools that nobody shares. A home that cannot be read gives a View with a Fault.
func (l *Link) View(ctx context.Context) (share.View, bool, error) {
	own, err := l.own.Snapshot(ctx)
	if err != nil {
		return share.View{}, false, err
	}
	read, err := l.current(ctx)
	switch {
	case l.isOwn && (err != nil || !read.shared.Exists()):
		return share.View{}, false, err
	case err != nil:
		_ = l.fail(err)
		read = contents{shared: &share.State{}, waves: store.Snapshot{State: &store.State{}, Routes: &governor.State{}}}
	case errors.Is(read.shared.Fault, ledger.ErrNewer):
		_ = l.fail(read.shared.Fault)
	}
	v := share.View{Home: l.Home().String(), Pools: l.pools(read), Fault: l.fault}
	v.Own = v.Pools.Report(l.key(), l.own.Head(), own, l.member.Config.Waves)
	return v, true, nil
}

// Sync makes one commit, if any is needed, of all that the repository's ledger and a request change.
// With ErrMoved or share.ErrTaken the decision must be made again. Any other error is also the Fault.
func (l *Link) Sync(ctx context.Context, v share.View, req share.Request) (*share.Pools, error) {
	update := func(p *share.Pools) (changed bool, err error) {
		before := p.Clone()
		if len(req.Wants) == 0 { // offers are written down by those who wait
			before.Offer()
		}
		err = p.Apply(v.Own, req)
		return !p.State.Same(before.State), err
	}
	p := v.Pools.Clone()
	if len(v.Own.Running)+len(v.Own.Next)+len(req.Starts)+len(req.Wants) > 0 {
		me, err := l.member.Voice.Me(ctx)
		if err != nil {
			return nil, l.fail(err)
		}
		req.Bot = me.Login
	}
	changed, err := update(p)
	if err != nil || !changed {
		return p, err
	}
	p, err = l.transact(ctx, func(p *share.Pools) (bool, error) {
		changed, err := update(p)
		if err != nil || !changed {
			return false, err
		}
		return true, l.checkOwnHead(ctx, v.Own.Head)
	})
	if err != nil && !errors.Is(err, ErrMoved) && !errors.Is(err, share.ErrTaken) {
		err = l.fail(err)
	}
	return p, err
}

// checkOwnHead shows that the repository's ledger, as it was read, is no older than the State.
func (l *Link) checkOwnHead(ctx context.Context, head string) error {
	refs, err := l.member.Git.Refs(ctx)
	if err == nil && headOf(refs) != head {
		return ErrMoved
	}
	return err
}

// transact commits what edit makes of the home's newest State. After a lost race edit runs again.
func (l *Link) transact(ctx context.Context, edit func(*share.Pools) (changed bool, err error)) (p *share.Pools, err error) {
	l.home.writing.Lock()
	defer l.home.writing.Unlock()
	refs, err := l.refresh(ctx)
	if err != nil {
		return nil, err
	}
	home := l.open(refs)
	err = home.Transact(ctx, func(tx *ledger.Tx) error {
		read, err := l.read(ctx, home)
		if err != nil {
			return err
		}
		p = l.pools(read)
		before := p.Clone()
		changed, err := edit(p)
		if err != nil || !changed {
			return err
		}
		for _, step := range p.Steps(before, l.Home().String()) {
			tx.Describe(step.Action, step.Subject, step.Reason)
		}
		return p.State.Save(tx)
	})
	l.wrote(refs, home.Head())
	if err == nil && l.apply.DryRun() {
		l.pretended = p.State.Clone()
	}
	return p, err
}
