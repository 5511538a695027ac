package checkout_test

import (
	"strings"
	"testing"

	"landfall/internal/checkout"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestARemoteNamesItsForgeWithoutCredentials(t *testing.T) {
	app := forge.RepoName{Owner: "acme", Name: "app"}
	for address, want := range map[string]checkout.Origin{
		"https://bot:secret@git.example/acme/app.git": {URL: "https://git.example", Repo: app},
		"http://git.example:3000/gitea/acme/app/":     {URL: "http://git.example:3000/gitea", Repo: app},
		"git@git.example:acme/app.git":                {URL: "https://git.example", Repo: app},
		"ssh://git@git.example:2222/acme/app":         {URL: "https://git.example", Repo: app},
		"/srv/acme/app.git":                           {},
		`C:\acme\app`:                                 {},
		"https://git.example/app":                     {},
	} {
		if got := checkout.ParseOrigin(address); got != want {
			t.Errorf("%s is %+v, want %+v", address, got, want)
		}
	}
}

func TestLogKeepsWholeMessagesAndParents(t *testing.T) {
	clone := giteatest.NewClone(t)
	first := clone.Commit("First")
	second := clone.Commit("Second\n\nFixes #1\n")
	var got []forge.Commit
	if err := (checkout.Checkout{Dir: clone.Dir}).Log(t.Context(), nil, func(c forge.Commit) { got = append(got, c) }); err != nil {
		t.Fatal(err)
	}
	if len(got) != 2 || got[0].SHA != second || got[0].Message != "Second\n\nFixes #1\n" ||
		strings.Join(got[0].Parents, " ") != first || len(got[1].Parents) != 0 {
		t.Errorf("read %+v", got)
	}
}
