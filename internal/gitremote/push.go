package gitremote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

var (
	// ErrStale means that the ref was not at Old: someone else moved it first.
	ErrStale = errors.New("the ref has moved")
	// ErrRefused means that the remote will not take this write, however often it is tried.
	ErrRefused = errors.New("the remote refuses the write")
)

// Update is a compare-and-swap on one ref. An empty Old creates the ref; an empty New deletes it.
type Update struct{ Ref, Old, New string }

// Push applies an update, sending pack with it; a nil pack serves for objects the remote has.
// Whatever goes wrong on the way, it returns nil if the ref then stands at New.
// Deletions may ride along, each on its own, and how they fare is not reported.
func (r *Remote) Push(ctx context.Context, u Update, pack []byte, along ...Update) error {
	// A compare-and-swap is safe to repeat: the second one finds the ref moved.
	_, reply, err := r.request(transport.Repeatable(ctx), http.MethodPost, "/git-receive-pack", "git-receive-pack", pushRequest(u, pack, along))
	switch {
	case err == nil:
		err = r.outcome(ctx, u, reply)
	case forge.StatusOf(err) != 0 && !forge.Passing(err):
		return fmt.Errorf("%w: %w", ErrRefused, forge.Wrap(err, "push %s", u.Ref))
	}
	return forge.Wrap(err, "push %s", u.Ref)
}

func pushRequest(u Update, pack []byte, along []Update) []byte {
	id := cmp.Or(u.Old, u.New)
	zero, format, capabilities := strings.Repeat("0", len(id)), FormatOf(id), "report-status"
	if format.sha256 {
		capabilities += " object-format=sha256"
	}
	var body bytes.Buffer
	lines := pktline.NewEncoder(&body)
	// Writes to a buffer cannot fail, and no ref name fills a line.
	_ = lines.Encodef("%s %s %s\x00%s", cmp.Or(u.Old, zero), cmp.Or(u.New, zero), u.Ref, capabilities)
	for _, more := range along {
		_ = lines.Encodef("%s %s %s", cmp.Or(more.Old, zero), cmp.Or(more.New, zero), more.Ref)
	}
	_ = lines.Flush()
	if pack == nil && u.New != "" {
		pack = format.Pack(nil)
	}
	return append(body.Bytes(), pack...)
}

// outcome reads the remote's report. Its words do not tell a lost race from a refusal, so the ref is reread.
func (r *Remote) outcome(ctx context.Context, u Update, reply []byte) error {
	report := packp.NewReportStatus()
	unreadable := report.Decode(bytes.NewReader(reply))
	if unreadable == nil && report.Error() == nil && len(report.CommandStatuses) > 0 {
		return nil
	}
	refs, err := r.Refs(ctx)
	if err != nil {
		return err
	}
	switch now := refs.Targets[u.Ref]; {
	case now == u.New:
		return nil
	case now != u.Old:
		return ErrStale
	case unreadable == nil && report.UnpackStatus == "ok" && len(report.CommandStatuses) > 0:
		said := report.CommandStatuses[0].Status
		if !strings.Contains(said, "failed to") && !strings.Contains(said, "lock") {
			return fmt.Errorf("%w: %s", ErrRefused, said)
		}
	}
	// The ref was locked by a racer, or the remote broke off.
	return fmt.Errorf("%w: %w", forge.ErrUnavailable, cmp.Or(unreadable, report.Error(), errors.New("no report")))
}
