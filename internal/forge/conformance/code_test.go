package conformance

import (
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/gitremote"
)

const unknownSHA = "1234567890123456789012345678901234567890"

func describes(s *subject) {
	me, info := must(s.client.Me(s.ctx))(s), must(s.repo.Info(s.ctx))(s)
	if info.Name.Key() != s.repo.Name().Key() || info.DefaultBranch == "" || !info.CanPush || !info.HasIssues ||
		info.Archived || info.Empty || info.Mirror {
		s.Errorf("the repository: %+v", info)
	}
	if writers := must(s.repo.Roster(s.ctx))(s).Writers; !slices.ContainsFunc(writers, me.Is) || me.Actions {
		s.Errorf("%+v is not among the writers %q", me, writers)
	}
	listed := must(s.client.Repos(s.ctx, strings.ToUpper(info.Name.Owner)))(s)
	if !slices.ContainsFunc(listed, func(r forge.RepoInfo) bool { return r.Name == info.Name && r.CanPush }) {
		s.Errorf("its owner's repositories: %+v", listed)
	}
}

func (s *subject) shas(q forge.CommitQuery) []string {
	s.Helper()
	return each(must(s.repo.Commits(s.ctx, q))(s), func(c forge.Commit) string { return c.SHA })
}

func ranges(s *subject) {
	root := s.Commit("Root of "+s.unique, "a", "1")
	s.Git("switch", "--quiet", "-c", "side")
	side := s.Commit("Café, 界\n\nA body.\n", "dir/b", "1")
	s.Git("switch", "--quiet", "master")
	base := s.Commit("Base", "a", "2")
	s.Git("merge", "--quiet", "--no-ff", "-m", "Merge", "side")
	merge := s.Head()
	head := s.Commit("Head", "a", "3")
	s.Git("switch", "--quiet", "--orphan", "other")
	first, second := s.Commit("Unrelated to "+s.unique, "c", "1"), s.Commit("More", "c", "2")
	s.push("master", "main", "other", "other")

	s.equal("a merge brings its side", s.shas(forge.CommitQuery{Head: head, Not: base}), []string{side, merge, head})
	s.equal("by branch", s.shas(forge.CommitQuery{Head: s.branch("main"), Not: merge}), []string{head})
	s.equal("a force push", s.shas(forge.CommitQuery{Head: side, Not: base}), []string{side})
	s.equal("a rewind", s.shas(forge.CommitQuery{Head: base, Not: head}), []string{})
	s.equal("no change", s.shas(forge.CommitQuery{Head: head, Not: head}), []string{})
	s.equal("unrelated histories", s.shas(forge.CommitQuery{Head: second, Not: head}), []string{first, second})
	s.equal("a whole history", s.shas(forge.CommitQuery{Head: side}), []string{root, side})
	s.equal("the newest", s.shas(forge.CommitQuery{Head: head, Limit: 2}), []string{merge, head})
	s.equal("the newest of a range", s.shas(forge.CommitQuery{Head: head, Not: base, Limit: 1}), []string{head})
	s.equal("a file's", s.shas(forge.CommitQuery{Head: head, Path: "a"}), []string{root, base, head})
	s.equal("a folder's", s.shas(forge.CommitQuery{Head: head, Path: "dir"}), []string{side})
	s.equal("no file's", s.shas(forge.CommitQuery{Head: head, Path: "never"}), []string{})
	_, err := s.repo.Commits(s.ctx, forge.CommitQuery{Head: head, Not: unknownSHA})
	s.is(err, forge.ErrNotFound)

	got := must(s.repo.Commit(s.ctx, side))(s)
	s.equal("the message", strings.TrimSpace(got.Message), "Café, 界\n\nA body.")
	s.equal("the dates", fmt.Sprint(got.Authored.Unix(), got.Committed.Unix()), s.Git("log", "-1", "--format=%at %ct", side))
	s.equal("a merge's parents", must(s.repo.Commit(s.ctx, merge[:10]))(s).Parents, []string{base, side})
	s.equal("a branch's commit", must(s.repo.Commit(s.ctx, s.branch("main")))(s).SHA, head)
}

