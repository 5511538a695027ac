package release

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"landfall/internal/change"
	"landfall/internal/forge"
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
}

// maxReadings bounds the memory, since the version files are looked at in every new head.
const maxReadings = 50_000

func (k *Keeper) open(v *view.View, apply *change.Applier) *Repository {
	if k.versions == nil || len(k.versions) > maxReadings {
		k.versions = versions{}
	}
	r := New(store.NewRemote(v, &k.memory), v.Config.Tags, Options{Apply: apply})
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

// keep is one run of Keep.
type keep struct {
	*Repository
	view *view.View
	// adopted is the newest commit that is older than the bot.
	adopted string
	// fresh holds the commits that have landed on a watched branch since then.
	fresh    map[string]bool
	warnings []string
}

// Keep tags the bumps that have landed, if tags.auto is set, and tells issues of the releases that
// hold their fixes. Both cover only versions newer than the adoption. The events only help to tell
// which those are. It returns what the operator should know, also beside an error.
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
	run := &keep{Repository: k.open(v, apply), view: v, adopted: before(adoption.Commit, v.Refs.Default, events)}
	tags, err := run.tags(ctx)
	if err != nil || !v.Config.Tags.Auto && len(run.unannounced(tags)) == 0 {
		return nil, err
	}
	if err := run.readFresh(ctx, adoption, events); err != nil || len(run.fresh) == 0 {
		return nil, err
	}
	if v.Config.Tags.Auto {
		// A notice names the first release that holds a fix, so none is sent while an earlier tag may be missing.
		if tags, err = run.tagBumps(ctx, tags); err != nil {
			return run.warnings, err
		}
	}
	err = run.announce(ctx, tags)
	return run.warnings, err
}

// before steps back over the pushes that brought the bot here, which count as newer than the adoption.
func before(adopted, branch string, events []forge.Event) string {
	for _, e := range slices.Backward(events) {
		if e.Kind == forge.EventPush && e.Ref == branch && e.SHA == adopted && !forge.IsZero(e.Before) {
			adopted = e.Before
		}
	}
	return adopted
}

// readFresh goes by ancestry on the default branch. Where the others stood at the adoption is not
// recorded, so there it goes by a commit's date, or by the push that brought it.
func (k *keep) readFresh(ctx context.Context, adoption view.Adoption, events []forge.Event) error {
	k.fresh = map[string]bool{}
	for _, branch := range k.view.Watched() {
		span := store.Span{Head: k.view.Refs.Branch(branch), Not: k.adopted}
		commits, err := k.store.Log(ctx, span)
		if errors.Is(err, forge.ErrNotFound) && k.adopted != adoption.Commit { // the event named a commit that is gone
			return k.withoutEvents(ctx, adoption)
		}
		if err != nil {
			return err
		}
		pushed := map[string]bool{}
		for _, e := range events {
			if e.Kind == forge.EventPush && e.Ref == branch && !forge.IsZero(e.Before) && e.Before != e.SHA {
				pushed[e.Before] = true
			}
		}
		for _, c := range commits {
			follows := slices.ContainsFunc(c.Parents, func(parent string) bool { return pushed[parent] || k.fresh[parent] })
			if branch == k.view.Refs.Default || c.Committed.After(adoption.At) || follows {
				k.fresh[c.SHA] = true
			}
		}
	}
	return nil
}

func (k *keep) withoutEvents(ctx context.Context, adoption view.Adoption) error {
	k.adopted = adoption.Commit
	return k.readFresh(ctx, adoption, nil)
}

func (k *keep) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(k.warnings, text) {
		k.warnings = append(k.warnings, text)
	}
}
