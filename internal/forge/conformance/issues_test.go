package conformance

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func hasIssue(listed []forge.Issue, number int) bool {
	return slices.ContainsFunc(listed, func(i forge.Issue) bool { return i.Number == number })
}

func (s *subject) kinds(issue int) []forge.TimelineKind {
	s.Helper()
	return each(must(s.repo.Timeline(s.ctx, issue))(s), func(e forge.TimelineEvent) forge.TimelineKind { return e.Kind })
}

func issues(s *subject) {
	me := must(s.client.Me(s.ctx))(s)
	made := must(s.repo.CreateIssue(s.ctx, s.unique+" <b>&界", "A body\n\n<!-- hidden -->"))(s)
	s.equal("as read", must(s.repo.Issue(s.ctx, made.Number))(s), forge.Issue{
		Number: made.Number, Title: s.unique + " <b>&界", Body: "A body\n\n<!-- hidden -->", Author: me, Open: true,
		Created: made.Created, Updated: made.Updated,
	})
	s.ok(s.repo.EditIssue(s.ctx, made.Number, forge.IssueEdit{Title: "Renamed", Assignees: []string{me.Login}}))
	for range 2 {
		s.ok(s.repo.EditIssue(s.ctx, made.Number, forge.IssueEdit{Open: new(false)}))
	}
	got := must(s.repo.Issue(s.ctx, made.Number))(s)
	if got.Open || got.Closed.IsZero() || got.Title != "Renamed" || got.Body != made.Body || !slices.Equal(got.Assignees, []string{me.Login}) {
		s.Errorf("once closed: %+v", got)
	}
	listed := func(q forge.IssueQuery) bool { return hasIssue(must(s.repo.Issues(s.ctx, q))(s), made.Number) }
	s.equal("listed: at all, as open, since its update, since later", []bool{
		listed(forge.IssueQuery{}), listed(forge.IssueQuery{OpenOnly: true}), listed(forge.IssueQuery{Since: got.Updated}),
		listed(forge.IssueQuery{Since: got.Updated.Add(time.Minute)}),
	}, []bool{true, false, true, false})
	s.ok(s.repo.EditIssue(s.ctx, made.Number, forge.IssueEdit{Open: new(true), Body: new(""), Assignees: []string{}}))
	if got = must(s.repo.Issue(s.ctx, made.Number))(s); !got.Open || !got.Closed.IsZero() || got.Body != "" || len(got.Assignees) > 0 {
		s.Errorf("once reopened: %+v", got)
	}
	s.equal("the timeline", s.kinds(made.Number), []forge.TimelineKind{forge.Closed, forge.Reopened})
	s.equal("blockers", len(must(s.repo.Blockers(s.ctx, made.Number))(s)), 0)
}

func comments(s *subject) {
	const text = "Café 🐛 <b>&</b>\n\n    code\n\n<!-- landfall:mark -->"
	issue, me := s.newIssue(), must(s.client.Me(s.ctx))(s)
	made := must(s.repo.CreateComment(s.ctx, issue, text))(s)
	want := forge.Comment{ID: made.ID, Issue: issue, Author: me, Body: text, Created: made.Created, Updated: made.Created}
	s.equal("as made", made, want)
	s.equal("as read", must(s.repo.Comment(s.ctx, made.ID))(s), want)
	s.equal("on the timeline", must(s.repo.Timeline(s.ctx, issue))(s), []forge.TimelineEvent{
		{ID: made.ID, Kind: forge.Commented, Actor: me, At: made.Created, Updated: made.Created, Body: text},
	})
	recent := func(since time.Time) bool {
		return slices.ContainsFunc(must(s.repo.RecentComments(s.ctx, since))(s), func(c forge.Comment) bool {
			return c.ID == made.ID && c.Issue == issue
		})
	}
	s.equal("recent in its own second, and in the next", []bool{recent(made.Created), recent(made.Created.Add(time.Second))}, []bool{true, false})
	s.equal("it updates its issue", hasIssue(must(s.repo.UpdatedIssues(s.ctx, made.Created))(s), issue), true)

	for _, content := range []string{"eyes", "eyes", "+1"} {
		s.ok(s.repo.React(s.ctx, made.ID, content))
	}
	reactions := must(s.repo.Reactions(s.ctx, made.ID))(s)
	for i, r := range reactions {
		s.equal("a reaction is older than its comment", r.Created.Before(made.Created), false)
		reactions[i].Created = time.Time{}
	}
	s.equal("reactions", reactions, []forge.Reaction{{User: me, Content: "eyes"}, {User: me, Content: "+1"}})
	s.ok(s.repo.EditComment(s.ctx, made.ID, "Edited"))
	s.equal("once edited", must(s.repo.Comments(s.ctx, issue))(s)[0].Body, "Edited")
	s.ok(s.repo.DeleteComment(s.ctx, made.ID))
	s.ok(s.repo.DeleteComment(s.ctx, made.ID))
	_, err := s.repo.Comment(s.ctx, made.ID)
	s.is(err, forge.ErrNotFound)
	s.equal("once deleted", len(must(s.repo.Comments(s.ctx, issue))(s))+len(s.kinds(issue)), 0)
}

