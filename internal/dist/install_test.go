//go:build install

package main

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"landfall/internal/giteatest"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return string(out)
}

// wantConverges runs both binaries of a folder from another one.
func wantConverges(t *testing.T, bin string) {
	t.Helper()
	repo := giteatest.Shared(t).NewRepo(t)
	repo.Commit("Start")
	for _, name := range []string{"landfall", "landfall-action"} {
		issue, before := repo.NewIssue(giteatest.Maintainer, name, ""), repo.Head()
		repo.Commit(fmt.Sprint("Fixes issue #", issue))
		repo.Push()
		out := run(t, t.TempDir(), repo.Env(giteatest.Bot), filepath.Join(bin, name), "converge", "--from", before)
		if repo.Issue(issue).Open {
			t.Errorf("%s left the issue open: %s", name, out)
		}
	}
}

func TestGoInstallFromACloneConverges(t *testing.T) {
	clone, bin := t.TempDir(), t.TempDir()
	run(t, clone, nil, "git", "clone", "--quiet", "file://"+giteatest.Must(filepath.Abs("../.."))(t), ".")
	run(t, clone, []string{"GOBIN=" + bin}, "go", "install", "./cmd/...")
	if installed := giteatest.Must(os.ReadDir(bin))(t); len(installed) != 2 {
		t.Errorf("installed %v", installed)
	}
	wantConverges(t, bin)
}

func TestAnArchiveMatchesItsChecksumAndConverges(t *testing.T) {
	out, bin := t.TempDir(), t.TempDir()
	t.Chdir("../..")
	if err := release(out, "v9.8.7", []string{runtime.GOOS + "/" + runtime.GOARCH}); err != nil {
		t.Fatal(err)
	}
	sum, name, _ := strings.Cut(strings.TrimSpace(string(giteatest.Must(os.ReadFile(filepath.Join(out, "checksums.txt")))(t))), "  ")
	archive := filepath.Join(out, name)
	if got := fmt.Sprintf("%x", sha256.Sum256(giteatest.Must(os.ReadFile(archive))(t))); got != sum {
		t.Errorf("%s has the checksum %s, and is listed with %s", name, got, sum)
	}
	run(t, bin, nil, "tar", "-xzf", archive)
	if version := run(t, bin, nil, "./landfall", "--version"); !strings.Contains(version, "v9.8.7") {
		t.Errorf("--version prints %q", version)
	}
	if runtime.GOOS == "linux" {
		if libraries, _ := giteatest.Must(elf.Open(filepath.Join(bin, "landfall")))(t).ImportedLibraries(); len(libraries) > 0 {
			t.Errorf("the binary is not static: %q", libraries)
		}
	}
	wantConverges(t, bin)
}
