package release

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/provenance"
	"landfall/internal/view"
	"landfall/tags/internal/store"
)

// Keeper follows one repository on a forge. What it remembers only saves requests. The zero value
// is ready, and safe for concurrent use.
type Keeper struct {
	mu       sync.Mutex
	memory   store.Memory
	versions versions
	audited  string
	findings []Finding
	start    beginning
	owes     bool
}

// maxFileVersions bounds the memory, since the version files are looked at in every new head.
const maxFileVersions = 50_000

// OnView completes the options for a repository on a forge.
func OnView(v *view.View, opts Options) Options {
	opts.Project = new(*cmp.Or(opts.Project, &Project{}))
	opts.view, opts.repos = v, provenance.NewRepos(v)
	opts.Keywords = v.Config.Converge.Keywords
	opts.Name = func() string { return v.Repo.Name().Name }
	opts.Forge = func(context.Context) (forge.Repo, error) { return v.Repo, nil }
	opts.Links = func(context.Context) forge.Links { return v.Repo.Links() }
	return opts
}

func (k *Keeper) open(v *view.View, apply *change.Applier) *Repository {
	if k.versions == nil || len(k.versions) > maxFileVersions {
		k.versions = versions{}
	}
	r := New(store.NewRemote(v, &k.memory), v.Config.Tags, OnView(v, Options{Apply: apply}))
	r.versions = k.versions
	return r
}

// Fingerprint sums up, with no request, all that the tag rules and the findings depend on.
func Fingerprint(v *view.View) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(v.Config.Tags) // a hash takes every write
	_, _ = fmt.Fprintln(sum, v.Head())
	for _, branch := range v.Watched() {
		_, _ = fmt.Fprintln(sum, branch, v.Refs.Branch(branch))
	}
	for _, tag := range v.Refs.Under("refs/tags/") {
		_, _ = fmt.Fprintln(sum, tag, v.Refs.Targets["refs/tags/"+tag])
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Findings audits the default branch. It writes nothing, and makes no request while the Fingerprint stays the same.
func (k *Keeper) Findings(ctx context.Context, v *view.View) ([]Finding, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if v.Head() == "" {
		return []Finding{}, nil
	}
	if now := Fingerprint(v); now != k.audited {
		report, err := k.open(v, nil).Audit(ctx, "")
		if err != nil {
			return []Finding{}, err
		}
		k.audited, k.findings = now, report.Findings
	}
	return slices.Clone(k.findings), nil
}

// Keep tags the bumps that have landed, if tags.auto is set, gives each new tag a release, if tags.release is,
// and tells issues of the releases that hold their fixes. All cover only versions newer than the adoption.
// The events only help to tell which those are. It returns what the operator should know, also beside an error.
func (k *Keeper) Keep(ctx context.Context, v *view.View, apply *change.Applier, events []forge.Event) (warnings []string, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if v.Head() == "" {
		return nil, nil
	}
	adoption, err := v.Adopt(ctx, apply, nil)
	if err != nil {
		return nil, err
	}
	if k.start.adoption != adoption.Commit {
		k.start = beginning{adoption: adoption.Commit, floor: adoption.Commit}
	}
	k.start.floor = before(k.start.floor, v.Refs.Default, events)
	run := &keepRun{Repository: k.open(v, apply), view: v, untagged: map[string][]string{}, unread: map[string]bool{}}
	err = run.run(ctx, adoption, k.start, events)
	k.owes = run.owes
	return run.warnings, err
}

// Owes reports whether the last Keep has left work that a further one must try again, although it gave no error.
func (k *Keeper) Owes() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.owes
}
