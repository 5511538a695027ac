// Package tags makes release tags converge on the version history, namespace by namespace: in a
// local checkout, or on a forge with no clone.
package tags

import (
	"context"

	"landfall/internal/config"
	"landfall/internal/view"
	"landfall/tags/internal/release"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

type (
	// Repository has the commands: Latest, Next, Ensure, Audit, Repair, Restore, Surfaces, Bump, Notes and Publish.
	Repository = release.Repository
	// Keeper follows one repository for the bot and the status page. The zero value is ready.
	Keeper = release.Keeper

	// Options is what a checkout and a forge have in common.
	Options = release.Options
	// Project is what Options may know of a repository beside its history.
	Project = release.Project
	// CheckoutOptions says how a checkout is used.
	CheckoutOptions = store.LocalOptions
	// Wanted is a tag to ensure.
	Wanted = release.Wanted
	// SurfaceOptions selects what Surfaces does.
	SurfaceOptions = release.SurfaceOptions
	// BumpOptions selects what Bump does.
	BumpOptions = release.BumpOptions
	// Level is "major", "minor" or "patch".
	Level = version.Level

	// Release is a tag and its version.
	Release = release.Release
	// Plan is a decision about one tag.
	Plan = release.Plan
	// Report is the outcome of an audit.
	Report = release.Report
	// Finding is one thing that an audit finds wrong.
	Finding = release.Finding
	// Repairs is the outcome of a repair.
	Repairs = release.Repairs
	// Surfaces is the outcome of a look at the places that repeat the version.
	Surfaces = release.Surfaces
	// Drift is one such place that disagrees.
	Drift = release.Drift
	// Bumped is the outcome of Bump.
	Bumped = release.Bumped
	// Notes is what a release changes.
	Notes = release.Notes
	// Published is the outcome of Publish.
	Published = release.Published
)

// The actions of a Plan from Ensure.
const (
	Create   = release.Create
	None     = release.None
	Conflict = release.Conflict
)

// ErrUsage marks an error in what was asked, not in the repository.
var ErrUsage = release.ErrUsage

// InCheckout opens a local checkout. Nothing is published unless checkout.Push is set.
func InCheckout(ctx context.Context, checkout CheckoutOptions, cfg config.Tags, opts Options) *Repository {
	return release.New(store.NewLocal(ctx, checkout), cfg, opts)
}

// OnForge opens a repository on its forge, where every write is published.
func OnForge(v *view.View, opts Options) *Repository {
	return release.New(store.NewRemote(v, new(store.Memory)), v.Config.Tags, release.OnView(v, opts))
}

// Fingerprint changes whenever the findings, or the work of Keeper.Keep, may have. It makes no request.
func Fingerprint(v *view.View) string { return release.Fingerprint(v) }
