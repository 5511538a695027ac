// Package observe reads what a pass needs to know from the forge, and owns every cache. It writes nothing.
package observe

import (
	"context"
	"maps"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/internal/view"
	"landfall/waves/internal/history"
	"landfall/waves/internal/store"
)

// Observer reads one repository for one pass or one command. It is not safe for concurrent use.
type Observer struct {
	Issues   *Issues
	Comments *Comments
	Pulls    *Pulls
	Runs     *Runs
	Statuses *Statuses
	Commits  *Commits
	Guard    *Guard
	Drafts   *Drafts
	Opinions *Opinions
	Memory   *Memory

	*source
	secrets []string
	// labels is nil until it has been read.
	labels []forge.Label
}

// source is what all of an Observer's readers start from.
type source struct {
	view    *view.View
	ledger  *store.Ledger
	parser  *references.Parser
	history *history.History
	now     func() time.Time
}

// New makes no request. The secrets are removed from whatever a worker says.
func New(v *view.View, ledger *store.Ledger, memory *Memory, now func() time.Time, secrets []string) *Observer {
	parser := v.Parser()
	src := &source{view: v, ledger: ledger, parser: parser, history: history.New(v.Repo, parser), now: now}
	o := &Observer{
		Issues:   &Issues{source: src, known: memory.issues, fresh: map[int]bool{}},
		Comments: &Comments{source: src, whole: map[int][]forge.Comment{}},
		Pulls:    &Pulls{source: src, memory: memory},
		Runs:     &Runs{source: src},
		Statuses: &Statuses{source: src, read: map[string][]forge.Status{}},
		Memory:   memory, source: src, secrets: secrets,
	}
	o.Commits = &Commits{source: src, pulls: o.Pulls, statuses: o.Statuses}
	o.Guard = &Guard{source: src, pulls: o.Pulls, statuses: o.Statuses, comments: o.Comments, memory: memory}
	o.Drafts = &Drafts{source: src, issues: o.Issues, trees: map[string]*tree{}}
	o.Opinions = newOpinions(src, secrets)
	return o
}

// Now is the pass's clock.
func (o *Observer) Now() time.Time { return o.now() }

// Refresh reads the refs again.
func (o *Observer) Refresh(ctx context.Context) error {
	before := o.view.Refs.Targets
	err := o.view.Refresh(ctx)
	if !maps.Equal(before, o.view.Refs.Targets) {
		o.Pulls.Expire()
	}
	return err
}

// LedgerMoved reports whether the refs show another head of the ledger than this pass has read.
func (o *Observer) LedgerMoved() bool {
	return o.view.Refs.Branch(config.LedgerBranch) != o.ledger.Head()
}
