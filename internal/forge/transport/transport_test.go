package transport_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

const (
	origin = "https://git.example.com"
	token  = "0123456789abcdef0123456789abcdef01234567"
)

type answer func(*http.Request) (*http.Response, error)

// status answers with headers given as name, value.
func status(code int, body string, headers ...string) answer {
	return func(*http.Request) (*http.Response, error) {
		resp := &http.Response{StatusCode: code, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
		for i := 0; i < len(headers); i += 2 {
			resp.Header.Set(headers[i], headers[i+1])
		}
		return resp, nil
	}
}

func hang(req *http.Request) (*http.Response, error) {
	<-req.Context().Done()
	return nil, req.Context().Err()
}

func cutOff(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))}, nil
}

func down(*http.Request) (*http.Response, error) {
	return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
}

// script stands for the network. Its last answer repeats. The tests run on synctest's clock, so no pause is real.
type script struct {
	answers []answer
	start   time.Time
	at      []time.Duration
	sent    []string
	client  *http.Client
}

func newScript(answers ...answer) *script {
	s := &script{answers: answers, start: time.Now()}
	s.client = transport.New(transport.Options{Origins: []string{origin}, Base: s, Token: func(context.Context) (string, error) { return token, nil }})
	return s
}

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(req.Body)
	s.at, s.sent = append(s.at, time.Since(s.start)), append(s.sent, fmt.Sprint(req.URL, " ", req.Header.Get("Authorization"), " ", string(body)))
	return s.answers[min(len(s.at), len(s.answers))-1](req)
}

func (s *script) do(ctx context.Context, method, url string) error {
	req, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader("body"))
	resp, err := s.client.Do(req)
	if err == nil {
		err = resp.Body.Close()
	}
	return forge.Wrap(err, "try")
}

func TestOnlyWhatIsSafeToRepeatIsRepeated(t *testing.T) {
	fine := status(200, "")
	type test struct {
		method string
		first  answer
		tries  int
		want   error
	}
	tests := map[string]test{
		"a read after 500": {"GET", status(500, ""), 2, nil}, "an edit after 502": {"PATCH", status(502, ""), 2, nil},
		"a delete after 503": {"DELETE", status(503, ""), 2, nil}, "a read after a timeout": {"GET", hang, 2, nil},
		"a read cut off": {"GET", cutOff, 2, nil}, "a read after 429": {"GET", status(429, ""), 2, nil},
		"a POST after 500": {"POST", status(500, ""), 1, forge.ErrUnclear}, "a POST after a timeout": {"POST", hang, 1, forge.ErrUnclear},
		"a POST cut off": {"POST", cutOff, 1, forge.ErrUnclear}, "a POST that was turned away": {"POST", status(429, ""), 2, nil},
		"a POST that never left": {"POST", down, 2, nil},
	}
	for code, kind := range map[int]error{
		400: forge.ErrInvalid, 401: forge.ErrUnauthorized, 403: forge.ErrForbidden, 404: forge.ErrNotFound, 405: forge.ErrInvalid,
		409: forge.ErrConflict, 410: forge.ErrNotFound, 412: forge.ErrBlocked, 422: forge.ErrInvalid, 423: forge.ErrArchived,
	} {
		tests[fmt.Sprint("a read after ", code)] = test{"GET", status(code, `{"message": "no"}`), 1, kind}
	}
	const page = "<html>Sign in</html>"
	for name, stray := range map[string]answer{
		"a bare 403": status(403, ""), "a 404 in plain text": status(404, "404 page not found"),
		"a 422 page": status(422, page, "Content-Type", "text/html"), "a 412 page": status(412, page, "Content-Type", "text/html"),
		"a login page": status(200, page, "Content-Type", "text/html; charset=utf-8"), "a redirect to one": status(302, "", "Location", "/user/login"),
		"a redirect to another host's": status(302, "", "Location", "https://sso.example.com/"),
	} {
		tests["a read after "+name] = test{"GET", stray, 1, forge.ErrStray}
		if name != "a bare 403" {
			tests["a POST after "+name] = test{"POST", stray, 1, forge.ErrStray}
		}
	}
	tests["a POST after 408"] = test{"POST", status(408, `{"message": "too slow"}`), 2, nil}
	tests["an edit that Gitea refuses with no words"] = test{"PATCH", status(403, ""), 1, forge.ErrForbidden}
	tests["a comment on a locked issue"] = test{
		"POST", status(403, `{"message": "Unable to create comment because issue is locked."}`), 1, forge.ErrLocked,
	}
	for name, tt := range tests {
		synctest.Test(t, func(t *testing.T) {
			s := newScript(tt.first, fine)
			if err := s.do(t.Context(), tt.method, origin+"/api/v1/user"); !errors.Is(err, tt.want) ||
				len(s.sent) != tt.tries || s.sent[0] != s.sent[tt.tries-1] {
				t.Errorf("%s: %v after %q, want %v after %d tries", name, err, s.sent, tt.want, tt.tries)
			}
		})
	}
}