func longRanges(s *subject) {
	s.Commit("Root of " + s.unique)
	s.Bulk(420, func(i int) (string, string, string) { return fmt.Sprint("Change ", i), "a", fmt.Sprint(i) })
	s.push("master", "long")
	all := strings.Fields(s.Git("rev-list", "--reverse", "master"))
	head := all[420]
	for _, length := range []int{100, 130, 420} {
		s.equal(fmt.Sprint("a range of ", length), s.shas(forge.CommitQuery{Head: head, Not: all[420-length]}), all[421-length:])
	}
	s.equal("the whole history", s.shas(forge.CommitQuery{Head: head}), all)
	s.equal("the newest", s.shas(forge.CommitQuery{Head: head, Limit: 120}), all[301:])
	s.equal("the newest of a range", s.shas(forge.CommitQuery{Head: head, Not: all[0], Limit: 50}), all[371:])
	s.equal("a file's", s.shas(forge.CommitQuery{Head: all[120], Path: "a"}), all[1:121])
}

func files(s *subject) {
	const odd = "a dir/naïve #1 100%?+.txt"
	large := strings.Repeat("0123456789\n", 110_000)
	empty := s.Commit("Nothing of " + s.unique)
	base := s.Commit("Start", odd, "\xef\xbb\xbf\x00\xff\r\n", "old.txt", "one\ntwo\n", "gone.txt", "gone\n", "large", large, "blank", "")
	s.Git("mv", "old.txt", "new.txt")
	s.Git("rm", "--quiet", "gone.txt")
	want, added := []string{"gone.txt", "new.txt", "old.txt"}, []string{}
	for i := range 320 {
		want = append(want, fmt.Sprintf("many/%d/%d", i%4, i))
		added = append(added, want[len(want)-1], "x\n")
	}
	slices.Sort(want)
	head := s.Commit("Change", added...)
	s.push("master", "files")

	s.equal("bytes", string(must(s.repo.File(s.ctx, head, odd))(s)), "\xef\xbb\xbf\x00\xff\r\n")
	s.equal("a large file by branch", string(must(s.repo.File(s.ctx, s.branch("files"), "large"))(s)) == large, true)
	s.equal("an empty file", string(must(s.repo.File(s.ctx, head, "blank"))(s)), "")
	s.equal("an older file", string(must(s.repo.File(s.ctx, base, "gone.txt"))(s)), "gone\n")
	for _, path := range []string{"gone.txt", "many"} {
		_, err := s.repo.File(s.ctx, head, path)
		s.is(err, forge.ErrNotFound)
	}
	s.equal("the files", must(forge.Files(s.ctx, s.repo, base))(s), []string{odd, "blank", "gone.txt", "large", "old.txt"})
	s.equal("no files", must(forge.Files(s.ctx, s.repo, empty))(s), []string{})
	s.equal("between commits", must(forge.ChangedPaths(s.ctx, s.repo, base, head))(s), want)
	diff := must(s.repo.CommitDiff(s.ctx, head))(s)
	if s.equal("a commit's", diff.Paths, want); diff.Additions < 320 || diff.Deletions < 1 {
		s.Errorf("+%d -%d", diff.Additions, diff.Deletions)
	}
	s.equal("an empty commit's", must(s.repo.CommitDiff(s.ctx, empty))(s).Paths, []string{})
}

func refs(s *subject) {
	first, second := s.Commit("First of "+s.unique), s.Commit("Second")
	s.push("master", "refs")
	remote, ref := gitremote.New(s.repo.Git()), "refs/landfall/converged/"+s.unique+"%2F1"
	move := func(from, to string) error {
		return remote.Push(s.ctx, gitremote.Update{Ref: ref, Old: from, New: to}, nil)
	}
	s.ok(move("", first))
	s.is(move("", second), gitremote.ErrStale)
	s.ok(move(first, second))
	s.ok(move(first, second)) // as after a lost reply
	s.is(move(second, unknownSHA), gitremote.ErrRefused)
	listed := must(remote.Refs(s.ctx))(s)
	s.equal("by git", []string{listed.Targets[ref], listed.Branch(s.branch("refs")), listed.Default},
		[]string{second, second, must(s.repo.Info(s.ctx))(s).DefaultBranch})
	s.equal("by the API", must(s.repo.Refs(s.ctx))(s)[ref], second)
	s.ok(move(second, ""))
	s.equal("once deleted", must(remote.Refs(s.ctx))(s).Targets[ref], "")
}

