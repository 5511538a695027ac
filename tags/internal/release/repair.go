package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/tags/internal/store"
)

// Repairs is the outcome of a repair. Neither list is nil.
type Repairs struct {
	// Done holds the changes, in order.
	Done []Plan `json:"repaired"`
	Left []Left `json:"left"`
}

// Left is a finding that a repair did not mend.
type Left struct {
	Finding
	// Reason says why, and what to do.
	Reason string `json:"reason"`
}

// refusal ends the work on one tag, and the rest goes on.
type refusal string

func (r refusal) Error() string { return string(r) }

// repair is one run of Repair.
type repair struct {
	*Repository
	Repairs
	survey *survey
	// named is set if a person has named each tag.
	force, named bool
	// groupSize counts the tags that force would change.
	groupSize map[findingGroup]int
	released  func() ([]string, error)
	backups   func() (map[string]string, error)
	made      map[string]bool
}

func (r *Repository) newRepair(ctx context.Context) *repair {
	return &repair{
		Repository: r, Repairs: Repairs{Done: []Plan{}, Left: []Left{}}, made: map[string]bool{}, groupSize: map[findingGroup]int{},
		released: sync.OnceValues(func() ([]string, error) { return r.store.Released(ctx) }),
		backups:  sync.OnceValues(func() (map[string]string, error) { return r.store.Backups(ctx) }),
	}
}

// Repair creates the missing tags and the twins of malformed ones. With force it also moves or deletes wrong
// ones, after a backup, unless they have a release or there is a doubt. The result is valid beside an error.
func (r *Repository) Repair(ctx context.Context, ns string, force bool) (Repairs, error) {
	return r.RepairOnly(ctx, ns, force, nil)
}

// RepairOnly is Repair for the named tags, or with none for all. To name a tag settles any doubt about it.
func (r *Repository) RepairOnly(ctx context.Context, ns string, force bool, only []string) (Repairs, error) {
	run := r.newRepair(ctx)
	run.force, run.named = force, len(only) > 0
	var err error
	if run.survey, err = r.survey(ctx, ns); err != nil {
		return run.Repairs, err
	}
	r.warnLearned(run.survey)
	faults := run.survey.faults()
	if run.named {
		if faults, err = run.pick(faults, only); err != nil {
			return run.Repairs, err
		}
	}
	for _, f := range faults {
		if f.force.Action != "" {
			run.groupSize[findingGroup{f.Namespace, f.Kind}]++
		}
	}
	// All that can be added comes first, so that a run that dies has taken nothing away.
	for _, step := range []func(context.Context, *fault) error{run.add, run.remove} {
		for i := range faults {
			err := step(ctx, &faults[i])
			if _, refused := errors.AsType[refusal](err); err != nil && !refused && !errors.Is(err, forge.ErrForbidden) {
				return run.Repairs, err
			}
			if err != nil && !faults[i].settled {
				run.Left = append(run.Left, Left{Finding: faults[i].Finding, Reason: err.Error()})
			}
			if err != nil {
				faults[i].Kind = ""
			}
		}
	}
	return run.Repairs, nil
}

// pick keeps the faults of the named tags. A name that is neither a tag nor a missing one is an error.
func (r *repair) pick(faults []fault, only []string) ([]fault, error) {
	names := make([]string, len(only))
	for i, typed := range only {
		name := tagName(typed)
		names[i] = name
		switch _, exists := r.survey.refs[name]; {
		case slices.ContainsFunc(faults, func(f fault) bool { return name != "" && (f.Tag == name || f.create.Tag == name) }):
		case exists:
			r.warn("the audit finds nothing wrong with %s, so it stays", name)
		default:
			return nil, usagef("there is no tag %.80q, and none of that name is missing: give a tag that `landfall tag audit` lists", name)
		}
	}
	return slices.DeleteFunc(faults, func(f fault) bool {
		return !slices.Contains(names, f.Tag) && !slices.Contains(names, f.create.Tag)
	}), nil
}

