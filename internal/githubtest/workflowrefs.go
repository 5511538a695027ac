package githubtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

var (
	pushedObject = regexp.MustCompile(`[0-9a-f]{40} ([0-9a-f]{40}) (refs/[^\x00\s]+)`)
	// The words of the refusal are reported.
	workflowRefusal = "refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` without `workflows` permission"
)

// GuardWorkflows returns a further address of the server. There, a token with no workflows permission may not point
// a ref at a commit whose workflow files are those of no branch's head (reported). A tag that a push brings along is not looked into.
func (r *Repo) GuardWorkflows() string {
	s := r.Server
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body) // the server refuses what is cut short
		req.Body = io.NopCloser(bytes.NewReader(body))
		_, token, basic := req.BasicAuth()
		if !basic {
			token = strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
		}
		var ref struct{ SHA string }
		switch m := pushedObject.FindSubmatch(body); {
		case strings.HasSuffix(req.URL.Path, "/git/refs") && json.Unmarshal(body, &ref) == nil && r.needsWorkflows(token, ref.SHA):
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			w.Header().Set("X-GitHub-Request-Id", "1")
			w.Header().Set("X-Accepted-GitHub-Permissions", "contents=write; contents=write,workflows=write")
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, `{"message": "Resource not accessible by integration"}`)
		case strings.HasSuffix(req.URL.Path, "/git-receive-pack") && m != nil && r.needsWorkflows(token, string(m[1])):
			refusePush(w, string(m[2]), bytes.Contains(body, []byte("side-band")))
		default:
			s.serve(w, req)
		}
	}))
	s.t.Cleanup(front.Close)
	return front.URL
}

func (r *Repo) needsWorkflows(token, object string) (needs bool) {
	r.Server.locked(func() {
		workflows := func(rev string) string { return r.line("rev-parse", "--verify", "--quiet", rev+":.github/workflows") }
		who, theirs, refs := r.Server.identify(token), workflows(object), r.refs()
		if who == nil || theirs == "" || who.permissions["workflows"] == "write" || slices.Contains(who.scopes, "workflow") {
			return
		}
		needs = !slices.ContainsFunc(slices.Collect(maps.Keys(refs)), func(ref string) bool {
			return strings.HasPrefix(ref, "refs/heads/") && workflows(ref) == theirs
		})
	})
	return needs
}

func refusePush(w http.ResponseWriter, ref string, sideBand bool) {
	// Writes to a buffer cannot fail, and a client that has gone needs no answer.
	var report bytes.Buffer
	_ = pktline.NewEncoder(&report).EncodeString("unpack ok\n", fmt.Sprintf("ng %s %s\n", ref, workflowRefusal), pktline.FlushString)
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	if sideBand {
		_ = pktline.NewEncoder(w).EncodeString("\x01"+report.String(), pktline.FlushString)
	} else {
		_, _ = report.WriteTo(w)
	}
}
