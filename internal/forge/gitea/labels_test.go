package gitea_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"golang.org/x/sync/errgroup"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestHiddenLabelsAreNotDoubledAndMissingOnesAreMade(t *testing.T) {
	t.Parallel()
	server, ctx := giteatest.Shared(t), t.Context()
	post := func(path string, in giteatest.JSON) {
		server.API(t, giteatest.Maintainer, http.MethodPost, path, in, nil)
	}
	post("/orgs", giteatest.JSON{"username": "hidden"})
	post("/orgs/hidden/labels", giteatest.JSON{"name": "shared", "color": "#ffffff"})
	post("/orgs/hidden/repos", giteatest.JSON{"name": "app"})
	post("/repos/hidden/app/issues", giteatest.JSON{"title": "An issue"})
	server.API(t, giteatest.Maintainer, http.MethodPut, "/repos/hidden/app/collaborators/"+giteatest.Bot, giteatest.JSON{"permission": "write"}, nil)
	signInOnly := server.NewProxy(t)
	signInOnly.SetFaults(func(r *http.Request) giteatest.Fault {
		if r.Header.Get("Authorization") == "" {
			return giteatest.Refuse
		}
		return giteatest.Pass
	})
	repo := giteatest.NewClient(signInOnly.URL, server.Token(giteatest.Bot)).Repo(forge.RepoName{Owner: "hidden", Name: "app"})
	for _, name := range []string{"shared", "own"} {
		if err := errors.Join(repo.CreateLabel(ctx, forge.Label{Name: name, Color: "00ff00"}), repo.AddLabels(ctx, 1, name)); err != nil {
			t.Fatal(err)
		}
	}
	made, carried := giteatest.Must(repo.Labels(ctx))(t), giteatest.Must(repo.Issue(ctx, 1))(t).Labels
	if fmt.Sprint(made, carried) != "[{own 00ff00 }] [own shared]" {
		t.Errorf("the repository has %v, and the issue %v", made, carried)
	}
}

func TestALabelThatRacersCreateIsThereOnce(t *testing.T) {
	t.Parallel()
	repo := giteatest.Shared(t).NewRepo(t).As(giteatest.Bot)
	var racers errgroup.Group
	for range 3 {
		racers.Go(func() error { return repo.CreateLabel(t.Context(), forge.Label{Name: "a", Color: "ffffff"}) })
	}
	if err := racers.Wait(); err != nil {
		t.Fatal(err)
	}
	if labels := giteatest.Must(repo.Labels(t.Context()))(t); len(labels) != 1 {
		t.Errorf("the labels are %+v", labels)
	}
}
