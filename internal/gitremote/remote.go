// Package gitremote talks to a repository's git remote over HTTP, in memory, with no git program.
// Its requests go through the forge's own client, so they are retried, counted and authorised alike.
package gitremote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"landfall/internal/forge"
)

// Remote is one repository's git remote.
type Remote struct {
	url  string
	http *http.Client
}

// New makes no request.
func New(url string, client *http.Client) *Remote { return &Remote{url: url, http: client} }

// Refs is every ref of a repository at one moment.
type Refs struct {
	// Default is the default branch, or "" in an empty repository.
	Default string
	// Targets maps a ref's full name to its object.
	Targets map[string]string
	// Peeled maps the full name of an annotated tag to its commit.
	Peeled map[string]string
	// At is the forge's clock when the refs were read, in whole seconds.
	At time.Time
}

// Branch returns a branch's head, or "".
func (r Refs) Branch(name string) string { return r.Targets["refs/heads/"+name] }

// Commit returns what a ref leads to once peeled, or "".
func (r Refs) Commit(ref string) string {
	if peeled, ok := r.Peeled[ref]; ok {
		return peeled
	}
	return r.Targets[ref]
}

// Under lists the names below a prefix such as "refs/tags/", sorted and without the prefix.
func (r Refs) Under(prefix string) []string {
	var names []string
	for ref := range r.Targets {
		if name, ok := strings.CutPrefix(ref, prefix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// ErrNotGit means that the address answered, but not as a git remote. It is passing, since a proxy's login page is one.
var ErrNotGit = fmt.Errorf("%w: the address does not answer as a git repository", forge.ErrUnavailable)

// Refs lists all refs in one request. It reads the list itself because go-git cannot read SHA-256 ids.
func (r *Remote) Refs(ctx context.Context) (Refs, error) {
	header, reply, err := r.request(ctx, http.MethodGet, "/info/refs?service=git-upload-pack", "", nil)
	if err != nil {
		return Refs{}, forge.Wrap(err, "list the refs of %s", r.url)
	}
	refs := Refs{Targets: map[string]string{}, Peeled: map[string]string{}}
	if refs.At, err = http.ParseTime(header.Get("Date")); err != nil {
		refs.At = time.Now().Truncate(time.Second)
	}
	lines := pktline.NewScanner(bytes.NewReader(reply))
	if !lines.Scan() || !bytes.HasPrefix(lines.Bytes(), []byte("# service=")) {
		return Refs{}, fmt.Errorf("list the refs of %s: %w", r.url, ErrNotGit)
	}
	for lines.Scan() {
		refs.add(strings.TrimSuffix(string(lines.Bytes()), "\n"))
	}
	if lines.Err() != nil || !bytes.HasSuffix(reply, pktline.FlushPkt) {
		return Refs{}, fmt.Errorf("list the refs of %s: the list is cut short: %w", r.url, forge.ErrUnavailable)
	}
	return refs, nil
}

func (r *Refs) add(line string) {
	line, capabilities, _ := strings.Cut(line, "\x00")
	for capability := range strings.FieldsSeq(capabilities) {
		if branch, ok := strings.CutPrefix(capability, "symref=HEAD:refs/heads/"); ok {
			r.Default = branch
		}
	}
	sha, name, _ := strings.Cut(line, " ")
	if !strings.HasPrefix(name, "refs/") {
		return
	}
	if tag, peeled := strings.CutSuffix(name, "^{}"); peeled {
		r.Peeled[tag] = sha
	} else {
		r.Targets[name] = sha
	}
}

// request makes one request of git's smart HTTP protocol. service is "" for a GET.
func (r *Remote) request(ctx context.Context, method, path, service string, body []byte) (http.Header, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, r.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	if service != "" {
		req.Header.Set("Content-Type", "application/x-"+service+"-request")
		req.Header.Set("Accept", "application/x-"+service+"-result")
	}
	if service == uploadPack {
		req.Header.Set("Git-Protocol", "version=2")
	}
	resp, err := r.http.Do(req)
	if err != nil {
		return nil, nil, asPassing(err)
	}
	reply, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK || strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		err = ErrNotGit
	}
	return resp.Header, reply, errors.Join(err, resp.Body.Close())
}
