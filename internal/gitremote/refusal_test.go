package gitremote_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/gitremote"
)

func TestOnlyTheRemotesOwnWordRefusesAPush(t *testing.T) {
	t.Parallel()
	r, ctx := giteatest.Shared(t).NewRepo(t), t.Context()
	sha := r.Commit("Start")
	r.Push()
	remote := func(address, login string) *gitremote.Remote {
		return gitremote.New(giteatest.NewClient(address, r.Server.Token(login)).Repo(r.Name).Git())
	}
	create := func(ref string) gitremote.Update { return gitremote.Update{Ref: ref, New: sha} }

	r.API(giteatest.Maintainer, http.MethodPost, "/tag_protections", giteatest.JSON{
		"name_pattern": "v*", "whitelist_usernames": []string{giteatest.Maintainer},
	}, nil)
	for ref, words := range map[string]string{"refs/tags/v1": "Tag v1 is protected", "refs/heads/master/below": "exists; cannot create"} {
		err := remote(r.Server.URL, giteatest.Bot).Push(ctx, create(ref), nil)
		if !errors.Is(err, gitremote.ErrRefused) || forge.Passing(err) || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: %v, want a refusal with %q", ref, err, words)
		}
	}

	page := func(status int, kind, text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			w.Header().Set("Location", "/login")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, text)
		}
	}
	login := page(http.StatusOK, "text/html", "<html>Sign in</html>")
	answers := map[string]http.HandlerFunc{
		"a login page": login, "the remote's words, once": page(404, "text/plain", "Repository not found"),
	}
	for _, status := range []int{302, 403, 404, 408, 413, 422} {
		answers[http.StatusText(status)+" as a page"] = page(status, "text/html", "<html>No</html>")
		answers[http.StatusText(status)+" as text"] = page(status, "text/plain", http.StatusText(status))
	}
	forward := httputil.NewSingleHostReverseProxy(giteatest.Must(url.Parse(r.Server.URL))(t))
	for name, answer := range answers {
		var onlyPosts atomic.Bool
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			switch {
			case req.URL.Path == "/login":
				login(w, req)
			case onlyPosts.Load() && req.Method == http.MethodGet:
				forward.ServeHTTP(w, req)
			default:
				answer(w, req)
			}
		}))
		behind, failures := remote(proxy.URL, giteatest.Bot), map[string]error{}
		if !strings.HasSuffix(name, "once") {
			_, failures["the refs"] = behind.Refs(ctx)
			_, failures["a fetch"] = behind.Fetch(ctx, gitremote.Want{IDs: []string{sha}})
			failures["all of a push"] = behind.Push(ctx, create(cursor), nil)
		}
		onlyPosts.Store(true)
		failures["a push's POST"] = behind.Push(ctx, create(cursor), nil)
		for what, err := range failures {
			if !forge.Passing(err) || errors.Is(err, gitremote.ErrRefused) || errors.Is(err, forge.ErrNotFound) {
				t.Errorf("%s for %s: %v", name, what, err)
			}
		}
		proxy.Close()
	}

	r.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"name": r.Name.Name + "-renamed"}, nil)
	old := remote(r.Server.URL, giteatest.Bot)
	err := old.Push(ctx, create(cursor), nil)
	_, fetchErr := old.Fetch(ctx, gitremote.Want{IDs: []string{sha}})
	if err != nil || fetchErr != nil || giteatest.Must(old.Refs(ctx))(t).Targets[cursor] != sha {
		t.Errorf("by the old name: %v, %v", err, fetchErr)
	}
}
