package conflicts_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"landfall/internal/forge/conflicts"
	"landfall/internal/giteatest"
	"landfall/internal/githubtest"
)

// edited changes, adds or drops a few of twelve lines.
func edited(random *rand.Rand, changes int) string {
	lines := strings.SplitAfter("a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\n", "\n")
	for range changes {
		at := random.IntN(12)
		lines[at] = []string{"", fmt.Sprintln("new", at, random.IntN(2)), fmt.Sprintln("before", at) + lines[at]}[random.IntN(3)]
	}
	return strings.Join(lines, "")
}

func TestTheConflictingFilesAreThoseThatGitNames(t *testing.T) {
	r, random := githubtest.New(t).NewRepo(), rand.New(rand.NewPCG(1, 2))
	texts := func(changes int, more ...string) []string {
		for i := range 40 {
			more = append(more, fmt.Sprint("text/", i), edited(random, changes))
		}
		return more
	}
	r.Commit("Start", texts(0, "gone", "gone\n", "binary", "\x00a\nb\nc\nd\n", "merged", "0\n")...)
	r.Git("switch", "--quiet", "-c", "work")
	r.Commit("Early work", "early", "early\n")
	r.Git("switch", "--quiet", "master")
	r.Commit("Merged since", "merged", "1\n")
	r.Git("switch", "--quiet", "work")
	r.Git("merge", "--quiet", "--no-edit", "master")
	head := r.Commit("Theirs", texts(2, "gone", "kept\n", "binary", "\x00a\nb\nc\nD\n", "new", "a\n", "same", "a\n", "turn/in", "in\n")...)
	r.Git("switch", "--quiet", "master")
	r.Git("rm", "--quiet", "gone")
	base := r.Commit("Ours", texts(2, "binary", "\x00A\nb\nc\nd\n", "new", "b\n", "same", "a\n", "turn", "a file\n", "merged", "2\n")...)
	r.Push("master", "work")

	merge := exec.CommandContext(t.Context(), "git", "-C", r.Dir, "merge-tree", "--write-tree", "--name-only", "--no-messages", base, head)
	out, _ := merge.Output() // it fails for a conflict
	want := strings.Fields(strings.ReplaceAll(string(out), "~"+base, ""))
	if len(want) < 15 || len(want) > 35 {
		t.Fatalf("git should find some files to conflict and some not to: %q", want)
	}
	got := giteatest.Must(conflicts.Files(t.Context(), r.As(giteatest.Bot), base, head))(t)
	if !slices.Equal(got, want[1:]) {
		t.Errorf("got  %q\nwant %q", got, want[1:])
	}
}
