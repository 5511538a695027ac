package webhooks

import (
	"cmp"
	"net/http"
	"strings"
)

// header returns a header by the first of its names that is set. Gitea and Forgejo send several.
func header(h http.Header, suffix string) string {
	return cmp.Or(h.Get("X-Gitea-"+suffix), h.Get("X-Forgejo-"+suffix), h.Get("X-GitHub-"+suffix), h.Get("X-Gogs-"+suffix))
}

// printable makes a header fit to log and store: no signature covers it.
func printable(value string) string {
	const longest = 100
	return strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' {
			return '_'
		}
		return r
	}, value[:min(len(value), longest)])
}
