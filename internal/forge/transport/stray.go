package transport

import (
	"encoding/json"
	"net/http"
	"strings"

	"landfall/internal/forge"
)

const strayMend = "this is not the forge's own answer: check that the URL is the forge's front page, " +
	"and that any proxy before it lets the request through"

// isStray reports whether an answer comes from something before the forge. The API refuses in JSON and
// git in plain text, and neither ever sends a page.
func isStray(resp *http.Response, reply []byte) bool {
	page := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html")
	switch status := resp.StatusCode; {
	case status < http.StatusBadRequest:
		return page && len(reply) > 0
	case status == http.StatusRequestTimeout:
		return true
	case status >= http.StatusInternalServerError, status == http.StatusUnauthorized, status == http.StatusTooManyRequests,
		status == http.StatusRequestEntityTooLarge, status == http.StatusForbidden && rateLimited(resp.Header, ""):
		return false // these mean the same from anyone
	case isGit(resp.Request):
		return page
	case status == http.StatusForbidden && len(reply) == 0:
		return resp.Request.Method == http.MethodGet // Gitea refuses some edits with no words
	}
	return !json.Valid(reply)
}

func strayFailure(resp *http.Response, reply []byte) failure {
	f := failure{Error: forge.Error{Kind: forge.ErrStray, Status: resp.StatusCode, Cause: message(resp, reply), Mend: strayMend}}
	if resp.StatusCode < http.StatusBadRequest {
		f.Cause = "with a web page"
	}
	return f
}