func TestPausesDoubleUntilTheTriesAreSpent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScript(status(503, ""))
		if err := s.do(transport.Repeatable(t.Context()), "POST", origin); !errors.Is(err, forge.ErrUnavailable) || len(s.at) != 5 {
			t.Fatalf("%v after %d tries", err, len(s.at))
		}
		for i := range 4 {
			if pause, full := s.at[i+1]-s.at[i], 250*time.Millisecond<<i; pause < full/2 || pause > full {
				t.Errorf("pause %d is %v, want up to %v", i, pause, full)
			}
		}
	})
}

func TestThePauseThatTheForgeAsksForIsKept(t *testing.T) {
	const date = "Mon, 02 Jan 2006 15:04:05 GMT" // the forge's clock need not be ours
	for want, limited := range map[time.Duration]answer{
		7 * time.Second:  status(429, "", "Retry-After", "7"),
		9 * time.Second:  status(503, "", "Retry-After", "9"),
		20 * time.Second: status(429, "", "Date", date, "Retry-After", "Mon, 02 Jan 2006 15:04:25 GMT"),
		30 * time.Second: status(403, "", "Date", date, "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", "1136214275"),
		time.Minute:      status(403, `{"message": "You have exceeded a secondary rate limit."}`),
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newScript(limited, status(200, ""))
			if err := s.do(t.Context(), "GET", origin); err != nil || !slices.Equal(s.at, []time.Duration{0, want}) {
				t.Errorf("%v after tries at %v, want the second at %v", err, s.at, want)
			}
		})
	}
}

func TestALongPauseFailsAtOnceAndHoldsBackTheAPIButNotGit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScript(status(429, "", "Retry-After", "1800"), status(200, ""))
		for range 2 {
			if err := s.do(t.Context(), "GET", origin); !forge.Passing(err) || !strings.Contains(err.Error(), "try again in 30m") || len(s.at) != 1 {
				t.Fatalf("%v after %d requests", err, len(s.at))
			}
		}
		gitErr := s.do(t.Context(), "GET", origin+"/acme/app.git/info/refs")
		time.Sleep(29 * time.Minute)
		if err := errors.Join(gitErr, s.do(t.Context(), "GET", origin)); err != nil || !slices.Equal(s.at, []time.Duration{0, 0, 30 * time.Minute}) {
			t.Errorf("%v after requests at %v", err, s.at)
		}
	})
}

func TestAPauseEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		s := newScript(status(429, "", "Retry-After", "60"))
		if err := s.do(ctx, "GET", origin); !errors.Is(err, context.DeadlineExceeded) || time.Since(s.start) != time.Second {
			t.Errorf("%v after %v", err, time.Since(s.start))
		}
	})
}

func TestOnceLooksBeforeItRepeats(t *testing.T) {
	for name, tt := range map[string]struct {
		post, look error
		happened   bool
		posts      int
		want       error
	}{
		"it happened":           {post: forge.ErrUnclear, happened: true, posts: 1},
		"it never happens":      {post: forge.ErrUnclear, posts: 5, want: forge.ErrUnclear},
		"the look fails":        {post: forge.ErrUnclear, look: forge.ErrUnavailable, posts: 1, want: forge.ErrUnclear},
		"the look finds a void": {post: forge.ErrUnclear, look: forge.ErrNotFound, posts: 1, want: forge.ErrNotFound},
		"it is refused":         {post: forge.ErrForbidden, happened: true, posts: 1, want: forge.ErrForbidden},
	} {
		synctest.Test(t, func(t *testing.T) {
			posts := 0
			err := transport.OnceDone(t.Context(), transport.Retry{}, func() error { posts++; return tt.post },
				func() (bool, error) { return tt.happened, tt.look })
			if !errors.Is(err, tt.want) || posts != tt.posts {
				t.Errorf("%s: %v after %d posts", name, err, posts)
			}
		})
	}
}

