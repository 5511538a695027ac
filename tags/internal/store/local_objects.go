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

	"landfall/internal/checkout"
)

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
