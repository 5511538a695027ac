package checkout

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"landfall/internal/forge"
)

// Log streams the commits that `git log args...` selects, in git's order.
// Put --end-of-options before a revision that a user typed.
func (c Checkout) Log(ctx context.Context, args []string, each func(forge.Commit)) error {
	format := []string{"log", "-z", "--no-show-signature", "--no-notes", "--encoding=UTF-8", "--format=%H %at %ct %P%n%B"}
	cmd := c.Command(ctx, append(format, args...)...)
	cmd.Env = append(cmd.Env, "GIT_FLUSH=0") // into a pipe, git would write each commit by itself
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return Explain(cmd, err)
	}
	records := bufio.NewReaderSize(out, 256<<10)
	for err == nil {
		var record string
		record, err = records.ReadString(0)
		if commit, ok := parseCommit(strings.TrimSuffix(record, "\x00")); ok {
			each(commit)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, Explain(cmd, cmd.Wait()))
}

func parseCommit(record string) (forge.Commit, bool) {
	header, message, _ := strings.Cut(record, "\n")
	fields := strings.Split(strings.TrimRight(header, " "), " ")
	if len(fields) < 3 {
		return forge.Commit{SHA: fields[0], Message: message}, fields[0] != ""
	}
	return forge.Commit{SHA: fields[0], Authored: unix(fields[1]), Committed: unix(fields[2]), Parents: fields[3:], Message: message}, true
}

func unix(seconds string) time.Time {
	n, _ := strconv.ParseInt(seconds, 10, 64)
	return time.Unix(n, 0)
}
