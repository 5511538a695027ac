package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/lazy"
)

// failure is an error and the least time to wait before trying again.
type failure struct {
	forge.Error
	wait time.Duration
	// limited says that the wait holds for all requests.
	limited bool
}

var (
	errReplyTooLarge = fmt.Errorf("the reply is larger than %d MB", MaxReply>>20)
	requiredScope    = lazy.Compile(`required=\[([^\]]+)\]|scope\(s\): \[([^\]]+)\]`)
)

func networkFailure(err error, u *url.URL) failure {
	f := failure{Error: forge.Error{Kind: forge.ErrUnclear, Cause: err.Error(), Mend: "try again later"}}
	op, _ := errors.AsType[*net.OpError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case errors.Is(err, errReplyTooLarge):
		f.Kind, f.Mend = forge.ErrTooLarge, ""
	case badCertificate:
		f.Kind, f.Mend = forge.ErrInvalid, "install the forge's CA certificate, or name it in SSL_CERT_FILE"
	case notTLS:
		f.Kind, f.Mend = forge.ErrInvalid, u.Host+" does not speak TLS: start the URL with http://"
	case op != nil && op.Op == "dial":
		f.Kind, f.Mend = forge.ErrUnavailable, "check the URL (--url or LANDFALL_URL) and that the forge is up"
	case errors.Is(err, context.DeadlineExceeded):
		f.Cause = "no answer from " + u.Host + " in time"
	}
	return f
}

func statusFailure(resp *http.Response, reply []byte, hasToken bool) failure {
	f := failure{Error: forge.Error{Kind: forge.ErrInvalid, Status: resp.StatusCode, Cause: message(resp, reply)}}
	said := strings.ToLower(f.Cause)
	switch status := resp.StatusCode; {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && rateLimited(resp.Header, said):
		f.Kind = forge.ErrUnavailable
		f.Mend = "the forge limits requests: try again later"
		f.wait = retryAfter(resp.Header, said)
		f.limited = true
		if f.wait > time.Minute {
			f.Mend = "the forge limits requests: try again in " + f.wait.Round(time.Second).String()
		}
	case status >= http.StatusInternalServerError:
		f.Kind = forge.ErrUnclear
		f.Mend = "try again later, or see the forge's log"
		f.wait = retryAfter(resp.Header, said)
	case status == http.StatusLocked, status == http.StatusForbidden && strings.Contains(said, "archived"):
		f.Kind, f.Mend = forge.ErrArchived, "the repository is archived: unarchive it in its settings"
	case status == http.StatusUnauthorized && hasToken:
		f.Kind = forge.ErrUnauthorized
		f.Mend = "the token is wrong or has expired: make a new one and set LANDFALL_TOKEN"
	case status == http.StatusUnauthorized:
		f.Kind = forge.ErrUnauthorized
		f.Mend = "this needs a token: set LANDFALL_TOKEN, and LANDFALL_URL to say which forge may see it"
	case status == http.StatusForbidden && strings.Contains(said, "user is blocked"):
		f.Kind = forge.ErrShunned
		f.Mend = "the issue's author has blocked the token's user: act on this issue by hand"
	case status == http.StatusForbidden && (strings.Contains(said, "issue is locked") || strings.Contains(said, "locked issue")):
		f.Kind, f.Mend = forge.ErrLocked, "unlock the issue, or give the token's user write access"
	case status == http.StatusForbidden:
		f.Kind, f.Mend = forge.ErrForbidden, "check that the token's user has the access this needs"
		if m := requiredScope().FindStringSubmatch(f.Cause); m != nil {
			// The bot writes what it reads, so a token with the scope that this request names would fail at the next.
			scope := strings.NewReplacer("read:issue", "write:issue", "read:repository", "write:repository").Replace(cmp.Or(m[1], m[2]))
			f.Cause, f.Mend = "the token lacks the scope "+scope, "make a new token with "+scope
		} else if needed := resp.Header.Get("X-Accepted-GitHub-Permissions"); needed != "" && strings.Contains(said, "not accessible") {
			f.Mend = "give the token, the app or the job the permission " + needed
		} else if scope := lackedScope(resp); scope != "" {
			f.Mend = "give the token the scope " + scope
		}
	case status == http.StatusNotFound, status == http.StatusGone:
		f.Kind = forge.ErrNotFound
		if scope := lackedScope(resp); scope != "" {
			f.Mend = "if it exists, give the token the scope " + scope
		}
	case status == http.StatusConflict:
		f.Kind = forge.ErrConflict
	case status == http.StatusPreconditionFailed:
		f.Kind = forge.ErrBlocked
	}
	return f
}

// lackedScope compares the scopes that GitHub accepts with those of a classic token. It answers 404 to one that lacks them.
func lackedScope(resp *http.Response) string {
	scopes := func(header string) []string {
		return strings.Fields(strings.ReplaceAll(resp.Header.Get(header), ",", " "))
	}
	accepted, held := scopes("X-Accepted-OAuth-Scopes"), scopes("X-OAuth-Scopes")
	isHeld := func(scope string) bool { return slices.Contains(held, scope) }
	if resp.Header.Values("X-OAuth-Scopes") == nil || slices.ContainsFunc(accepted, isHeld) {
		return ""
	}
	return strings.Join(accepted, " or ")
}

// rateLimited recognises GitHub's limits, which it also reports as 403.
func rateLimited(h http.Header, said string) bool {
	return h.Get("Retry-After") != "" || h.Get("X-Ratelimit-Remaining") == "0" || strings.Contains(said, "rate limit")
}

func retryAfter(h http.Header, said string) time.Duration {
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	if seconds, err := strconv.ParseInt(h.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return at.Sub(now)
	}
	if reset, err := strconv.ParseInt(h.Get("X-Ratelimit-Reset"), 10, 64); err == nil && h.Get("X-Ratelimit-Remaining") == "0" {
		return time.Unix(reset, 0).Sub(now)
	}
	if strings.Contains(said, "secondary rate limit") {
		return time.Minute // GitHub asks for a minute where it names no time.
	}
	return 0
}

// message picks the forge's own words out of an error reply, leaving out HTML pages.
func message(resp *http.Response, reply []byte) string {
	var parsed struct {
		Message string `json:"message"`
	}
	text := ""
	if json.Unmarshal(reply, &parsed) == nil {
		text = parsed.Message + details(reply)
	} else if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/plain") {
		text = string(reply)
	}
	return cmp.Or(strings.Join(strings.Fields(text), " "), strings.ToLower(http.StatusText(resp.StatusCode)))
}

// details reads "errors", which holds objects on GitHub and strings on Forgejo.
func details(reply []byte) string {
	var objects struct {
		Errors []struct{ Code, Message string } `json:"errors"`
	}
	var lines struct {
		Errors []string `json:"errors"`
	}
	if json.Unmarshal(reply, &objects) == nil {
		for _, e := range objects.Errors {
			lines.Errors = append(lines.Errors, cmp.Or(e.Message, e.Code))
		}
	} else if json.Unmarshal(reply, &lines) != nil {
		return ""
	}
	return strings.Join(append([]string{""}, lines.Errors...), ": ")
}

func clipCause(s string) string {
	const most = 400
	if len(s) > most {
		return strings.ToValidUTF8(s[:most], "") + "…"
	}
	return s
}
