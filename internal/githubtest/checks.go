package githubtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"landfall/internal/giteatest"
	"landfall/internal/githubtest/openapi"
)

// checks holds all that a server is asked and says against GitHub's description. It is off under -short.
type checks struct {
	on     bool
	faults map[string]bool
	// unserved holds the routes that have not yet given a checked answer of success.
	unserved map[string]bool
}

// startChecking has the test fail, when it ends, if anything departed from the description.
func (s *Server) startChecking() {
	s.checks = checks{on: !testing.Short(), faults: map[string]bool{}, unserved: map[string]bool{}}
	if !s.checks.on {
		return
	}
	err := openapi.Load()
	if err != nil {
		s.t.Fatalf("%v\n`go test -short ./...` does without GitHub's API description.", err)
	}
	s.t.Cleanup(func() {
		faults := s.takeFaults()
		if len(faults) > 0 {
			s.t.Fatalf("against GitHub's API description:\n%s", strings.Join(faults, "\n"))
		}
	})
}

func (s *Server) takeFaults() (faults []string) {
	s.locked(func() {
		faults = slices.Sorted(maps.Keys(s.checks.faults))
		clear(s.checks.faults)
	})
	return faults
}

func (c *checks) note(what string, err error) {
	if err != nil {
		c.faults[fmt.Sprintf("%s: %.1500s", what, err)] = true
	}
}

// serveChecked answers a request of the API. GraphQL has a description of another kind, which is not read.
func (s *Server) serveChecked(w http.ResponseWriter, r *http.Request, body []byte) {
	path, isREST := strings.CutPrefix(r.URL.EscapedPath(), "/api/v3/")
	if !s.checks.on || !isREST {
		s.mux.ServeHTTP(w, r)
		return
	}
	answer := httptest.NewRecorder()
	s.mux.ServeHTTP(answer, r)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
	// The first check may have to fetch and read a description, which takes longer than a client waits for the headers.
	_ = http.NewResponseController(w).Flush()
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.checks.exchange(r, "/"+path, string(body), answer)
}

func (c *checks) exchange(r *http.Request, path, body string, answer *httptest.ResponseRecorder) {
	if r.Pattern == "" {
		c.faults[r.Method+" "+path+": the stand-in has no such route"] = true
		return
	}
	op, err := openapi.Find(r.Method, path)
	if err != nil {
		c.note(r.Method+" "+path, err)
		return
	}
	// An empty object that is refused is how the adapter tries a permission.
	if strings.TrimSpace(body) != "{}" || answer.Code < http.StatusMultipleChoices {
		c.note("the request "+r.Pattern, op.CheckRequest(r))
	}
	err = op.CheckReply(answer.Code, r.Header.Get("Accept"), answer.Body.Bytes())
	c.note(fmt.Sprintf("the reply %d to %s", answer.Code, r.Pattern), err)
	if answer.Code < http.StatusMultipleChoices || answer.Code == http.StatusFound {
		delete(c.unserved, r.Pattern)
	}
}

// checkDelivery checks a payload whether or not a webhook wants it.
func (s *Server) checkDelivery(event string, payload object) {
	if s.checks.on {
		s.checks.note("the webhook "+event, openapi.CheckWebhook(event, giteatest.Must(json.Marshal(payload))(s.t)))
	}
}
