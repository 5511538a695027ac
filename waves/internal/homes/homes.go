// Package homes reads and writes the shared pools on the ledgers of extended repositories. Package share decides.
package homes

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/view"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/share"
	"landfall/waves/internal/store"
)

// Homes is what a process remembers of them, for all the repositories that it serves. It only saves requests,
// and is safe for concurrent use.
type Homes struct {
	objects *ledger.Cache
	now     func() time.Time

	mu    sync.Mutex
	known map[string]*home
}

// New makes no request.
func New(objects *ledger.Cache, now func() time.Time) *Homes {
	return &Homes{objects: objects, now: now, known: map[string]*home{}}
}

// home is what is remembered of one.
type home struct {
	// writing keeps a process from racing with itself.
	writing sync.Mutex
	files   store.Cache

	// reading guards the newest refs that are known, the last that a view brought, and what was last read.
	reading       sync.Mutex
	newest, given gitremote.Refs
	last          contents

	audits audits
	calls  calls
}

// contents is a home's ledger at one commit.
type contents struct {
	head   string
	shared *share.State
	waves  store.Snapshot
}

// Links joins a repository, for one call, to the homes of its pools: the one that it extends, and itself for its other
// pools, which others may share. own is its ledger. It makes no request.
func (h *Homes) Links(v *view.View, own *store.Ledger, apply *change.Applier) []*Link {
	var links []*Link
	settings := v.Config.Waves
	if v.Base != nil {
		link := &Link{Homes: h, member: v, own: own, apply: apply, at: v.OpenBase(), settings: v.Base.Config.Waves}
		if slices.ContainsFunc(settings.Routes, func(r config.Route) bool { return link.Shares(r.Pool) }) {
			links = append(links, link)
		}
		settings.Pools = maps.Clone(settings.Pools)
		maps.DeleteFunc(settings.Pools, func(name string, _ config.Pool) bool { return link.Shares(name) })
	}
	if len(settings.Pools) > 0 {
		at := &view.View{Repo: v.Repo, Git: v.Git}
		links = append(links, &Link{Homes: h, member: v, own: own, apply: apply, at: at, settings: settings, isOwn: true})
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, link := range links {
		key := link.at.Repo.Name().Key()
		if h.known[key] == nil {
			h.known[key] = &home{}
		}
		link.home = h.known[key]
	}
	return links
}

// Of is the repository on whose ledger a pool of a view's would be shared.
func Of(v *view.View, pool string) forge.RepoName {
	if v.Base != nil {
		if _, shared := v.Base.Config.Waves.Pools[pool]; shared {
			return v.Base.Name
		}
	}
	return v.Repo.Name()
}

func headOf(refs gitremote.Refs) string { return refs.Branch(config.LedgerBranch) }

// current reads the home's ledger. Many repositories' views bring the same refs, and cost no request until those move.
func (l *Link) current(ctx context.Context) (contents, error) {
	if l.isOwn { // at the very commit that the pass builds on
		shared, err := share.Load(ctx, l.own)
		return contents{head: l.own.Head(), shared: shared}, err
	}
	h := l.home
	h.reading.Lock()
	defer h.reading.Unlock()
	switch given := l.at.Refs; {
	case h.newest.Targets == nil:
		h.newest = given
	case headOf(given) == headOf(h.newest), given.At.Before(h.newest.At):
	case headOf(given) == headOf(h.given) && given.At.Equal(h.given.At):
	default: // only the forge knows which is newer
		refs, err := l.at.Git.Refs(ctx)
		if err != nil {
			return contents{}, err
		}
		h.newest, h.given = refs, given
	}
	if h.last.shared == nil || h.last.head != headOf(h.newest) {
		read, err := l.read(ctx, l.open(h.newest))
		if err != nil {
			return contents{}, err
		}
		h.last = read
	}
	return h.last, nil
}

// refresh makes the next read one of the home's present head.
func (l *Link) refresh(ctx context.Context) (gitremote.Refs, error) {
	l.home.reading.Lock()
	defer l.home.reading.Unlock()
	refs, err := l.at.Git.Refs(ctx)
	if err == nil {
		l.home.newest, l.home.given = refs, l.at.Refs
	}
	return refs, err
}

// wrote notes the head that a transaction has ended on.
func (l *Link) wrote(refs gitremote.Refs, head string) {
	if head == headOf(refs) {
		return
	}
	refs.Targets = maps.Clone(refs.Targets)
	refs.Targets["refs/heads/"+config.LedgerBranch] = head
	l.home.reading.Lock()
	defer l.home.reading.Unlock()
	l.home.newest = refs
}

func (l *Link) open(refs gitremote.Refs) *ledger.Ledger {
	return ledger.Open(&view.View{Git: l.at.Git, Refs: refs}, l.apply, l.objects)
}

func (l *Link) read(ctx context.Context, from *ledger.Ledger) (contents, error) {
	err := from.Prefetch(ctx, share.Path, store.StatePath, governor.Path, ledger.Contracts)
	if err != nil {
		return contents{}, err
	}
	read := contents{head: from.Head()}
	read.shared, err = share.Load(ctx, from)
	if err != nil {
		return contents{}, err
	}
	read.waves, err = l.home.files.Snapshot(ctx, from)
	return read, err
}
