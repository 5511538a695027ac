package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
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

// feed runs a command with lines on its standard input.
func (l *Local) feed(ctx context.Context, lines []string, args ...string) (string, error) {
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
	out, err := l.feed(ctx, span.revisions(), "rev-list", "--first-parent", "--reverse", "--stdin", "--", ":(top,literal)"+path)
	if err != nil {
		return nil, err
	}
	edge, err := l.edge(ctx, span, "--first-parent")
	// The commit at the edge seems to add every file.
	return slices.DeleteFunc(strings.Fields(out), func(sha string) bool { return sha == edge }), err
}

// edge returns, with ErrShallow, a commit of the span whose parents a shallow checkout lacks.
func (l *Local) edge(ctx context.Context, span Span, args ...string) (string, error) {
	if s, err := l.shape(); err != nil || !s.shallow {
		return "", err
	}
	out, err := l.feed(ctx, span.revisions(), append([]string{"rev-list", "--max-parents=0", "--stdin"}, args...)...)
	if err != nil {
		return "", err
	}
	edge := ""
	err = l.objects(ctx, strings.Fields(out), func(i int, data []byte) {
		if header, _, _ := strings.Cut(string(data), "\n\n"); strings.Contains(header, "\nparent ") {
			edge = strings.Fields(out)[i]
		}
	})
	if err == nil && edge != "" {
		err = ErrShallow
	}
	return edge, err
}

// Log implements Store.
func (l *Local) Log(ctx context.Context, span Span) ([]forge.Commit, error) {
	var commits []forge.Commit
	err := l.git.Log(ctx, append(span.revisions(), "--"), func(c forge.Commit) { commits = append(commits, c) })
	if _, cut := l.edge(ctx, span); cut != nil {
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
	return fmt.Errorf("a tag of the remote is on a commit that this checkout lacks: run `git fetch --tags`\n%w", err)
}

// Reached implements Store.
func (l *Local) Reached(ctx context.Context, heads, commits []string) (map[string]bool, error) {
	reached := map[string]bool{}
	if len(commits) == 0 || len(heads) == 0 {
		return reached, nil
	}
	types, err := l.feed(ctx, commits, "cat-file", "--batch-check=%(objectname) %(objecttype)", "--buffer")
	if err != nil {
		return nil, err
	}
	var revisions []string
	for line := range strings.SplitSeq(types, "\n") {
		if sha, ok := strings.CutSuffix(line, " commit"); ok {
			reached[sha], revisions = true, append(revisions, sha)
		}
	}
	for _, head := range heads {
		revisions = append(revisions, "^"+head)
	}
	beyond, err := l.feed(ctx, revisions, "rev-list", "--stdin")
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
	out, err := l.feed(ctx, commits, "diff-tree", "--stdin", "-r", "-z", "--root", "--raw", "--no-renames", "--diff-merges=first-parent")
	// The fields are a commit, and then for each of its files a ":mode…" and a name.
	commit, named := "", false
	for field := range strings.SplitSeq(out, "\x00") {
		switch {
		case named:
			touched[commit], named = append(touched[commit], field), false
		case strings.HasPrefix(field, ":"):
			named = true
		default:
			commit = field
		}
	}
	return touched, err
}

// Files implements Store.
func (l *Local) Files(ctx context.Context, files []At, each func(At, []byte)) error {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Commit + ":" + strings.ReplaceAll(file.Path, "\n", "")
	}
	return l.objects(ctx, names, func(i int, data []byte) { each(files[i], data) })
}

// Messages implements Store.
func (l *Local) Messages(ctx context.Context, tags []Tag) (map[string]string, error) {
	tags = slices.DeleteFunc(slices.Clone(tags), func(t Tag) bool { return t.Object == t.Commit })
	names := make([]string, len(tags))
	for i, tag := range tags {
		names[i] = tag.Object
	}
	messages := map[string]string{}
	err := l.objects(ctx, names, func(i int, data []byte) { _, messages[tags[i].Name], _ = strings.Cut(string(data), "\n\n") })
	return messages, err
}

// objects streams the named objects that exist, trees aside, through one process.
func (l *Local) objects(ctx context.Context, names []string, each func(i int, data []byte)) error {
	if len(names) == 0 {
		return nil
	}
	cmd := l.git.Command(ctx, "cat-file", "--batch=%(objecttype) %(objectsize)", "--buffer")
	cmd.Stdin = strings.NewReader(strings.Join(names, "\n") + "\n")
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return checkout.Explain(cmd, err)
	}
	err = readBatch(bufio.NewReaderSize(out, 64<<10), names, each)
	if err != nil && !errors.Is(err, io.EOF) {
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()
		return err
	}
	return errors.Join(checkout.Explain(cmd, cmd.Wait()), err)
}

func readBatch(batch *bufio.Reader, names []string, each func(int, []byte)) error {
	var data []byte
	for i, name := range names {
		header, err := batch.ReadString('\n')
		if err != nil {
			return err
		}
		if strings.HasSuffix(header, " missing\n") {
			continue
		}
		kind, length, _ := strings.Cut(strings.TrimSpace(header), " ")
		size, err := strconv.Atoi(length)
		if err != nil {
			return fmt.Errorf("read %s: git said %q", name, header)
		}
		if size > MaxFile {
			return TooLarge(name)
		}
		data = slices.Grow(data[:0], size+1)[:size+1]
		if _, err := io.ReadFull(batch, data); err != nil {
			return err
		}
		if kind != "tree" {
			each(i, data[:size])
		}
	}
	return nil
}

// TooLarge refuses a file past MaxFile.
func TooLarge(name string) error {
	return fmt.Errorf("%s is %w: a version file or a surface may have %d MB; name a smaller file in the config", name, forge.ErrTooLarge, MaxFile>>20)
}
