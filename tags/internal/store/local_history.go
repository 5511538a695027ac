package store

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"landfall/internal/checkout"
	"landfall/internal/forge"
)

func (s Span) revisions() []string {
	if s.Not == "" {
		return []string{s.Head}
	}
	return []string{s.Head, "^" + s.Not}
}

// gitWithInput runs a command with lines on its standard input.
func (l *Local) gitWithInput(ctx context.Context, lines []string, args ...string) (string, error) {
	cmd := l.git.Command(ctx, args...)
	cmd.Env = append(cmd.Env, "GIT_FLUSH=0")
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	out, err := cmd.Output()
	return strings.TrimSuffix(string(out), "\n"), checkout.Explain(cmd, err)
}

// Before implements Store.
func (l *Local) Before(ctx context.Context, head string, t time.Time) (string, error) {
	return l.git.Git(ctx, "rev-list", "-1", "--first-parent", fmt.Sprint("--min-age=", t.Unix()-1), head, "--")
}

// Edits implements Store.
func (l *Local) Edits(ctx context.Context, span Span, path string) ([]string, error) {
	out, err := l.gitWithInput(ctx, span.revisions(), "rev-list", "--first-parent", "--reverse", "--stdin", "--", ":(top,literal)"+path)
	if err != nil {
		return nil, err
	}
	shallowEdge, err := l.shallowEdge(ctx, span, "--first-parent")
	// The commit at the edge seems to add every file.
	return slices.DeleteFunc(strings.Fields(out), func(sha string) bool { return sha == shallowEdge }), err
}

// shallowEdge returns, with ErrShallow, a commit of the span whose parents a shallow checkout lacks.
func (l *Local) shallowEdge(ctx context.Context, span Span, args ...string) (string, error) {
	if s, err := l.shape(); err != nil || !s.shallow {
		return "", err
	}
	out, err := l.gitWithInput(ctx, span.revisions(), append([]string{"rev-list", "--max-parents=0", "--stdin"}, args...)...)
	if err != nil {
		return "", err
	}
	shallowEdge := ""
	err = l.objects(ctx, strings.Fields(out), func(i int, data []byte) {
		if header, _, _ := strings.Cut(string(data), "\n\n"); strings.Contains(header, "\nparent ") {
			shallowEdge = strings.Fields(out)[i]
		}
	})
	if err == nil && shallowEdge != "" {
		err = ErrShallow
	}
	return shallowEdge, err
}

// Log implements Store.
func (l *Local) Log(ctx context.Context, span Span) ([]forge.Commit, error) {
	var commits []forge.Commit
	err := l.git.Log(ctx, append(span.revisions(), "--"), func(c forge.Commit) { commits = append(commits, c) })
	if _, cut := l.shallowEdge(ctx, span); cut != nil {
		return nil, l.lacking(cut)
	}
	return forge.ParentsFirst(commits), l.lacking(err)
}

// lacking explains a commit that only the remote's tag has told of.
func (l *Local) lacking(err error) error {
	if err == nil || !strings.Contains(err.Error(), "bad object") {
		return err
	}
	if s, _ := l.shape(); s.shallow {
		return ErrShallow
	}
	return fmt.Errorf("%w\n%w", ErrLacking, err)
}

// Reached implements Store.
func (l *Local) Reached(ctx context.Context, heads, commits []string) (map[string]bool, error) {
	reached := map[string]bool{}
	if len(commits) == 0 || len(heads) == 0 {
		return reached, nil
	}
	types, err := l.gitWithInput(ctx, commits, "cat-file", "--batch-check=%(objectname) %(objecttype)", "--buffer")
	if err != nil {
		return nil, err
	}
	var revisions []string
	for line := range strings.SplitSeq(types, "\n") {
		if sha, ok := strings.CutSuffix(line, " commit"); ok {
			reached[sha] = true
			revisions = append(revisions, sha)
		}
	}
	for _, head := range heads {
		revisions = append(revisions, "^"+head)
	}
	beyond, err := l.gitWithInput(ctx, revisions, "rev-list", "--stdin")
	for sha := range strings.FieldsSeq(beyond) {
		delete(reached, sha)
	}
	if s, _ := l.shape(); err == nil && s.shallow && slices.ContainsFunc(commits, func(sha string) bool { return !reached[sha] }) {
		err = ErrShallow
	}
	return reached, err
}

// Touched implements Store.
func (l *Local) Touched(ctx context.Context, commits []string) (map[string][]string, error) {
	touched := map[string][]string{}
	if len(commits) == 0 {
		return touched, nil
	}
	out, err := l.gitWithInput(ctx, commits,
		"diff-tree", "--stdin", "-r", "-z", "--root", "--raw", "--no-renames", "--diff-merges=first-parent")
	// The fields are a commit, and then for each of its files a ":mode…" and a name.
	commit, named := "", false
	for field := range strings.SplitSeq(out, "\x00") {
		switch {
		case named:
			touched[commit] = append(touched[commit], field)
			named = false
		case strings.HasPrefix(field, ":"):
			named = true
		default:
			commit = field
		}
	}
	return touched, err
}

// List implements Store.
func (l *Local) List(ctx context.Context, folder At) ([]string, error) {
	out, err := l.git.Git(ctx, "ls-tree", "--full-tree", "--name-only", "-z", folder.Commit, "--", folder.Path+"/")
	var names []string
	for name := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		names = append(names, path.Base(name))
	}
	return names, l.lacking(err)
}
