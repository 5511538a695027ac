package webhooks

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"mime"
	"net/http"
	"net/url"
	"strings"
)

// signatureOf returns the HMAC-SHA256 in hex, or "". The SHA-1 header is never enough.
func signatureOf(h http.Header) string {
	return strings.TrimPrefix(cmp.Or(
		h.Get("X-Gitea-Signature"), h.Get("X-Forgejo-Signature"), h.Get("X-Hub-Signature-256"), h.Get("X-Gogs-Signature"),
	), "sha256=")
}

// verify returns the JSON that a signature covers. Of a form, GitHub signs the raw body and Gitea the
// decoded field; either proves the secret.
func verify(secret, signature, contentType string, body []byte) ([]byte, bool) {
	claimed, err := hex.DecodeString(signature)
	if err != nil {
		return nil, false
	}
	signs := func(data []byte) bool {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(data)
		return hmac.Equal(mac.Sum(nil), claimed)
	}
	if field, ok := formField(contentType, body); ok {
		return field, signs(field) || signs(body)
	}
	return body, signs(body)
}

// formField decodes the first field named payload, and no other.
func formField(contentType string, body []byte) ([]byte, bool) {
	if kind, _, _ := mime.ParseMediaType(contentType); kind != "application/x-www-form-urlencoded" {
		return nil, false
	}
	for pair := range strings.SplitSeq(string(body), "&") {
		if value, ok := strings.CutPrefix(pair, "payload="); ok {
			field, err := url.QueryUnescape(value)
			return []byte(field), err == nil
		}
	}
	return nil, false
}
