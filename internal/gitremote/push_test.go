package gitremote_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/gitremote"
)

const cursor = "refs/landfall/converged/release%2F1"

func TestRefsAndPushWorkInBothObjectFormats(t *testing.T) {
	t.Parallel()
	// Gitea makes SHA-256 repositories only with a newer git than many systems have, so git itself serves here.
	for _, format := range []string{"sha1", "sha256"} {
		r, ctx := giteatest.NewClone(t, "--object-format="+format), t.Context()
		server := httptest.NewServer(&cgi.Handler{
			Path: giteatest.Must(exec.LookPath("git"))(t), Args: []string{"-c", "http.receivepack=true", "http-backend"},
			Env: append(giteatest.GitEnv(), "GIT_PROJECT_ROOT="+r.Dir, "GIT_HTTP_EXPORT_ALL=1"),
		})
		t.Cleanup(server.Close)
		remote := gitremote.New(server.URL+"/.git", server.Client())
		if refs := giteatest.Must(remote.Refs(ctx))(t); len(refs.Targets) != 0 || refs.At.IsZero() {
			t.Errorf("%s, empty: %+v", format, refs)
		}
		sha := r.Commit("Start")
		r.Git("tag", "-m", "One", "v1")
		if err := remote.Push(ctx, gitremote.Update{Ref: cursor, New: sha}, nil); err != nil {
			t.Fatal(err)
		}
		refs := giteatest.Must(remote.Refs(ctx))(t)
		if refs.Default != "master" || refs.Targets[cursor] != sha || refs.Commit("refs/tags/v1") != sha || refs.Targets["refs/tags/v1"] == sha ||
			!slices.Equal(refs.Under("refs/"), []string{"heads/master", cursor[len("refs/"):], "tags/v1"}) {
			t.Errorf("%s: %+v", format, refs)
		}
	}
}

func TestOneOfManyPushesWinsAndNoFaultIsTakenForAnother(t *testing.T) {
	t.Parallel()
	r, ctx := giteatest.Shared(t).NewRepo(t), t.Context()
	r.Bulk(4, func(i int) (string, string, string) { return "Change", "a", fmt.Sprint(i) })
	r.Push()
	shas, proxy := strings.Fields(r.Git("rev-list", "master")), r.Server.NewProxy(t)
	push := func(token string, u gitremote.Update) error {
		return gitremote.New(giteatest.NewClient(proxy.URL, token).Repo(r.Name).Git()).Push(ctx, u, nil)
	}
	bot, results := r.Server.Token(giteatest.Bot), make([]error, len(shas))
	var racers sync.WaitGroup
	for i, sha := range shas {
		racers.Go(func() { results[i] = push(bot, gitremote.Update{Ref: cursor, New: sha}) })
	}
	racers.Wait()
	at := r.Ref(cursor)
	for i, err := range results {
		if won := shas[i] == at; won != (err == nil) || !won && !errors.Is(err, gitremote.ErrStale) && !forge.Passing(err) {
			t.Errorf("racer %d, with the ref at %s: %v", i, at, err)
		}
	}

	next := gitremote.Update{Ref: cursor, Old: at, New: shas[(slices.Index(shas, at)+1)%len(shas)]}
	for who, token := range map[string]string{
		"a reader": r.Server.Token(giteatest.Reader), "a reading token": r.Server.ScopedToken(t, giteatest.Bot, "read:repository"),
	} {
		if err := push(token, next); !errors.Is(err, gitremote.ErrRefused) || strings.Contains(err.Error(), token) {
			t.Errorf("%s: %v", who, err)
		}
	}
	proxy.SetFaults(func(*http.Request) giteatest.Fault { return giteatest.Refuse })
	if err := push(bot, next); !forge.Passing(err) || errors.Is(err, gitremote.ErrRefused) {
		t.Errorf("while the forge is down: %v", err)
	}
	var requests atomic.Int32
	proxy.SetFaults(func(*http.Request) giteatest.Fault {
		return map[int32]giteatest.Fault{1: giteatest.LoseReply}[requests.Add(1)]
	})
	if err := push(bot, next); err != nil || r.Ref(cursor) != next.New {
		t.Errorf("with its reply lost: %v", err)
	}
}

func TestAPushThatIsUnderWayIsNotHungUpOn(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	hungUp := true
	client := &http.Client{Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
		cancel()
		hungUp = req.Context().Err() != nil
		<-req.Context().Done() // a forge that never answers does not hold the program up for good
		return nil, req.Context().Err()
	})}
	err := gitremote.New("http://forge.invalid/a.git", client).Push(ctx, gitremote.Update{Ref: cursor, New: strings.Repeat("a", 40)}, nil)
	if hungUp || !errors.Is(err, context.Canceled) {
		t.Errorf("it hung up at once: %t, with %v", hungUp, err)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestAListOfRefsIsWholeOrAnError(t *testing.T) {
	t.Parallel()
	const start = "001e# service=git-upload-pack\n0000"
	line := "003f" + strings.Repeat("a", 40) + " refs/heads/master\n"
	for reply, want := range map[string]error{
		start + line + "0000": nil, start + line: forge.ErrUnavailable, start + line[:30]: forge.ErrUnavailable,
		"<html>Sign in</html>": gitremote.ErrNotGit, "": gitremote.ErrNotGit,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) }))
		if _, err := gitremote.New(server.URL, server.Client()).Refs(t.Context()); !errors.Is(err, want) {
			t.Errorf("%q: %v, want %v", reply, err, want)
		}
		server.Close()
	}
}
