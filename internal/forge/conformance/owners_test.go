package conformance

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/githubtest"
)

func TestAnOrganisationsWebhookIsItsOwnersAlone(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	address := receiver.URL + "/webhook"
	check := func(t *testing.T, name forge.RepoName, as func(login string) forge.Client) {
		ctx, owner := t.Context(), as(giteatest.Maintainer)
		list := owner.OwnerHooks(name.Owner)
		for i, secret := range []string{"first", "second", "second"} {
			var id int64
			if i > 0 {
				id = giteatest.Must(list.Hooks(ctx, ""))(t)[0].ID
			}
			if err := list.SaveHook(ctx, id, address, secret); err != nil {
				t.Fatal(err)
			}
		}
		hooks := giteatest.Must(list.Hooks(ctx, "second"))(t)
		if len(hooks) != 1 || hooks[0].URL != address || !hooks[0].Active || len(hooks[0].Missing) > 0 || hooks[0].Inherited ||
			hooks[0].Secret == forge.SecretDifferent {
			t.Errorf("the organisation's: %+v", hooks)
		}
		if seen := giteatest.Must(owner.Repo(name).Hooks(ctx, ""))(t); len(seen) != 1 || !seen[0].Inherited {
			t.Errorf("as a repository sees them: %+v", seen)
		}
		for _, refused := range []forge.Webhooks{as(giteatest.Member).OwnerHooks(name.Owner), owner.OwnerHooks(giteatest.Maintainer)} {
			_, listErr := refused.Hooks(ctx, "")
			if errs := []error{listErr, refused.SaveHook(ctx, 0, address, "third")}; slices.ContainsFunc(errs, func(err error) bool {
				return !errors.Is(err, forge.ErrForbidden) && !errors.Is(err, forge.ErrNotFound)
			}) {
				t.Errorf("a member's, or a user's: %v", errs)
			}
		}
	}
	t.Run("Gitea", func(t *testing.T) {
		server := giteatest.Shared(t)
		check(t, server.NewOrg(t).NewRepo("app").Name, server.Client)
	})
	t.Run("GitHub", func(t *testing.T) {
		r := githubtest.New(t).NewRepo()
		check(t, r.Name, func(login string) forge.Client { return githubtest.NewClient(r.Server.URL, githubtest.Token(login)) })
	})
}
