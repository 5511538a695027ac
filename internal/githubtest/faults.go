package githubtest

import (
	"bytes"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/time/rate"
)

// faults are the oddities that a test has switched on.
type faults struct {
	// slowDown is how many more requests meet the secondary rate limit.
	slowDown int
	// refusedWrites answer the next writes, one each.
	refusedWrites []Refusal
	failedPushes  []string
	dropsUsers    bool
	noRulesets    bool

	pace    map[string]*rate.Limiter // by login
	hurried int
}

// Refusal is the detail of a 422 that passes. Both are reported.
type Refusal struct{ code, message string }

// Spam is the answer to one who creates too much.
func Spam() Refusal { return Refusal{"abuse", "was submitted too quickly"} }

// UnknownNode is the answer of a part of GitHub that has not yet heard of an issue.
func UnknownNode() Refusal {
	return Refusal{"unprocessable", "Could not resolve to a node with the global id of 'I_kwDOA'."}
}

// The reasons for which GitHub fails a push in passing. Both are reported.
const (
	PushFailure     = "failure"
	WorkflowTimeout = "Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required."
)

// SlowDown has the next requests meet the secondary rate limit, for a second each.
func (s *Server) SlowDown(requests int) { s.locked(func() { s.faults.slowDown = requests }) }

// RefuseWrites answers the next writes with 422.
func (s *Server) RefuseWrites(with ...Refusal) { s.locked(func() { s.faults.refusedWrites = with }) }

// FailPushes rejects the next pushes, each for its reason.
func (s *Server) FailPushes(reasons ...string) { s.locked(func() { s.faults.failedPushes = reasons }) }

// DropUsersFromRulesets has rulesets saved without the users who may bypass them, and with no error. No Enterprise
// server's description knows such an actor; that one would drop it in silence is assumed.
func (s *Server) DropUsersFromRulesets() { s.locked(func() { s.faults.dropsUsers = true }) }

// WithholdRulesets answers as for a private repository on the free plan.
func (s *Server) WithholdRulesets() { s.locked(func() { s.faults.noRulesets = true }) }

// Hurried is how many writes were refused for coming too fast.
func (s *Server) Hurried() (writes int) {
	s.locked(func() { writes = s.faults.hurried })
	return writes
}

func (c *call) slowDown() reply {
	c.header.Set("Retry-After", "1")
	return refuse(http.StatusForbidden, "You have exceeded a secondary rate limit.")
}

// admitWrite refuses the writes that a test has asked it to, and, where rates are limited, those that come too fast.
func (s *Server) admitWrite(c *call) (reply, bool) {
	switch f := &s.faults; {
	case c.Method == http.MethodGet, c.repo == nil:
	case len(f.refusedWrites) > 0:
		refusal := f.refusedWrites[0]
		f.refusedWrites = f.refusedWrites[1:]
		return invalid(refusal.code, refusal.message), false
	case s.limits.Quota > 0 && !f.paceOf(c.who).Allow():
		f.hurried++
		return c.slowDown(), false
	}
	return reply{}, true
}

// paceOf wants a second between writes (docs: Best practices for using the REST API). The slack is assumed.
func (f *faults) paceOf(who *account) *rate.Limiter {
	if f.pace == nil {
		f.pace = map[string]*rate.Limiter{}
	}
	if f.pace[who.login] == nil {
		f.pace[who.login] = rate.NewLimiter(rate.Every(time.Second), 3)
	}
	return f.pace[who.login]
}

// failPush reports as git does: in side-band only to a client that asks for it.
func (s *Server) failPush(w http.ResponseWriter, request []byte) {
	line := func(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }
	reason := s.faults.failedPushes[0]
	s.faults.failedPushes = s.faults.failedPushes[1:]
	report := line("unpack ok\n") + line(fmt.Sprintf("ng %s %s\n", pushedRef.FindSubmatch(request)[1], reason)) + "0000"
	if bytes.Contains(request, []byte("side-band-64k")) {
		report = line("\x01"+report) + "0000"
		if reason == PushFailure {
			report = line("\x02fatal error in commit_refs\n") + report
		}
	}
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	_, _ = fmt.Fprint(w, report)
}
