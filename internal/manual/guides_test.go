package manual

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"testing"

	"landfall/internal/giteatest"
)

func TestTheGuideToReleasesMakesOne(t *testing.T) {
	r := giteatest.Shared(t).NewRepo(t)
	steps := append([]step{{commands: fmt.Sprintf("cd %q\n", r.Dir)}}, read(t, "docs/guides/releases.md").steps()...)
	follow(t, steps, r.Server, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANDFALL_URL=" + r.Server.URL, "LANDFALL_TOKEN=" + r.Server.Token(giteatest.Maintainer),
	})
}

// The story that follows in this guide is internal/runnertest's night.
func TestDoctorSaysOfAProtectedBranchWhatItsGuideDoes(t *testing.T) {
	printed := maps.Collect(read(t, "docs/guides/protected-branch.md").blocks)
	r := giteatest.Shared(t).NewRepo(t)
	r.Commit("Let the bot merge", ".landfall.yml", printed["yaml"])
	r.Push()
	onlyPeople := giteatest.JSON{"enable_merge_whitelist": true, "merge_whitelist_usernames": []string{giteatest.Maintainer}}
	r.RequireChecks("master", []string{"ci / test*"}, onlyPeople)
	wantFinding := func(finding string) {
		t.Helper()
		doctor := step{commands: "landfall doctor || true\n", output: "…\n" + finding + "…\n"}
		follow(t, []step{doctor}, r.Server, append(r.Env(giteatest.Bot), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir()))
	}
	wantFinding(printed["text"])
	r.API(giteatest.Maintainer, http.MethodPatch, "/branch_protections/master", giteatest.JSON{"enable_merge_whitelist": false}, nil)
	wantFinding("ok landing: no rule … forbids the merge into master\n")
}
