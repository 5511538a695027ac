package engine

import (
	"context"
	"errors"
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/homes"
	"landfall/waves/internal/share"
)

// sharedPools reads the pools that the repository shares with others.
func (r *reader) sharedPools(ctx context.Context) ([]share.View, error) {
	var views []share.View
	for _, link := range r.homes {
		v, shared, err := link.View(ctx)
		if err != nil {
			return nil, err
		}
		if shared {
			views = append(views, v)
		}
	}
	return views, nil
}

// auditPools frees the lanes that other repositories have left behind, before this one counts on any.
func (p *pass) auditPools(ctx context.Context) {
	for _, link := range p.homes {
		written := len(p.apply.Applied())
		p.poolWarnings = append(p.poolWarnings, link.Audit(ctx)...)
		if link.IsOwn() && len(p.apply.Applied()) > written {
			_ = p.seen.Refresh(ctx) // or a commit would lose a race, and then see it
		}
	}
}

// requestTo is the part of a decision's needs that concerns one home.
func requestTo(link *homes.Link, needs decide.SharedLanes) share.Request {
	return share.Request{
		Starts: slices.DeleteFunc(slices.Clone(needs.Starts), func(a share.Attempt) bool { return !link.Shares(a.Pool) }),
		Wants:  slices.DeleteFunc(slices.Clone(needs.Wants), func(pool string) bool { return !link.Shares(pool) }),
	}
}

// takeLanes records the lanes of a decision's starts, before its commit. If it cannot, the decision is made again.
func (p *pass) takeLanes(ctx context.Context, views []share.View, needs decide.SharedLanes) error {
	for _, link := range p.homes {
		req := requestTo(link, needs)
		i := slices.IndexFunc(views, func(v share.View) bool { return v.Home == link.Home().String() })
		if link.IsOwn() || len(req.Starts) == 0 {
			continue
		}
		_, err := link.Sync(ctx, views[i], req)
		if errors.Is(err, homes.ErrMoved) {
			if err := p.seen.Refresh(ctx); err != nil {
				return err
			}
		}
		if err != nil {
			return errLedgerMoved
		}
	}
	return nil
}

// syncPools follows a commit: it frees the lanes of the attempts that are over, keeps the repository's place in
// the lines, and calls whoever is next. It reports whether another round is called for.
func (p *pass) syncPools(ctx context.Context, needs decide.SharedLanes) (again bool) {
	if !p.takesLanes {
		return false
	}
	if needs.PutOff { // the next round frees those lanes and takes them in one commit
		return true
	}
	needs.Starts = nil
	for _, link := range p.homes {
		outdated, err := p.syncHome(ctx, link, requestTo(link, needs))
		if err != nil {
			p.poolErr = err
			return false
		}
		again = again || outdated
	}
	return again
}

// syncHome reports whether it has found something that the decision did not know.
func (p *pass) syncHome(ctx context.Context, link *homes.Link, req share.Request) (outdated bool, _ error) {
	v, shared, err := link.View(ctx)
	if err != nil || !shared || v.Fault != nil {
		return false, err
	}
	written := len(p.apply.Applied())
	pools, err := link.Sync(ctx, v, req)
	switch {
	case errors.Is(err, homes.ErrMoved):
		return true, p.seen.Refresh(ctx)
	case err != nil:
		return len(req.Wants) > 0, nil //nolint:nilerr // it is the link's fault now, which the next round and the pass's outcome show
	}
	link.Call(ctx, pools)
	if link.IsOwn() && len(p.apply.Applied()) > written {
		err = p.seen.Refresh(ctx)
		p.ledger.Follow()
	}
	return slices.ContainsFunc(req.Wants, func(pool string) bool { return pools.Free(v.Own.Repo, pool) > 0 }), err
}

// poolFaults tells what has kept the pass from the shared pools: as an error if another try may mend it.
func (p *pass) poolFaults() (warnings []string, err error) {
	warnings, err = p.poolWarnings, p.poolErr
	for _, link := range p.homes {
		if fault := link.Fault(); forge.Passing(fault) {
			err = errors.Join(err, fault)
		} else if fault != nil {
			warnings = append(warnings, fault.Error())
		}
	}
	return warnings, err
}
