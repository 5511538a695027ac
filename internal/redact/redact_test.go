package redact_test

import (
	"strings"
	"testing"

	"landfall/internal/redact"
)

func TestSecretsAreMaskedAndTheRestIsKept(t *testing.T) {
	sha := strings.Repeat("1a", 20)
	for text, want := range map[string]string{
		"said open-sesame twice: open-sesame":     "said [redacted] twice: [redacted]",
		"push https://bot:p@ss@git.example/a.git": "push https://[redacted]@git.example/a.git",
		"Authorization: token " + sha:             "Authorization: token [redacted]",
		"GET /a?token=" + sha + "&page=2":         "GET /a?token=[redacted]&page=2",
		`{"password": "correct-horse"}`:           `{"password": "[redacted]"}`,
		"key ghp_" + sha:                          "key [redacted]",
		"the commit " + sha:                       "the commit " + sha,
		"https://git.example/a@v1":                "https://git.example/a@v1",
	} {
		if got := redact.Text(text, "open-sesame", "the", ""); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestASecretThatContainsAnotherIsMaskedWhole(t *testing.T) {
	short, long := "open-sesame", "open-sesame-and-the-rest"
	for _, secrets := range [][]string{{short, long}, {long, short}} {
		if got := redact.Text("said "+long, secrets...); got != "said [redacted]" {
			t.Errorf("with %q: %q", secrets, got)
		}
	}
}
