package webhooks_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/webhooks"
)

const (
	secret = "example-secret"
	push   = `{"ref":"refs/heads/master","before":"aa","after":"bb","repository":{"full_name":"acme/app"},"note":"a + b & 100%"}`
	form   = "application/x-www-form-urlencoded"
)

type store struct {
	kept []webhooks.Delivery
	err  error
}

func (s *store) Store(_ context.Context, d webhooks.Delivery) error {
	if s.err == nil && d.Event.Kind != "" {
		s.kept = append(s.kept, d)
	}
	return s.err
}

func sign(text string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// send takes the headers as name, value, name, value.
func send(t testing.TB, opts webhooks.Options, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	t.Helper()
	opts.Secret = secret
	r, w := httptest.NewRequest(http.MethodPost, "/webhook", body), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	giteatest.Must(webhooks.NewHandler(opts))(t).ServeHTTP(w, r)
	return w
}

func gitea(event, signed string, more ...string) []string {
	return append([]string{"X-Gitea-Event", event, "X-Gitea-Signature", sign(signed)}, more...)
}

func TestEachRequestGetsItsAnswer(t *testing.T) {
	encoded := "payload=" + url.QueryEscape(push)
	other := strings.Replace(push, "acme/app", "other/app", 1)
	largest := push + strings.Repeat(" ", webhooks.MaxBody-len(push))
	for name, c := range map[string]struct {
		body    string
		headers []string
		status  int
	}{
		"Gitea":                         {push, gitea("push", push), 202},
		"Forgejo":                       {push, []string{"X-Forgejo-Event", "push", "X-Forgejo-Signature", sign(push)}, 202},
		"GitHub":                        {push, []string{"X-GitHub-Event", "push", "X-Hub-Signature-256", "sha256=" + sign(push)}, 202},
		"Gitea signs the decoded field": {encoded, gitea("push", push, "Content-Type", form+"; charset=utf-8"), 202},
		"GitHub signs the raw form": {
			encoded, []string{"X-GitHub-Event", "push", "X-Hub-Signature-256", "sha256=" + sign(encoded), "Content-Type", form}, 202,
		},
		"JSON under curl's form type":   {push, gitea("push", push, "Content-Type", form), 202},
		"the largest body":              {largest, gitea("push", largest), 202},
		"one byte more":                 {largest + " ", gitea("push", largest+" "), 413},
		"no signature":                  {push, []string{"X-Gitea-Event", "push"}, 401},
		"a hook with no secret":         {push, []string{"X-Gitea-Event", "push", "X-Hub-Signature-256", "sha256="}, 401},
		"SHA-1 alone":                   {push, []string{"X-GitHub-Event", "push", "X-Hub-Signature", "sha1=" + sign(push)[:40]}, 401},
		"half a signature":              {push, []string{"X-Gitea-Event", "push", "X-Gitea-Signature", sign(push)[:32]}, 401},
		"a changed body":                {push + "\n", gitea("push", push), 401},
		"only a second field is signed": {"payload=" + url.QueryEscape(other) + "&" + encoded, gitea("push", push, "Content-Type", form), 401},
		"not JSON":                      {"{", gitea("push", "{"), 400},
		"empty":                         {"", gitea("push", ""), 400},
		"no repository":                 {"{}", gitea("push", "{}"), 400},
		"no event":                      {push, gitea("", push), 400},
		"a form with no payload":        {"a=b", gitea("push", "a=b", "Content-Type", form), 400},
		"an event of no interest":       {push, gitea("wiki", push), 200},
		"a ping":                        {`{"zen":"x"}`, gitea("ping", `{"zen":"x"}`), 200},
		"a repository off the list":     {other, gitea("push", other), 200},
	} {
		t.Run(name, func(t *testing.T) {
			s := &store{}
			w := send(t, webhooks.Options{Store: s, Allows: func(r forge.RepoName) bool { return r.Owner == "acme" }},
				strings.NewReader(c.body), c.headers...)
			if w.Code != c.status || (len(s.kept) == 1) != (c.status == http.StatusAccepted) {
				t.Fatalf("%d %s with %d stored, want %d", w.Code, w.Body, len(s.kept), c.status)
			}
			want := forge.Event{Kind: forge.EventPush, Ref: "master", Before: "aa", SHA: "bb"}
			if len(s.kept) == 1 && (s.kept[0].Event != want || s.kept[0].ID == "") {
				t.Errorf("stored %+v", s.kept[0])
			}
		})
	}
}

func TestBodiesThatNeverEnd(t *testing.T) {
	for status, body := range map[int]io.Reader{
		413: io.MultiReader(strings.NewReader(strings.Repeat(" ", webhooks.MaxBody+1))), // of no stated length
		408: iotest.ErrReader(os.ErrDeadlineExceeded),
		400: iotest.ErrReader(io.ErrUnexpectedEOF),
	} {
		if w := send(t, webhooks.Options{Store: &store{}}, body, gitea("push", push)...); w.Code != status {
			t.Errorf("%d %s, want %d", w.Code, w.Body, status)
		}
	}
}

func TestAFailingStoreIs503AndLoggedUnderTheDeliveryID(t *testing.T) {
	var log bytes.Buffer
	var result webhooks.Result
	w := send(t, webhooks.Options{
		Store: &store{err: errors.New("disk is full")}, Logger: slog.New(slog.NewTextHandler(&log, nil)),
		Observe: func(r webhooks.Result) { result = r },
	}, strings.NewReader(push), gitea("push", push, "X-Gitea-Delivery", "id 1")...)
	if w.Code != http.StatusServiceUnavailable || result != webhooks.Unavailable || strings.Contains(w.Body.String(), "disk") {
		t.Errorf("%d %s, counted as %s", w.Code, w.Body, result)
	}
	if !strings.Contains(log.String(), "delivery=id_1") || !strings.Contains(log.String(), "disk is full") {
		t.Errorf("log: %s", &log)
	}
}

func TestNoSecretNoHandler(t *testing.T) {
	if _, err := webhooks.NewHandler(webhooks.Options{Store: &store{}}); err == nil {
		t.Error("a handler was made")
	}
}

func TestRealDeliveriesVerify(t *testing.T) {
	files, _ := filepath.Glob("../testdata/payloads/*.json")
	s := &store{}
	for _, file := range files {
		var recorded struct {
			Headers map[string]string
			Body    json.RawMessage
		}
		if err := json.Unmarshal(giteatest.Must(os.ReadFile(file))(t), &recorded); err != nil {
			t.Fatal(err)
		}
		var escaped, body bytes.Buffer
		json.HTMLEscape(&escaped, recorded.Body)
		_ = json.Indent(&body, escaped.Bytes(), "", "  ")
		var headers []string
		for name, value := range recorded.Headers {
			headers = append(headers, name, value)
		}
		if w := send(t, webhooks.Options{Store: s}, &body, headers...); w.Code/100 != 2 {
			t.Errorf("%s: %d %s", file, w.Code, w.Body)
		}
	}
	if len(s.kept) < 40 {
		t.Errorf("%d of %d were stored", len(s.kept), len(files))
	}
}

func FuzzOnlySignedBodiesAreStored(f *testing.F) {
	f.Add(push, "application/json")
	f.Add("payload="+url.QueryEscape(push), form)
	f.Add("payload=%zz&payload=", form)
	f.Fuzz(func(t *testing.T, body, contentType string) {
		s := &store{}
		missigned := gitea("push", "another "+body, "Content-Type", contentType)
		if w := send(t, webhooks.Options{Store: s}, strings.NewReader(body), missigned...); w.Code != 401 || len(s.kept) > 0 {
			t.Errorf("unsigned: %d", w.Code)
		}
		if w := send(t, webhooks.Options{Store: s}, strings.NewReader(body), gitea("push", body, "Content-Type", contentType)...); w.Code > 400 {
			t.Errorf("signed: %d", w.Code)
		}
	})
}
