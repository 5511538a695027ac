package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
)

func withDomains(t *testing.T, clone *giteatest.Clone) {
	registry := giteatest.Must(os.ReadFile("../../../testdata/cases/domains.json"))(t)
	clone.Commit("Start", ".landfall.yml", "domains: docs/domains.json\n", "docs/domains.json", "\ufeff"+string(registry),
		"src/proxy/serve.go", "", "tui/bridge/client.go", "", "tui/runtime/größe.go", "")
}

func TestDomainCommandsWorkOnTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	clone := giteatest.NewClone(t)
	clitest.Run(t, clone.Dir, nil, "domain", "check").Want(t, 2, "--file")
	clitest.Run(t, clone.Dir, nil, "domain", "check", "--file", "absent.json").Want(t, 1, "absent.json does not exist")
	withDomains(t, clone)
	inside := filepath.Join(clone.Dir, "tui")

	clitest.Run(t, inside, nil, "domain", "find", "all", "at", "once").
		Want(t, 0, "proxy: The front door", "src/proxy/serve.go", "go test ./src/proxy/...")
	for _, path := range []string{"runtime/größe.go", "tui/runtime/new.go", filepath.Join(inside, "bridge")} {
		clitest.Run(t, inside, nil, "domain", "find", path, "--json").Want(t, 0, `"domain": "runtime-bridge"`, `"matched_by": "path"`)
	}
	clitest.Run(t, inside, nil, "domain", "find", "zebra", "--json").Want(t, 1, "[]", "proxy, runtime-bridge")

	clone.Write("untracked.go", "")
	clitest.Run(t, inside, nil, "domain", "check", "--json").Want(t, 0, `"findings": []`)
	clone.Git("mv", "tui/runtime", "tui/engine")
	clitest.Run(t, inside, nil, "domain", "check", "--file", "../docs/domains.json").
		Want(t, 1, "domain runtime-bridge: tui/runtime matches no tracked file", "tui/engine/größe.go is in no domain")
}

func TestDomainCommandsReadTheForgeWhereThereIsNoCheckout(t *testing.T) {
	t.Parallel()
	repo := giteatest.Shared(t).NewRepo(t)
	withDomains(t, repo.Clone)
	repo.Commit("Stray", "stray.py", "")
	repo.Push()
	clitest.Run(t, t.TempDir(), repo.Env(giteatest.Reader), "domain", "find", "entry").Want(t, 0, "proxy")
	clitest.Run(t, t.TempDir(), repo.Env(giteatest.Reader), "domain", "check").Want(t, 1, "stray.py is in no domain")
}
