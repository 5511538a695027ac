package proof

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"landfall/internal/lazy"
	"landfall/internal/redact"
)

const (
	// MaxTail is how many bytes of a proof's output are kept.
	MaxTail = 8 << 10
	// maxLine is how much of one line is held back, so that it is redacted as a whole.
	maxLine = 256 << 10
)

var (
	// tokenName matches what carries a forge's or a runner's credentials.
	tokenName = lazy.Compile(`(?i)(^|[_-])TOKEN([_-]FILE)?$|^(LANDFALL|INPUT)_.*(SECRET|KEY|PASSWORD|DATABASE|SNAPSHOT)|` +
		`^GIT_CONFIG_(COUNT|PARAMETERS|KEY_\d+|VALUE_\d+)$|^GIT_ASKPASS$`)
	// gitPlace matches what would point a proof's git commands at another checkout.
	gitPlace = lazy.Compile(`^GIT_(DIR|WORK_TREE|INDEX_FILE)$`)
	// keyLine is a line of a private key, perhaps after a log's prefix. Any other ends the key, so
	// that one which is never closed does not hide the rest of the output.
	keyLine = lazy.Compile(`^\s*(\S+:\s+)?[\w+/=,-]*\s*$|[A-Za-z0-9+/=]{40}`)
	escapes = lazy.Compile(`\x1b\[[0-9;?]*[ -/]*[@-~]`)
)

// withoutTokens drops the variables that are named as tokens or hold one, and adds their values to the secrets.
func withoutTokens(env, given []string) (clean, secrets []string) {
	const shortestToken = 12
	secrets = slices.DeleteFunc(slices.Clone(given), func(secret string) bool { return len(secret) < 6 })
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		value = strings.TrimSpace(value)
		if strings.HasSuffix(strings.ToUpper(name), "TOKEN") && tokenName().MatchString(name) && len(value) >= shortestToken {
			secrets = append(secrets, value)
		}
	}
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return tokenName().MatchString(name) || gitPlace().MatchString(name) ||
			slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(value, secret) })
	}), secrets
}

// output redacts whole lines, passes them on, and keeps the last of them.
type output struct {
	live          io.Writer
	secrets       []string
	pending, tail []byte
	// inKey is set inside a private key, the one secret that spans lines.
	inKey bool
}

// Redacting returns a writer that passes its text on as a proof's output is. Close passes on the last line.
func Redacting(to io.Writer, secrets []string) io.WriteCloser {
	return &output{live: to, secrets: secrets}
}

func (o *output) Close() error {
	o.end()
	return nil
}

func (o *output) Write(p []byte) (int, error) {
	o.pending = append(o.pending, p...)
	if at := bytes.LastIndexAny(p, "\r\n"); at >= 0 {
		o.flush(len(o.pending) - len(p) + at + 1)
	} else if len(o.pending) > maxLine {
		// An endless line is cut between words if it has any.
		at = bytes.LastIndexByte(o.pending, ' ')
		if at < 0 {
			at = len(o.pending) - 1
		}
		o.flush(at + 1)
	}
	return len(p), nil
}

func (o *output) flush(n int) {
	var text strings.Builder
	for line := range strings.Lines(escapes().ReplaceAllString(string(o.pending[:n]), "")) {
		before, after, begins := strings.Cut(line, "-----BEGIN")
		switch {
		case begins && strings.Contains(after, "PRIVATE KEY-----") && !strings.Contains(after, "-----END"):
			text.WriteString(before + redact.Mask + "\n")
			o.inKey = true
		case o.inKey && strings.Contains(line, "-----END"):
			o.inKey = false
		case o.inKey && keyLine().MatchString(line):
		default:
			text.WriteString(line)
			o.inKey = false
		}
	}
	o.pending = append(o.pending[:0], o.pending[n:]...)
	clean := redact.Text(text.String(), o.secrets...)
	if o.live != nil {
		_, _ = io.WriteString(o.live, clean) // a closed log must not fail a proof
	}
	o.tail = append(o.tail, clean...)
	if len(o.tail) > MaxTail {
		o.tail = append(append(o.tail[:0], "…"...), o.tail[len(o.tail)-MaxTail+len("…"):]...)
	}
}

func (o *output) end() string {
	o.flush(len(o.pending))
	return strings.TrimSpace(strings.ToValidUTF8(string(o.tail), ""))
}
