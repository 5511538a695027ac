package release

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// Release is a tag and the version that it stands for. Both are empty where there is none.
type Release struct {
	Namespace string `json:"namespace"`
	Tag       string `json:"tag"`
	Version   string `json:"version"`
}

func releaseOf(n namespace.Name) Release {
	return Release{Namespace: n.Namespace, Tag: n.Tag, Version: n.Version.Written}
}

// Latest finds the highest well-formed tag of a namespace, or of "any". "" is the default namespace.
// With Options.Branch, only the tags that it reaches count.
func (r *Repository) Latest(ctx context.Context, ns string, prerelease bool) (Release, error) {
	if r.opts.Branch == "" {
		return r.Highest(ctx, ns, prerelease)
	}
	latest, err := r.latestOnBranch(ctx, ns, prerelease)
	if errors.Is(err, store.ErrShallow) {
		r.warn("this checkout lacks the history that shows which tags the branch reaches, so this is the highest of all")
		return r.Highest(ctx, ns, prerelease)
	}
	return latest, err
}

func (r *Repository) latestOnBranch(ctx context.Context, ns string, prerelease bool) (Release, error) {
	tags, err := r.tags(ctx)
	if err != nil {
		return Release{}, err
	}
	if ns, err = r.choose(ns, tags.names); err != nil {
		return Release{}, err
	}
	head, err := r.head(ctx)
	if err != nil {
		return Release{}, err
	}
	r.warnUnread(tags.unread, fewTags)
	n, err := r.highestReached(ctx, head, tags.releases(ns, prerelease), tags)
	n.Namespace = cmp.Or(n.Namespace, ns)
	return releaseOf(n), err
}

// Highest is Latest for all tags, whatever the branch.
func (r *Repository) Highest(ctx context.Context, typed string, prerelease bool) (Release, error) {
	var sorted namespace.Sorted
	var latest namespace.Name
	var ns string
	var wrong error
	looked := -1
	pick := func(tags []string) bool {
		if len(tags) != looked {
			sorted = r.spaces.Sort(tags, nil)
			if typed == "" {
				r.learnProduct(sorted.Names)
			}
			ns, wrong = r.choose(typed, sorted.Names)
			latest = namespace.Latest(sorted.Names, ns, prerelease)
		}
		looked = len(tags)
		return latest.Tag != ""
	}
	tags, err := r.store.Names(ctx, pick)
	if err != nil {
		return Release{}, err
	}
	pick(tags)
	latest.Namespace = cmp.Or(latest.Namespace, ns)
	if wrong == nil {
		r.warnUnread(sorted.Unread, fewTags)
		r.warnPassedOver(typed, latest, sorted.Names)
	}
	return releaseOf(latest), wrong
}

// warnPassedOver names the tags that a person may have expected in place of a namespace's latest.
func (r *Repository) warnPassedOver(typed string, latest namespace.Name, names []namespace.Name) {
	var malformed []string
	for _, n := range names {
		if n.Malformed && n.Namespace == latest.Namespace && !n.Version.IsPrerelease() && n.Version.Compare(latest.Version) > 0 {
			malformed = append(malformed, n.Tag)
		}
	}
	if len(malformed) > 0 {
		slices.Sort(malformed)
		r.warn("these tags are higher, but malformed, and do not count: %s", abridge(malformed, fewTags))
	}
	if typed == "" && len(r.candidates) > 0 {
		r.warn("only the namespace %s was read; --namespace selects another: %s", latest.Namespace, abridge(r.candidates, fewTags))
	}
}

// highestReached picks from some tags, the lowest first. Most often the highest is the answer, so it is asked about alone.
func (r *Repository) highestReached(ctx context.Context, head string, names []namespace.Name, tags tagList) (namespace.Name, error) {
	for _, size := range []int{1, 3, len(names)} {
		batch := names[max(0, len(names)-size):]
		names = names[:len(names)-len(batch)]
		commits := make([]string, len(batch))
		for i, n := range batch {
			commits[i] = tags.commit(n)
		}
		reached, err := r.store.Reached(ctx, []string{head}, commits)
		if err != nil {
			return namespace.Name{}, err
		}
		for _, n := range slices.Backward(batch) {
			if reached[tags.commit(n)] {
				return n, nil
			}
		}
	}
	return namespace.Name{}, nil
}

// Commit returns the commit of a tag, annotated or not, or "" if there is no such tag.
func (r *Repository) Commit(ctx context.Context, tag string) (string, error) {
	tags, err := r.store.Tags(ctx)
	return tags[tag].Commit, err
}

// previous finds a namespace's highest release below a version, in a list that is sorted.
func previous(names []namespace.Name, ns string, v version.Version) namespace.Name {
	below, _ := slices.BinarySearchFunc(names, v, func(n namespace.Name, v version.Version) int { return n.Version.Compare(v) })
	return namespace.Latest(names[:below], ns, false)
}
