// Package redact removes secrets from text that is about to be logged or posted.
package redact

import (
	"slices"
	"strings"

	"landfall/internal/lazy"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

var (
	urlCredentials = lazy.Compile(`(?i)(\b[a-z][a-z0-9+.-]*://)[^\s/]+@`)
	// named is a value that is called a secret: a header, an assignment, a JSON key, a query parameter.
	named = lazy.Compile(`(?i)(authorization["']?\s*[:=]\s*["']?(?:bearer|token|basic)\s+|\bbearer\s+|` +
		`(?:token|secret|password|passwd|api[_-]?key|access[_-]?key|private[_-]?key)["']?[ \t]*[:=][ \t]*["']?)[^\s"'&,;]{8,}`)
	shapes = lazy.Compile(`\b(?:ghs_\d+_[\w-]+\.[\w-]+\.[\w-]+|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|` +
		`glpat-[\w-]{16,}|xox[abeprs]-[\w-]{10,}|` +
		`sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|npm_[A-Za-z0-9]{30,}|hf_[A-Za-z0-9]{30,}|` +
		`pypi-[\w-]{40,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})|` +
		`(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$))`)
)

// Text masks the given secrets, common token shapes and credentials in URLs. A bare Gitea token
// looks like a commit's sha, so it is found only if it is given or named as a token.
func Text(text string, secrets ...string) string {
	// A secret may contain another, whose mask would leave the rest of it showing.
	longestFirst := slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) })
	for _, secret := range longestFirst {
		if len(secret) >= 6 { // a shorter one would mask ordinary words
			text = strings.ReplaceAll(text, secret, Mask)
		}
	}
	text = shapes().ReplaceAllString(text, Mask)
	text = urlCredentials().ReplaceAllString(text, "${1}"+Mask+"@")
	return named().ReplaceAllString(text, "${1}"+Mask)
}
