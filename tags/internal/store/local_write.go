package store

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"landfall/internal/checkout"
	"landfall/internal/lazy"
)

// networkTimeout ends a git command whose remote has stopped answering.
const networkTimeout = 5 * time.Minute

// overNetwork runs a command that talks to the remote.
func (l *Local) overNetwork(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	cmd := l.git.Command(ctx, args...)
	cmd.WaitDelay = time.Second
	if err := l.authorise(ctx, cmd); err != nil {
		return "", err
	}
	out, err := cmd.Output()
	err = checkout.Explain(cmd, err)
	if failed, ok := errors.AsType[*checkout.Error](err); ok {
		failed.Command = args[0]
	}
	return string(out), err
}

// authorise puts the token in the environment, for a helper that git asks only about the operator's address.
func (l *Local) authorise(ctx context.Context, cmd *exec.Cmd) error {
	if l.opts.Credentials == nil {
		return nil
	}
	url, token, err := l.opts.Credentials(ctx)
	if err != nil || token == "" {
		return err
	}
	// The empty value sets the other helpers aside, so that none of them stores the token.
	key := "credential." + url + ".helper="
	cmd.Args = slices.Insert(cmd.Args, 1, "-c", key, "-c", key+`!f() { echo username=landfall; echo "password=$LANDFALL_GIT_TOKEN"; }; f`)
	cmd.Env = append(cmd.Env, "LANDFALL_GIT_TOKEN="+token)
	return nil
}

// Write implements Store. The checkout's own ref changes last, so the loser of a race keeps no tag
// that the remote lacks.
func (l *Local) Write(ctx context.Context, w Write) error {
	ref := "refs/tags/" + w.Name
	object, err := l.makeTag(ctx, w)
	if err != nil {
		return err
	}
	refs, err := l.ownRefs(ctx, "--", ref)
	if err != nil {
		return err
	}
	own := refs[ref]
	if w.Old.Object != "" {
		if err := l.backUp(ctx, w); err != nil {
			return fmt.Errorf("save the old target of %s: %w", w.Name, err)
		}
	}
	if l.opts.Push && (!w.Old.Unpublished || object != "") {
		expected := w.Old.Object
		if w.Old.Unpublished {
			expected = ""
		}
		if err := l.push(ctx, ref, expected, object); err != nil {
			return err
		}
	}
	switch {
	case own.Object != "" && own.Object != w.Old.Object && l.opts.Push:
		return nil // the checkout has another tag of that name, which no backup holds
	case own.Object == "" && object == "":
		return nil
	case own.Object == "":
		_, err = l.git.Git(ctx, "update-ref", ref, object, "")
	case object == "":
		_, err = l.git.Git(ctx, "update-ref", "-d", ref, w.Old.Object)
	default:
		_, err = l.git.Git(ctx, "update-ref", ref, object, w.Old.Object)
	}
	return err
}

func (l *Local) makeTag(ctx context.Context, w Write) (string, error) {
	if w.Object != "" {
		return w.Object, l.fetch(ctx, w.Object, w.Source)
	}
	if w.Commit == "" {
		return "", nil
	}
	tagger, err := l.git.Git(ctx, "var", "GIT_COMMITTER_IDENT")
	if err != nil { // a CI job often has no identity
		tagger = defaultTagger(time.Now())
	}
	return l.gitWithInput(ctx, []string{strings.TrimSuffix(tagObject(w, tagger), "\n")}, "mktag")
}

// fetch gets an object that only the remote has, by a refspec that leads to it.
func (l *Local) fetch(ctx context.Context, object, refspec string) error {
	if _, err := l.git.Git(ctx, "cat-file", "-e", object); err == nil {
		return nil
	}
	s, _ := l.shape() // it was read without an error to list the tag
	_, err := l.overNetwork(ctx, "fetch", "--quiet", "--no-tags", "--refmap=", "--", s.remote, refspec)
	return err
}

func (l *Local) backUp(ctx context.Context, w Write) error {
	if err := l.fetch(ctx, w.Old.Object, "refs/tags/"+w.Name); err != nil {
		return err
	}
	if _, err := l.git.Git(ctx, "update-ref", w.Backup, w.Old.Object); err != nil || !l.opts.Push || w.Old.Unpublished {
		return err
	}
	return l.push(ctx, w.Backup, "", w.Old.Object)
}

// Put implements Store.
func (l *Local) Put(ctx context.Context, tag Tag) error {
	ref := "refs/tags/" + tag.Name
	if l.opts.Push && !tag.Unpublished {
		if err := l.push(ctx, ref, "", tag.Object); err != nil {
			return err
		}
	}
	own, err := l.ownRefs(ctx, "--", ref)
	if err == nil && own[ref].Object == "" {
		_, err = l.git.Git(ctx, "update-ref", ref, tag.Object, "")
	}
	return err
}

var declined = lazy.Compile(`(?i)\[remote rejected\].*\((.*(?:declined|protected|violation|denied|without .workflow).*)\)`)

// push is a compare-and-swap on one of the remote's refs, whatever the checkout's push settings are.
func (l *Local) push(ctx context.Context, ref, old, object string) error {
	s, err := l.shape()
	if err != nil {
		return err
	}
	out, err := l.overNetwork(ctx, "push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no",
		"--force-with-lease="+ref+":"+old, "--", s.remote, object+":"+ref)
	if m := declined().FindStringSubmatch(out); err != nil && m != nil {
		return refused(strings.TrimPrefix(ref, "refs/tags/"), errors.New(m[1]))
	}
	return err
}