func tags(s *subject) {
	first, second := s.Commit("First of "+s.unique), s.Commit("Second")
	light, name := s.unique+"/light", s.unique+"/v1.0.0+build"
	s.Git("push", "--quiet", "origin", "master:refs/heads/"+s.branch("tags"), first+":refs/tags/"+light)
	s.ok(s.repo.CreateTag(s.ctx, name, first, "Release 1"))
	s.is(s.repo.CreateTag(s.ctx, name, second, "Again"), forge.ErrConflict)
	s.is(s.repo.CreateTag(s.ctx, name+"2", unknownSHA, "Nowhere"), forge.ErrNotFound)
	tag, listed := must(s.repo.Tag(s.ctx, name))(s), must(gitremote.New(s.repo.Git()).Refs(s.ctx))(s)
	tag.Message = strings.TrimSpace(tag.Message)
	s.equal("annotated", tag, forge.Tag{Name: name, Object: listed.Targets["refs/tags/"+name], Commit: first, Message: "Release 1"})
	s.equal("peeled", []string{listed.Peeled["refs/tags/"+name], must(s.repo.Commit(s.ctx, name))(s).SHA}, []string{first, first})
	s.equal("lightweight", must(s.repo.Tag(s.ctx, light))(s), forge.Tag{Name: light, Object: first, Commit: first})
	_, err := s.repo.Tag(s.ctx, s.unique+"/v1")
	s.is(err, forge.ErrNotFound)
	s.equal("released", slices.Contains(must(s.repo.ReleasedTags(s.ctx))(s), name), false)
}

func statuses(s *subject) {
	sha := s.Commit("Checked by " + s.unique)
	s.push("master", "statuses")
	s.equal("at first", len(must(s.repo.Statuses(s.ctx, sha))(s)), 0)
	posted := []forge.Status{
		{Context: "landfall/scope", State: forge.Pending},
		{Context: "landfall/proof/unit", State: forge.Errored, Description: "🐛 " + strings.Repeat("long ", 40) + "end"},
		{Context: "landfall/scope", State: forge.Success, Description: "In scope", TargetURL: s.repo.Links().Commit(sha)},
	}
	for _, status := range posted {
		s.ok(s.repo.SetStatus(s.ctx, sha, status))
	}
	got := must(s.repo.Statuses(s.ctx, sha))(s)
	if !slices.EqualFunc(got, posted, forge.Status.Says) || got[2].TargetURL != posted[2].TargetURL ||
		got[2].Created.IsZero() || got[2].Creator != must(s.client.Me(s.ctx))(s) {
		s.Errorf("the statuses: %+v", got)
	}
	s.equal("as checks", s.checks(sha), []string{"landfall/proof/unit failure", "landfall/scope success"})
}

func (s *subject) checks(sha string) []string {
	s.Helper()
	return each(must(s.repo.Checks(s.ctx, sha))(s), func(c forge.Check) string { return c.Name + " " + string(c.State) })
}

func absent(s *subject) {
	const number = 999_999
	second := func(_ any, err error) error { return err }
	for what, err := range map[string]error{
		"repository":  second(s.client.Repo(forge.RepoName{Owner: s.repo.Name().Owner, Name: s.unique}).Info(s.ctx)),
		"commit":      second(s.repo.Commit(s.ctx, unknownSHA)),
		"branch":      second(s.repo.Commit(s.ctx, s.unique)),
		"history":     second(s.repo.Commits(s.ctx, forge.CommitQuery{Head: unknownSHA})),
		"diff":        second(s.repo.CommitDiff(s.ctx, unknownSHA)),
		"tree":        second(s.repo.Tree(s.ctx, unknownSHA, false)),
		"file":        second(s.repo.File(s.ctx, unknownSHA, "README.md")),
		"issue":       second(s.repo.Issue(s.ctx, number)),
		"close":       s.repo.EditIssue(s.ctx, number, forge.IssueEdit{Open: new(false)}),
		"timeline":    second(s.repo.Timeline(s.ctx, number)),
		"comments":    second(s.repo.Comments(s.ctx, number)),
		"new comment": second(s.repo.CreateComment(s.ctx, number, "Hello")),
		"status":      s.repo.SetStatus(s.ctx, unknownSHA, forge.Status{Context: "none", State: forge.Success}),
		"pull":        second(s.repo.Pull(s.ctx, number)),
		"reviews":     second(s.repo.Reviews(s.ctx, number)),
		"merge":       s.repo.MergePull(s.ctx, number, unknownSHA),
		"checks":      second(s.repo.Checks(s.ctx, unknownSHA)),
		"rules":       second(s.repo.MergeRules(s.ctx, s.unique)),
		"workflow":    s.repo.Dispatch(s.ctx, s.unique+".yml", must(s.repo.Info(s.ctx))(s).DefaultBranch, nil),
	} {
		if err == nil || forge.Ignore(err, forge.ErrNotFound) != nil {
			s.Errorf("an absent %s: %v", what, err)
		}
	}
}
