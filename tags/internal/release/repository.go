// Package release makes a repository's tags converge on its version history.
package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/provenance"
	"landfall/internal/view"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
)

// Options is what a checkout and a forge have in common.
type Options struct {
	// Branch is the branch or commit whose history counts. The default is HEAD, or on a forge its default branch.
	Branch string
	// Apply makes the writes. It may be nil for a Repository that only reads.
	Apply *change.Applier
	// Project may be nil. It is a pointer so that Options can be compared.
	*Project
}

// Project is what is known of a repository beside its history.
type Project struct {
	// Keywords close and reopen issues, beside the usual ones.
	Keywords config.Keywords
	// Name, if set, gives the repository's name, which may stand before the versions in its tags.
	Name func() string
	// Now dates a calendar version and a changelog's section. The default is time.Now.
	Now func() time.Time
	// Forge, if set, tells notes the titles and texts of pull requests and waves. It may return nil.
	Forge func(context.Context) (forge.Repo, error)
	// Links, if set, lets notes link to the forge. It may return the zero value.
	Links func(context.Context) forge.Links

	// view and repos are set for a repository that is read on its forge.
	view  *view.View
	repos *provenance.Repos
}

// Repository is a checkout, or a repository on a forge. It serves one command, in one goroutine.
type Repository struct {
	store    store.Store
	spaces   namespace.Set
	opts     Options
	versions versions
	warnings []string
	// product is the namespace that takes main's place, or "".
	product string
	// former lists the names that the product has had before.
	former []string
	// candidates are namespaces that might take its place, though nothing shows that they do.
	candidates []string
}

// New reads nothing yet.
func New(s store.Store, cfg config.Tags, opts Options) *Repository {
	opts.Project = new(*cmp.Or(opts.Project, &Project{}))
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Repository{store: s, spaces: namespace.NewSet(cfg), opts: opts, versions: versions{}}
}

// Warnings lists what the commands so far have passed over or doubted, each once, as plain text.
func (r *Repository) Warnings() []string { return r.warnings }

func (r *Repository) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.warnings, text) {
		r.warnings = append(r.warnings, text)
	}
}

// ErrUsage marks an error in what was asked, not in the repository.
var ErrUsage = errors.New("wrong call")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func (r *Repository) head(ctx context.Context) (string, error) {
	c, err := r.store.Resolve(ctx, r.opts.Branch)
	return c.SHA, err
}