func (r *repair) add(ctx context.Context, f *fault) error {
	plan := f.create
	// Gitea keeps one record for all letter cases of a name, and a deletion would take the twin's with it.
	done := len(r.Done)
	removed := r.force && f.Kind == Malformed && strings.EqualFold(plan.Tag, f.Tag) && r.remove(ctx, f) == nil
	if plan.Tag != "" && !r.made[plan.Tag] {
		if err := r.create(ctx, plan, r.survey.refs[plan.Tag], f.footer); err == nil {
			r.Done = append(r.Done, plan)
		} else if err := r.checkRace(ctx, plan, store.Tag{}, err); err != nil {
			if removed && r.putBack(ctx, r.survey.refs[f.Tag]) == nil {
				r.Done = r.Done[:done]
			}
			return err
		}
		r.made[plan.Tag] = true
	}
	if removed {
		f.Kind = Missing
	}
	f.settled = f.settled || plan.Tag != ""
	return nil
}

// putBack undoes a deletion that would leave a version with no tag.
func (r *repair) putBack(ctx context.Context, old store.Tag) error {
	return r.opts.Apply.Apply(ctx, change.Change{
		Action: "restore tag", Subject: old.Name, Reason: "its twin could not be made",
		Do: func(ctx context.Context) error { return r.store.Put(ctx, old) },
	})
}

// checkRace rereads a tag after a failed write. It returns nil if another run has done the same.
func (r *Repository) checkRace(ctx context.Context, plan Plan, old store.Tag, failure error) error {
	if errors.Is(failure, forge.ErrForbidden) || r.store.Reread(ctx) != nil {
		return failure
	}
	tags, err := r.store.Tags(ctx)
	switch now := tags[plan.Tag]; {
	case err != nil:
		return failure
	case now.Object == old.Object, now.Unpublished:
		if forge.Passing(failure) || errors.Is(failure, forge.ErrUnauthorized) {
			return failure
		}
		return refusal(failure.Error()) // the repository answers, so the fault is this tag's
	case plan.Action == Delete && now.Object == "", plan.Action != Delete && now.Commit == plan.SHA:
		return nil
	}
	return refusal("someone else changed " + plan.Tag + " meanwhile: run the audit again")
}

func (r *repair) remove(ctx context.Context, f *fault) error {
	plan, old := f.force, r.survey.refs[f.Tag]
	switch {
	case f.Kind == "", f.Kind == Missing:
		return nil
	case f.Kind == Unreadable:
		return refusal("only a person can mend the file or the config")
	case plan.Action == "":
		return refusal("it may be a true release of another branch: " +
			"add that branch to converge.branches, skip it with since, or delete the tag yourself")
	}
	doubt, err := r.doubt(ctx, f)
	if err != nil {
		return err
	}
	if r.force {
		if err := r.checkNoRelease(old.Name); err != nil {
			return err
		}
	}
	switch {
	case doubt != "":
		return refusal(fmt.Sprintf("%s, so --force leaves it; to %s it all the same, give --force --tag %s", doubt, plan.Action, old.Name))
	case !r.force:
		return refusal(fmt.Sprintf("run again with --force to %s it, which saves its old target under %s", plan.Action, store.BackupPrefix))
	}
	plan.Reason = f.Message
	if plan.Backup, err = r.backupFor(old); err != nil {
		return err
	}
	write := store.Write{Name: old.Name, Old: old, Backup: plan.Backup}
	if plan.Action == Move {
		write.Commit, write.Message = plan.SHA, annotation(old.Name)
	}
	err = r.opts.Apply.Apply(ctx, change.Change{
		Action: string(plan.Action) + " tag", Subject: old.Name, Reason: plan.Reason,
		Do: func(ctx context.Context) error { return r.store.Write(ctx, write) },
	})
	if err != nil {
		return r.checkRace(ctx, plan, old, err)
	}
	r.Done = append(r.Done, plan)
	return nil
}

// backupFor names the ref that is to hold a tag's target. No backup is ever replaced.
func (r *repair) backupFor(old store.Tag) (string, error) {
	backups, err := r.backups()
	ref := store.BackupPrefix + old.Name
	if saved := backups[ref]; saved != "" && saved != old.Object {
		ref += "-" + old.Object[:12]
	}
	return ref, err
}

// checkNoRelease ignores letter case, as Gitea does: deleting V1.2.3 there turns the release of v1.2.3 into a draft.
func (r *repair) checkNoRelease(tag string) error {
	released, err := r.released()
	if err != nil {
		return refusal("the forge could not be asked whether it has a release (" + err.Error() + "): check LANDFALL_URL and LANDFALL_TOKEN")
	}
	if i := slices.IndexFunc(released, func(name string) bool { return strings.EqualFold(name, tag) }); i >= 0 {
		return refusal(released[i] + " has a release, so it is never touched: delete the release first, or skip it with since")
	}
	return nil
}
