package release

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/markdown"
	"landfall/internal/references"
	"landfall/internal/voice"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
)

// seenPrefix holds a ref for each new tag that the bot has dealt with. The marks in the comments are
// what keeps a notice from being repeated; the ref saves looking, and shows that the tag once existed.
const seenPrefix = "refs/landfall/released/"

func (k *keep) seen(tag string) bool { return k.view.Refs.Targets[seenPrefix+tag] != "" }

func (k *keep) unannounced(tags tagList) []namespace.Name {
	known := append(k.all(tags.names), namespace.Main)
	return slices.DeleteFunc(slices.Clone(tags.names), func(n namespace.Name) bool {
		return n.Malformed || k.seen(n.Tag) || !slices.Contains(known, n.Namespace)
	})
}

// announce deals with each new tag on a fresh commit. One that fails holds up no other.
func (k *keep) announce(ctx context.Context, tags tagList) error {
	var failures []error
	for _, n := range k.unannounced(tags) {
		commit := tags.commit(n)
		if !k.fresh[commit] {
			continue
		}
		issues, err := k.released(ctx, n, tags)
		for _, number := range issues {
			err = errors.Join(err, k.tell(ctx, number, n))
		}
		if err == nil {
			err = k.opts.Apply.Apply(ctx, change.Change{
				Action: "record release", Subject: n.Tag, Reason: "its issues have been told",
				Do: func(ctx context.Context) error {
					return k.view.Git.Push(ctx, gitremote.Update{Ref: seenPrefix + n.Tag, New: commit}, nil)
				},
			})
			err = forge.Ignore(forge.Ignore(err, gitremote.ErrRefused), gitremote.ErrStale)
		}
		failures = append(failures, forge.Wrap(err, "announce %s", n.Tag))
	}
	return errors.Join(failures...)
}

// released lists the issues that a release closes, or none if its version is old.
func (k *keep) released(ctx context.Context, n namespace.Name, tags tagList) ([]int, error) {
	if n.Version.IsPrerelease() {
		return nil, nil
	}
	span := store.Span{Head: tags.commit(n), Not: tags.commit(previous(tags.names, n.Namespace, n.Version))}
	file, err := k.versionFile(ctx, n.Namespace, span.Head)
	if err != nil {
		return nil, err
	}
	bumps, err := k.bumps(ctx, file, span)
	if set := bumpOf(bumps, n.Version); err != nil || set != "" && !k.fresh[set] {
		return nil, err
	}
	// What an old version with no tag already held is not news.
	for _, b := range bumps {
		if !k.fresh[b.commit] && !b.version.IsPrerelease() && !b.version.IsDevelopment() {
			span.Not = b.commit
		}
	}
	commits, err := k.store.Log(ctx, span)
	if err != nil {
		return nil, err
	}
	return k.closedBy(ctx, n.Namespace, standing(commits))
}

var pullInSubject = regexp.MustCompile(`^Merge pull request #(\d+) |\(#(\d+)\)(?: from \S+ into \S+)?$`)

// closedBy lists the issues that a namespace's commits close, themselves or through their pull requests.
func (k *keep) closedBy(ctx context.Context, ns string, commits []forge.Commit) ([]int, error) {
	parser := references.NewParser(k.view.Repo.Links().Base, k.view.Repo.Name())
	commits, err := k.touching(ctx, ns, slices.DeleteFunc(commits, func(c forge.Commit) bool {
		refs := parser.Parse(c.Message)
		return len(refs.Closes)+len(refs.Reopens) == 0 && !pullInSubject.MatchString(c.Subject())
	}))
	if err != nil {
		return nil, err
	}
	closed := map[int]bool{}
	for _, c := range commits {
		refs := parser.Parse(c.Message)
		if m := pullInSubject.FindStringSubmatch(c.Subject()); m != nil {
			number, _ := strconv.Atoi(m[1] + m[2]) // a number out of range is not found
			pull, err := k.view.Repo.Issue(ctx, number)
			if forge.Ignore(err, forge.ErrNotFound) != nil {
				return nil, err
			}
			if pull.IsPull && !pull.Open {
				refs.Closes = slices.Concat(refs.Closes, parser.Parse(pull.Title+"\n\n"+pull.Body).Closes)
			}
		}
		for _, number := range refs.Closes {
			closed[number] = true
		}
		for _, number := range refs.Reopens {
			delete(closed, number)
		}
	}
	return slices.Sorted(maps.Keys(closed)), nil
}

// tell passes over an issue that was reopened. One that was never closed is told, since a tag's
// event can come before the closing.
func (k *keep) tell(ctx context.Context, number int, n namespace.Name) error {
	tag := n.Tag
	issue, err := k.view.Repo.Issue(ctx, number)
	if err != nil || issue.IsPull {
		return forge.Ignore(err, forge.ErrNotFound)
	}
	if issue.Open {
		timeline, err := k.view.Repo.Timeline(ctx, number)
		if err != nil || slices.ContainsFunc(timeline, func(e forge.TimelineEvent) bool { return e.Kind == forge.Reopened }) {
			return err
		}
	}
	text := fmt.Sprintf("Released in %s ([see the tag](%s)).", markdown.Code(tag), k.view.Repo.Links().Tag(tag))
	changes, err := k.view.Voice.Say(ctx, number, voice.Mark{Kind: "released", Key: n.Namespace + "@" + n.Version.Key()}, text, "its fix is in "+tag)
	if err == nil {
		err = k.opts.Apply.Apply(ctx, changes...)
	}
	if errors.Is(err, forge.ErrArchived) {
		k.warn("#%d was not told of %s: %v", number, tag, err)
		return nil
	}
	return err
}