func TestAnErrorNamesCauseAndMendAndHoldsNoToken(t *testing.T) {
	for want, refusal := range map[string]answer{
		"lacks the scope write:issue; make a new token": status(403,
			`{"message": "token does not have at least one of required scope(s): [write:issue]"}`),
		"make a new token with write:issue": status(403,
			`{"message": "token does not have at least one of required scope(s), required=[read:issue]"}`),
		"the permission contents=write": status(403, `{"message": "Resource not accessible by integration"}`,
			"X-Accepted-GitHub-Permissions", "contents=write"),
		"if it exists, give the token the scope repo": status(404, "{}", "X-OAuth-Scopes", "gist, user", "X-Accepted-OAuth-Scopes", "repo"),
		"archived: unarchive it":                      status(403, `{"message": "Repository was archived so is read-only."}`),
		"connection refused; check the URL":           down,
		"no answer from git.example.com in time":      hang,
		"502 bad gateway; try again later":            status(502, "<html>"+token+"</html>", "Content-Type", "text/html"),
		"401 no token *** exists; the token is wrong": status(401, `{"message": "no token `+token+` exists"}`),
		"Validation Failed: already_exists: it is silly": status(422,
			`{"message": "Validation Failed", "errors": [{"code": "already_exists"}, {"message": "it is silly"}]}`),
		"400 " + strings.Repeat("x", 390) + "***xxxxxxx…": status(400, strings.Repeat("x", 390)+token+strings.Repeat("x", 99),
			"Content-Type", "text/plain"),
		"404 Not there: repository is empty":               status(404, `{"message": "Not there", "errors": ["repository is empty"]}`),
		"200 with a web page; this is not the forge's own": status(200, "<html>", "Content-Type", "text/html"),
		"redirects to https://new.example.com/a; set":      status(301, "", "Location", "https://new.example.com/a?token="+token),
	} {
		synctest.Test(t, func(t *testing.T) {
			if err := newScript(refusal).do(t.Context(), "GET", origin); err == nil || !strings.Contains(err.Error(), want) ||
				strings.Contains(err.Error(), token[:8]) {
				t.Errorf("%v, want %q", err, want)
			}
		})
	}
}

func TestTheTokenGoesOnlyToTheOperatorsOrigin(t *testing.T) {
	for _, other := range []string{"http://git.example.com", "https://git.example.com:8443", "https://sub.git.example.com", "https://example.com"} {
		s := newScript(status(308, "", "Location", other), status(200, ""))
		if err := s.do(t.Context(), "GET", origin); !errors.Is(err, forge.ErrInvalid) || len(s.sent) != 1 {
			t.Errorf("a redirect to %s: %v after %q", other, err, s.sent)
		}
		if err := s.do(t.Context(), "GET", other); err != nil || strings.Contains(s.sent[1], token) {
			t.Errorf("a request to %s: %v after %q", other, err, s.sent)
		}
	}
	s := newScript(status(307, "", "Location", "https://GIT.example.com:443/new"), status(200, ""))
	if err := s.do(t.Context(), "POST", origin); err != nil || !strings.HasSuffix(s.sent[1], "/new Bearer "+token+" body") {
		t.Errorf("a redirect within the origin: %v after %q", err, s.sent)
	}
}

func TestAWriteFollowsARenameAndNeverBecomesARead(t *testing.T) {
	const old = origin + "/api/v1/repos/acme/old/issues/1"
	for to, want := range map[string]error{"/api/v1/repos/acme/new/issues/1": nil, "/api/v1/swagger": forge.ErrInvalid, "/issues/1": forge.ErrInvalid} {
		s := newScript(status(301, "", "Location", to), status(200, ""))
		err := s.do(t.Context(), "PATCH", old)
		if repeated := len(s.sent) == 2 && strings.HasSuffix(s.sent[1], " body"); !errors.Is(err, want) || repeated != (want == nil) {
			t.Errorf("to %s: %v after %q", to, err, s.sent)
		}
	}
}

func TestAnUnknownCertificateIsALastingFaultWithAMend(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	s := &script{client: transport.New(transport.Options{Origins: []string{server.URL}})}
	if err := s.do(t.Context(), "GET", server.URL); forge.Passing(err) || !strings.Contains(fmt.Sprint(err), "SSL_CERT_FILE") {
		t.Error(err)
	}
}
