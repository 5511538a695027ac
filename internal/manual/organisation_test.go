package manual

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"landfall/internal/giteatest"
)

func TestTheGuideToAnOrganisationSetsOneUp(t *testing.T) {
	gitea := giteatest.Shared(t)
	org := gitea.NewOrg(t)
	org.NewRepo("landfall-config").WithoutActions()
	org.NewRepo("app", giteatest.JSON{"auto_init": true, "readme": "Default"}).WithoutActions()
	org.NewRepo("old").API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"archived": true}, nil)
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()

	steps := read(t, "docs/guides/organisation.md").steps()
	ownValues := strings.NewReplacer("acme/", org.Name+"/", "https://landfall.example.com", receiver.URL)
	for i, s := range steps {
		steps[i] = step{commands: ownValues.Replace(s.commands), output: ownValues.Replace(s.output)}
	}
	token := gitea.ScopedToken(t, giteatest.Maintainer, "write:issue", "write:repository", "read:user", "write:organization")
	follow(t, steps, gitea, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANDFALL_URL=" + gitea.URL, "LANDFALL_TOKEN=" + token})
}
