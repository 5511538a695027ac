//go:build soak

package soak

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/voice"
)

// difference is a place where the forge is not as the model says. issue is 0 if it concerns none.
type difference struct {
	issue int
	text  string
}

func (w *world) differences() (found []difference) {
	differs := func(issue int, format string, args ...any) {
		found = append(found, difference{issue, fmt.Sprintf(format, args...)})
	}
	repo, ctx := w.maintainer, w.t.Context()
	open := map[int]bool{}
	for _, issue := range giteatest.Must(repo.Issues(ctx, forge.IssueQuery{OpenOnly: true}))(w.t) {
		open[issue.Number] = true
	}
	said, marks := map[int][]string{}, map[string]int{}
	for _, c := range giteatest.Must(repo.RecentComments(ctx, time.Unix(1, 0)))(w.t) {
		if !c.Author.Is(giteatest.Bot) {
			continue
		}
		said[c.Issue] = append(said[c.Issue], c.Body)
		for i, m := range voice.ParseMarks(c.Body) {
			// A comment's first mark says what it is. A plan may be asked for twice.
			if key := fmt.Sprintf("#%d %s %s", c.Issue, m.Kind, m.Key); m.Kind == "answered" || m.Kind == "wave" || i == 0 && m.Kind != "plan" {
				if marks[key]++; marks[key] == 2 {
					differs(c.Issue, "%s is said twice", key)
				}
			}
		}
	}
	for _, b := range w.bugs {
		text := strings.Join(said[b.number], "\n")
		if open[b.number] != b.open {
			differs(b.number, "#%d on %s: open is %t", b.number, b.branch, open[b.number])
		}
		if n := strings.Count(text, "`"+b.fix+"`"); b.fix != "" && (n > 1 || n == 0 && b.branch == "dev" && !b.reverted) {
			differs(b.number, "#%d names its fix %d times", b.number, n)
		}
		for _, subject := range b.mentions {
			if n := strings.Count(text, "`"+subject+"`"); n != 1 {
				differs(b.number, "#%d names %q %d times", b.number, subject, n)
			}
		}
	}
	for _, c := range w.commands {
		if marks[fmt.Sprintf("#%d answered %d", c.Issue, c.ID)] == 0 {
			differs(c.Issue, "%s on #%d has no answer", c.Body, c.Issue)
		}
	}
	refs := w.View(giteatest.Maintainer).Refs
	for _, wv := range w.waves {
		reports, tip := marks[fmt.Sprintf("#%d report %[1]d.1", wv.number)], refs.Branch(wv.branch())
		if open[wv.number] || reports != 1 || tip != "" || wv.stage != over {
			differs(wv.number, "wave #%d: open is %t, with %d reports and its branch at %q: %+v", wv.number, open[wv.number], reports, tip, *wv)
		}
		for _, login := range []string{giteatest.Maintainer, giteatest.Member, giteatest.Outsider} {
			if n := mentionsOf(login, slices.Concat(said[wv.number], said[wv.pull])); n != wv.mentions[login] {
				differs(wv.number, "wave #%d mentions %s %d times, for %d waits", wv.number, login, n, wv.mentions[login])
			}
		}
	}
	for _, r := range w.releases {
		if at := refs.Commit("refs/tags/" + r.tag); at != r.commit {
			differs(0, "%s is at %q, not at %s", r.tag, at, r.commit)
		}
	}
	if tags := refs.Under("refs/tags/"); len(tags) > len(w.releases) {
		differs(0, "%d releases have the tags %q", len(w.releases), tags)
	}
	for _, branch := range []string{"master", "dev"} {
		if !w.caughtUp(branch) {
			differs(0, "the cursor of %s is behind", branch)
		}
	}
	return found
}

// story is an issue's timeline, for whoever must find out what went wrong.
func (w *world) story(number int) (text string) {
	if number == 0 {
		return ""
	}
	for _, e := range giteatest.Must(w.maintainer.Timeline(w.t.Context(), number))(w.t) {
		text += fmt.Sprintf("\n    %s %s by %s %.8s %s %.400q", e.At.Format(time.TimeOnly), e.Kind, e.Actor.Login, e.SHA, e.Label, e.Body)
	}
	return text
}

// checkMerges holds each merge to what the checks and the writers had said by then.
func (w *world) checkMerges() {
	pulls := giteatest.Must(w.maintainer.Pulls(w.t.Context(), forge.PullQuery{}))(w.t)
	for _, wv := range w.wavesThat(func(wv *wave) bool { return !wv.plot.direct }) {
		own := slices.DeleteFunc(slices.Clone(pulls), func(p forge.Pull) bool { return p.Head != wv.branch() })
		if len(own) != 1 || !own[0].Merged {
			w.t.Errorf("%s: wave #%d has the pull requests %+v", w.Name, wv.number, own)
			continue
		}
		p := own[0]
		if len(wv.rejections) > 0 || p.Closed.Unix() < wv.lifted.Unix() {
			w.t.Errorf("%s: wave #%d was merged while a writer's rejection stood: %s", w.Name, wv.number, w.story(p.Number))
		}
		if !wv.checks.allowsMerge(p.HeadSHA, p.Closed) {
			w.t.Errorf("%s: wave #%d was merged at %.8s, before its check had passed (%+v): %s",
				w.Name, wv.number, p.HeadSHA, wv.checks.heads[p.HeadSHA], w.story(p.Number))
		}
	}
}
