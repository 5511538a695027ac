package manual

import (
	"fmt"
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