// longLists goes one past the forge's largest page, and reads on the way, as a cache would see it grow.
func longLists(s *subject) {
	length := map[forge.Kind]int{forge.Gitea: 51, forge.GitHub: 101}[s.client.Kind()]
	sha := s.Commit("Listed by " + s.unique)
	s.push("master", "lists")
	first := must(s.repo.CreateIssue(s.ctx, s.unique, ""))(s)
	labelsBefore := len(must(s.repo.Labels(s.ctx))(s))
	var want []string
	for i := range length {
		want = append(want, fmt.Sprint(s.unique, " ", i))
		must(s.repo.CreateComment(s.ctx, first.Number, want[i]))(s)
		s.ok(s.repo.SetStatus(s.ctx, sha, forge.Status{Context: "long", State: forge.Pending, Description: want[i]}))
		s.ok(s.repo.CreateLabel(s.ctx, forge.Label{Name: want[i], Color: "aabbcc"}))
		if i < length-2 {
			continue
		}
		body := func(c forge.Comment) string { return c.Body }
		recent := slices.DeleteFunc(must(s.repo.RecentComments(s.ctx, first.Created))(s), func(c forge.Comment) bool { return c.Issue != first.Number })
		s.equal("comments", each(must(s.repo.Comments(s.ctx, first.Number))(s), body), want)
		s.equal("recent comments", each(recent, body), want)
		s.equal("the timeline", each(must(s.repo.Timeline(s.ctx, first.Number))(s), func(e forge.TimelineEvent) string { return e.Body }), want)
		s.equal("statuses", each(must(s.repo.Statuses(s.ctx, sha))(s), func(st forge.Status) string { return st.Description }), want)
		s.equal("labels", len(must(s.repo.Labels(s.ctx))(s)), labelsBefore+len(want))
	}
	numbers := []int{first.Number}
	for range length - 1 {
		numbers = append(numbers, s.newIssue())
	}
	listed := each(must(s.repo.Issues(s.ctx, forge.IssueQuery{OpenOnly: true}))(s), func(i forge.Issue) int { return i.Number })
	s.equal("issues", listed[max(0, len(listed)-length):], numbers)
}

func labels(s *subject) {
	label := forge.Label{Name: s.unique + "/a b?", Color: "0e8a16", Description: "Ready to go"}
	s.ok(s.repo.CreateLabel(s.ctx, label))
	s.equal("defined", slices.Contains(must(s.repo.Labels(s.ctx))(s), label), true)
	issue := s.newIssue()
	carrying := func(name string) []int {
		return each(must(s.repo.Issues(s.ctx, forge.IssueQuery{Label: name}))(s), func(i forge.Issue) int { return i.Number })
	}
	for range 2 {
		s.ok(s.repo.AddLabels(s.ctx, issue, label.Name))
	}
	s.equal("carried", must(s.repo.Issue(s.ctx, issue))(s).Labels, []string{label.Name})
	s.equal("issues with it", carrying(label.Name), []int{issue})
	s.equal("issues with an unknown one", carrying(s.unique), []int{})
	for range 2 {
		s.ok(s.repo.RemoveLabel(s.ctx, issue, label.Name))
	}
	s.equal("issues with it afterwards", carrying(label.Name), []int{})
	s.equal("the timeline", each(must(s.repo.Timeline(s.ctx, issue))(s), func(e forge.TimelineEvent) string { return string(e.Kind) + " " + e.Label }),
		[]string{"labeled " + label.Name, "unlabeled " + label.Name})
}

