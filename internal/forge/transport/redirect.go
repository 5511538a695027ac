package transport

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"landfall/internal/forge"
)

const maxRedirects = 5

func isRedirect(resp *http.Response) bool {
	return resp.StatusCode/100 == 3 && resp.StatusCode != http.StatusNotModified
}

func isAPI(u *url.URL) bool {
	return strings.Contains(u.Path, "/api/v") || strings.HasPrefix(strings.ToLower(u.Host), "api.")
}

// follows reports whether a redirect leads to the same thing under a new name: on the operator's origins,
// and from the API to the API or from git to git. A write must also keep the end of its path.
func (t *roundTripper) follows(resp *http.Response) bool {
	from := resp.Request.URL
	to, err := resp.Location()
	if err != nil || !t.ours(to) || isAPI(to) != isAPI(from) || isGitPath(to.Path) != isGitPath(from.Path) {
		return false
	}
	switch resp.StatusCode {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	case http.StatusMovedPermanently:
		return resp.Request.Method == http.MethodGet || path.Base(to.Path) == path.Base(from.Path)
	}
	return resp.Request.Method == http.MethodGet
}

// keepMethod has a write repeated at the new address. Gitea answers 301 for a renamed repository,
// which net/http would follow with a GET.
func keepMethod(resp *http.Response) *http.Response {
	if resp.StatusCode == http.StatusMovedPermanently {
		resp.StatusCode = http.StatusPermanentRedirect
	}
	return resp
}

// redirectFailure takes a redirect that is not for good to be a gate before the forge, such as a login page.
func redirectFailure(resp *http.Response) failure {
	f := failure{Error: forge.Error{Kind: forge.ErrStray, Status: resp.StatusCode, Cause: "a redirect to nowhere", Mend: strayMend}}
	if to, err := resp.Location(); err == nil {
		f.Cause = fmt.Sprintf("the forge redirects to %s://%s%s", to.Scheme, to.Host, to.EscapedPath())
	}
	if resp.StatusCode == http.StatusMovedPermanently || resp.StatusCode == http.StatusPermanentRedirect {
		f.Kind, f.Status, f.Mend = forge.ErrInvalid, 0, "set --url to the forge's present address"
	}
	return f
}

func checkRedirect(_ *http.Request, via []*http.Request) error {
	if len(via) < maxRedirects {
		return nil
	}
	return &forge.Error{Kind: forge.ErrStray, Cause: "the redirects have no end", Mend: strayMend}
}
