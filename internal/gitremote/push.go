package gitremote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

var (
	// ErrStale means that the ref was not at Old: someone else moved it first.
	ErrStale = errors.New("the ref has moved")
	// ErrRefused is the remote's own word that it will not take this write, however often it is tried.
	ErrRefused = errors.New("the remote refuses the write")
)

// Update is a compare-and-swap on one ref. An empty Old creates the ref; an empty New deletes it.
type Update struct{ Ref, Old, New string }

// Push applies an update, sending pack with it; a nil pack serves for objects the remote has.
// Whatever goes wrong on the way, it returns nil if the ref then stands at New.
// Deletions may ride along, each on its own, and how they fare is not reported.
func (r *Remote) Push(ctx context.Context, u Update, pack []byte, along ...Update) error {
	reply, err := r.send(ctx, pushRequest(u, pack, along))
	switch {
	case err == nil:
		err = r.outcome(ctx, u, readReport(reply))
	case denies(err):
		err = r.confirmDenial(ctx, err)
	}
	return forge.Wrap(err, "push %s", u.Ref)
}

// pushGrace is how long a push that is under way may outlast its context.
const pushGrace = 3 * time.Second

// send avoids hanging up on a push. Gitea then kills its git, which can leave the ref locked until an administrator steps in.
func (r *Remote) send(ctx context.Context, push []byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	lasting, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(pushGrace, hangUp) })()
	// A compare-and-swap is safe to repeat: the second one finds the ref moved.
	_, reply, err := r.request(transport.Repeatable(lasting), http.MethodPost, "/"+receivePack, receivePack, push)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return reply, err
}

func pushRequest(u Update, pack []byte, along []Update) []byte {
	id := cmp.Or(u.Old, u.New)
	zero, format, capabilities := strings.Repeat("0", len(id)), FormatOf(id), "report-status side-band-64k quiet"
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

// outcome rereads the ref after a failure, since the report's words do not tell a lost race from a refusal.
func (r *Remote) outcome(ctx context.Context, u Update, said report) error {
	if said.status == "ok" {
		return nil
	}
	refs, err := r.Refs(ctx)
	switch now := refs.Targets[u.Ref]; {
	case err != nil:
		return err
	case now == u.New:
		return nil
	case now != u.Old:
		return ErrStale
	}
	return said.failure()
}
