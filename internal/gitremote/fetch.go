package gitremote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

const uploadPack = "git-upload-pack"

// Want names the objects to fetch.
type Want struct {
	// IDs are commits, trees or blobs. A commit brings its ancestors, but not its tree.
	IDs []string
	// Depth, if set, is how many commits of each line to fetch.
	Depth int
	// Have, if set, is a commit whose history is left out.
	Have string
}

// Fetch returns objects by id, in one request of git's protocol version 2, which needs no ref list
// first and serves any object. Where the remote has filters switched off, it takes a second
// request and also returns all that the objects hold.
func (r *Remote) Fetch(ctx context.Context, want Want) (map[string]Object, error) {
	if len(want.IDs) == 0 {
		return map[string]Object{}, nil
	}
	objects, err := r.fetch(ctx, want, true)
	if errors.Is(err, errNoPack) {
		objects, err = r.fetch(ctx, want, false)
	}
	return objects, forge.Wrap(err, "fetch from %s", r.url)
}

var errNoPack = errors.New("the remote sent no pack")

func (r *Remote) fetch(ctx context.Context, want Want, filter bool) (map[string]Object, error) {
	_, reply, err := r.request(transport.Repeatable(ctx), http.MethodPost, "/"+uploadPack, uploadPack, fetchRequest(want, filter))
	if err != nil {
		return nil, err
	}
	pack, err := packOf(reply)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", forge.ErrUnavailable, err)
	}
	objects, err := FormatOf(want.IDs[0]).unpack(pack)
	if err != nil {
		return nil, fmt.Errorf("read the pack: %w", err)
	}
	for _, id := range want.IDs {
		if _, sent := objects[id]; !sent && want.Have == "" {
			return nil, fmt.Errorf("%w: %w with %s", forge.ErrUnavailable, errNoPack, id)
		}
	}
	return objects, nil
}

func fetchRequest(want Want, filter bool) []byte {
	var body []byte
	line := func(text string) { body = fmt.Appendf(body, "%04x%s\n", len(text)+5, text) }
	line("command=fetch")
	if FormatOf(want.IDs[0]).sha256 {
		line("object-format=sha256")
	}
	body = append(body, "0001"...)
	line("ofs-delta")
	line("no-progress")
	if filter {
		line("filter tree:0") // the only depth that GitHub allows
	}
	if want.Depth > 0 {
		line("deepen " + strconv.Itoa(want.Depth))
	}
	for _, id := range want.IDs {
		line("want " + id)
	}
	if want.Have != "" {
		line("have " + want.Have)
	}
	line("done")
	return append(body, "0000"...)
}

// packOf takes the pack out of a reply. go-git's line scanner rejects version 2's delimiter.
func packOf(reply []byte) ([]byte, error) {
	var pack []byte
	for inPack := false; len(reply) >= 4; {
		size, err := strconv.ParseUint(string(reply[:4]), 16, 16)
		if err != nil || int(size) > len(reply) {
			break
		}
		line := reply[4:max(4, size)]
		reply = reply[max(4, size):]
		switch {
		case size == 0 && inPack:
			return pack, nil
		case len(line) == 0:
		case inPack && line[0] == 1:
			pack = append(pack, line[1:]...)
		case inPack && line[0] == 3, bytes.HasPrefix(line, []byte("ERR ")):
			return nil, fmt.Errorf("%w: %.200q", errNoPack, bytes.Trim(line, "\x03\n"))
		case string(bytes.TrimSpace(line)) == "packfile":
			inPack = true
		}
	}
	return nil, errNoPack
}
