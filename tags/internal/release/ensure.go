package release

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// Action is what is done about a tag.
type Action string

// The actions. Ensure knows the first three.
const (
	Create   Action = "create"
	None     Action = "none"
	Conflict Action = "conflict"
	Move     Action = "move"
	Delete   Action = "delete"
	Restore  Action = "restore"
)

// Plan is a decision about one tag.
type Plan struct {
	Action Action `json:"action"`
	Tag    string `json:"tag"`
	// SHA is the commit that the tag is on, or is wanted on.
	SHA    string `json:"sha"`
	Reason string `json:"reason"`
	// Backup is the ref that holds the old target of a moved or deleted tag.
	Backup string `json:"backup,omitempty"`
	// Version is the tag's, with no prefix.
	Version string `json:"-"`
}

// Wanted is a tag to ensure.
type Wanted struct {
	// Version is 1.2.3, v1.2.3 or a whole name such as tui-v1.2.3.
	Version string
	// Namespace defaults to the one that Version names, else to the default one.
	Namespace string
	// Commit is exactly where the tag must be. The default is the commit that set the version, else the head.
	Commit string
}

// Ensure creates a tag unless it is there. A Conflict is a result, not an error, and changes nothing.
func (r *Repository) Ensure(ctx context.Context, w Wanted) (Plan, error) {
	var lost error
	for tries := 1; ; tries++ {
		plan, tags, err := r.decide(ctx, w)
		switch {
		case err != nil:
			return Plan{}, errors.Join(lost, err)
		case plan.Action != Create:
			return plan, nil
		case tries > 3, lost != nil && !forge.Passing(lost) && !strings.Contains(lost.Error(), "lock"):
			return Plan{}, lost
		}
		lost = r.create(ctx, plan, tags.refs[plan.Tag], "")
		if lost == nil {
			return plan, nil
		}
		// No refusal reliably tells a lost race from a fault, so the tags are read again.
		if err := r.store.Reread(ctx); err != nil {
			return Plan{}, errors.Join(lost, err)
		}
	}
}

// create makes a planned tag, or pushes the one that the checkout has.
func (r *Repository) create(ctx context.Context, plan Plan, own store.Tag, footer string) error {
	return r.opts.Apply.Apply(ctx, change.Change{
		Action: "create tag", Subject: plan.Tag, Reason: plan.Reason,
		Do: func(ctx context.Context) error {
			if own.Unpublished {
				return r.store.Put(ctx, store.Tag{Name: own.Name, Object: own.Object})
			}
			return r.store.Write(ctx, store.Write{Name: plan.Tag, Commit: plan.SHA, Message: annotation(plan.Tag) + footer})
		},
	})
}

func annotation(tag string) string { return "Release " + tag }

func (r *Repository) decide(ctx context.Context, w Wanted) (Plan, tagList, error) {
	tags, err := r.tags(ctx)
	if err != nil {
		return Plan{}, tags, err
	}
	name, err := r.named(w, tags)
	if err != nil {
		return Plan{}, tags, err
	}
	plan := Plan{Action: Create, Tag: name.Tag, Version: name.Version.Written}
	existing, exists := tags.refs[name.Tag]
	if w.Commit != "" {
		var c forge.Commit
		c, err = r.store.Resolve(ctx, w.Commit)
		plan.SHA, plan.Reason = c.SHA, "it is the given commit"
	} else {
		plan.SHA, plan.Reason, err = r.place(ctx, name, existing.Commit)
	}
	switch {
	case err != nil, !exists:
	case existing.Commit != plan.SHA:
		plan.Action = Conflict
		plan.Reason = fmt.Sprintf("%s is on %s, but is wanted on %s: %s", name.Tag, existing.Commit, plan.SHA, plan.Reason)
	case existing.Unpublished:
		plan.Reason = "it was in this checkout, but not on the remote"
	default:
		plan.Action, plan.Reason = None, "the tag is already there"
	}
	return plan, tags, err
}

// place finds where a version's tag belongs. That is where it stands, if the audit accepts it there.
func (r *Repository) place(ctx context.Context, name namespace.Name, stands string) (sha, reason string, err error) {
	head, err := r.head(ctx)
	if err != nil {
		return "", "", err
	}
	file, err := r.versionFile(ctx, name.Namespace, head)
	if err != nil {
		return "", "", err
	}
	if stands != "" {
		if accepted, err := r.accepts(ctx, name, file, head, stands); err != nil || accepted {
			return stands, "", err
		}
	}
	bumps, err := r.bumps(ctx, file, store.Span{Head: head})
	sha = bumpOf(bumps, name.Version)
	switch {
	case sha != "":
		return sha, fmt.Sprintf("that commit set %s to %s", file.Path, name.Version.Text), forge.Ignore(err, store.ErrShallow)
	case errors.Is(err, store.ErrShallow):
		return "", "", fmt.Errorf("find the commit that set %s, or give --bump-sha: %w", name.Version.Text, err)
	case file.Path != "":
		return head, fmt.Sprintf("that is the head, and no commit set %s to %s", file.Path, name.Version.Text), err
	}
	return head, "that is the head, and the namespace has no version file", err
}

// accepts is the audit's verdict on one well-formed tag. Most need only a look at the file under them.
func (r *Repository) accepts(ctx context.Context, name namespace.Name, file version.File, head, commit string) (bool, error) {
	if err := r.load(ctx, file, commit); err != nil {
		return false, err
	}
	says := r.versions.at(file, commit)
	if file.Path == "" || says.Same(name.Version) {
		reached, err := r.landed(ctx, head, []string{commit})
		if err != nil || reached[commit] {
			return reached[commit], err
		}
	}
	s, err := r.survey(ctx, name.Namespace)
	if errors.Is(err, store.ErrShallow) { // all that can be told is whether the file contradicts the tag
		reached, err := r.landed(ctx, head, []string{commit})
		return reached[commit] && (says.IsZero() || says.IsDevelopment()), forge.Ignore(err, store.ErrShallow)
	} else if err != nil {
		return false, err
	}
	f, wrong := s.judge(name)
	return !wrong || f.Kind == Missing, nil
}

// landed picks the commits that the head or a watched branch reaches.
func (r *Repository) landed(ctx context.Context, head string, commits []string) (map[string]bool, error) {
	watched, err := r.store.Watched(ctx)
	if err != nil {
		return nil, err
	}
	return r.store.Reached(ctx, append([]string{head}, watched...), commits)
}