func nativeClose(s *subject) {
	branch, fixed, named := s.onDefault(), s.newIssue(), s.newIssue()
	fix, mention := s.Commit(fmt.Sprintf("Mend it, fixes #%d", fixed)), s.Commit(fmt.Sprintf("See #%d", named))
	s.Git("push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
	giteatest.Await(s, "the forge has read the push", func() bool { return len(s.kinds(named)) > 0 && slices.Contains(s.kinds(fixed), forge.Closed) })
	s.equal("the fixed issue", s.kinds(fixed), []forge.TimelineKind{forge.CommitMentioned, forge.Closed})
	s.equal("the commits", []string{must(s.repo.Timeline(s.ctx, fixed))(s)[0].SHA, must(s.repo.Timeline(s.ctx, named))(s)[0].SHA},
		[]string{fix, mention})
	closed := must(s.repo.Timeline(s.ctx, fixed))(s)[1]
	giteatest.Await(s, "the close or a push tells what closed it", func() bool {
		return closed.SHA == fix || slices.ContainsFunc(must(s.repo.Pushes(s.ctx, closed.At))(s), func(p forge.Push) bool {
			return p.Branch == branch && closed.Actor.Is(p.Actor)
		})
	})
}

func pulls(s *subject) {
	base, issue, head := s.onDefault(), s.newIssue(), s.branch("work")
	start := s.Head()
	stale := s.Commit("Work", s.unique+"/work", "work")
	s.Git("reset", "--quiet", "--hard", start)
	clash := s.Commit("Clash", s.unique+"/both", "theirs")
	s.Git("reset", "--quiet", "--hard", start)
	s.Commit("Meanwhile", s.unique+"/both", "ours")
	s.Git("push", "--quiet", "origin", "HEAD:refs/heads/"+base, stale+":refs/heads/"+head, clash+":refs/heads/"+s.branch("clash"))

	made := must(s.repo.CreatePull(s.ctx, head, base, "Work", fmt.Sprintf("Closes #%d", issue)))(s)
	if !made.Open || made.Merged || made.MergeSHA != "" || made.Head != head || made.Base != base || made.HeadSHA != stale || made.Fork {
		s.Errorf("as made: %+v", made)
	}
	s.equal("opened again", must(s.repo.CreatePull(s.ctx, head, base, "Work", ""))(s).Number, made.Number)
	s.equal("as an issue: a pull request, among issues, among the updated, in a comment", []bool{
		must(s.repo.Issue(s.ctx, made.Number))(s).IsPull, hasIssue(must(s.repo.Issues(s.ctx, forge.IssueQuery{Since: made.Created}))(s), made.Number),
		hasIssue(must(s.repo.UpdatedIssues(s.ctx, made.Created))(s), made.Number), must(s.repo.CreateComment(s.ctx, made.Number, "Hello"))(s).OnPull,
	}, []bool{true, false, true, true})
	s.is(s.repo.UpdatePull(s.ctx, must(s.repo.CreatePull(s.ctx, s.branch("clash"), base, "Clash", ""))(s).Number), forge.ErrConflict)

	s.ok(s.repo.UpdatePull(s.ctx, made.Number))
	var updated string
	giteatest.Await(s, "the head is updated", func() bool {
		updated = must(s.repo.Pull(s.ctx, made.Number))(s).HeadSHA
		return updated != stale
	})
	s.ok(s.repo.UpdatePull(s.ctx, made.Number))
	s.is(s.merge(made.Number, stale), forge.ErrHeadMoved)
	s.ok(s.merge(made.Number, updated))
	s.ok(s.repo.MergePull(s.ctx, made.Number, updated))

	listed := must(s.repo.Pulls(s.ctx, forge.PullQuery{Since: made.Created}))(s)
	got := listed[slices.IndexFunc(listed, func(p forge.Pull) bool { return p.Number == made.Number })]
	if got.Open || !got.Merged || got.Closed.IsZero() || got.Head != head || got.HeadSHA != updated ||
		got.MergeSHA != must(s.repo.Commit(s.ctx, base))(s).SHA {
		s.Errorf("once merged: %+v", got)
	}
	s.equal("its commits", s.shas(forge.CommitQuery{Head: got.HeadSHA, Not: got.BaseSHA}), []string{stale, updated})
	s.equal("open", slices.ContainsFunc(must(s.repo.Pulls(s.ctx, forge.PullQuery{OpenOnly: true}))(s),
		func(p forge.Pull) bool { return p.Number == made.Number }), false)
	giteatest.Await(s, "the forge closes the issue", func() bool { return !must(s.repo.Issue(s.ctx, issue))(s).Open })
	promise := must(s.repo.Timeline(s.ctx, issue))(s)[0]
	s.equal("the promise", fmt.Sprint(promise.Kind, promise.Pull), fmt.Sprint(forge.PullWillClose, made.Number))
}

// merge asks again while the forge is still working the merge out, as a later pass would.
func (s *subject) merge(pull int, sha string) (err error) {
	s.Helper()
	giteatest.Await(s, "the forge has tried the merge", func() bool {
		err = s.repo.MergePull(s.ctx, pull, sha)
		return !errors.Is(err, forge.ErrChecking)
	})
	return err
}
