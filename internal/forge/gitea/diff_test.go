package gitea_test

import (
	"fmt"
	"slices"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestDiffsAreWholeAndShowBothSidesOfARename(t *testing.T) {
	t.Parallel()
	r, ctx := giteatest.Shared(t).NewRepo(t), t.Context()
	base := r.Commit("start", "a/b/old.txt", "one\ntwo\n", "a/kept.txt", "kept", "gone.txt", "gone\n", "turn", "a file", "run.sh", "true")
	r.Git("mv", "a/b/old.txt", "a/naïve name.txt")
	r.Git("rm", "--quiet", "gone.txt", "turn")
	want := []string{"a/b/old.txt", "a/naïve name.txt", "gone.txt", "turn", "turn/in.txt"}
	files := []string{"turn/in.txt", "a folder"}
	for i := range 1100 {
		want = append(want, fmt.Sprintf("many/%d.txt", i))
		files = append(files, want[len(want)-1], "x\n")
	}
	slices.Sort(want)
	head := r.Commit("change", files...)
	r.Push()
	repo := r.As(giteatest.Bot)
	if got := giteatest.Must(forge.ChangedPaths(ctx, repo, base, head))(t); !slices.Equal(got, want) {
		t.Errorf("the trees differ in %d paths, want %d: %.300q", len(got), len(want), fmt.Sprint(got))
	}
	if got := giteatest.Must(repo.CommitDiff(ctx, head))(t); !slices.Equal(got.Paths, want) || got.Additions < 1100 || got.Deletions == 0 {
		t.Errorf("the commit has %d paths, +%d -%d, want %d paths: %.300q", len(got.Paths), got.Additions,
			got.Deletions, len(want), fmt.Sprint(got.Paths))
	}
	if got := giteatest.Must(forge.Files(ctx, repo, head))(t); len(got) != 1104 {
		t.Errorf("%d files, want 1104", len(got))
	}
}
