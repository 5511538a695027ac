//go:build soak

package soak

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/voice"
)

// differences lists where the forge is not as the model says.
func (w *world) differences() (found []string) {
	differs := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	repo, ctx := w.As(giteatest.Maintainer), w.t.Context()
	open := map[int]bool{}
	for _, issue := range giteatest.Must(repo.Issues(ctx, forge.IssueQuery{OpenOnly: true}))(w.t) {
		open[issue.Number] = true
	}
	said, marks := map[int]string{}, map[string]int{}
	for _, c := range giteatest.Must(repo.RecentComments(ctx, time.Unix(1, 0)))(w.t) {
		if !c.Author.Is(giteatest.Bot) {
			continue
		}
		said[c.Issue] += c.Body
		for i, m := range voice.ParseMarks(c.Body) {
			// A comment's first mark says what it is. A plan may be asked for twice.
			if key := fmt.Sprintf("#%d %s %s", c.Issue, m.Kind, m.Key); m.Kind == "answered" || i == 0 && m.Kind != "plan" {
				if marks[key]++; marks[key] == 2 {
					differs("%s is said twice", key)
				}
			}
		}
	}
	for _, b := range w.bugs {
		if open[b.number] != b.open {
			differs("#%d on %s: open is %t: %s", b.number, b.branch, open[b.number], w.story(b.number))
		}
		if n := strings.Count(said[b.number], "`"+b.fix+"`"); b.fix != "" && (n > 1 || n == 0 && b.branch == "dev" && !b.reverted) {
			differs("#%d names its fix %d times: %s", b.number, n, w.story(b.number))
		}
		for _, subject := range b.mentions {
			if n := strings.Count(said[b.number], "`"+subject+"`"); n != 1 {
				differs("#%d names %q %d times: %s", b.number, subject, n, w.story(b.number))
			}
		}
	}
	for _, c := range w.commands {
		if marks[fmt.Sprintf("#%d answered %d", c.Issue, c.ID)] == 0 {
			differs("%s on #%d has no answer", c.Body, c.Issue)
		}
	}
	for _, wv := range w.waves {
		if reports := marks[fmt.Sprintf("#%d report %[1]d.1", wv.number)]; open[wv.number] || reports != 1 || wv.claims != 1 {
			differs("wave #%d: open is %t, with %d reports and %d workers: %s", wv.number, open[wv.number], reports, wv.claims, w.story(wv.number))
		}
	}
	refs := w.View(giteatest.Maintainer).Refs
	for _, r := range w.releases {
		if at := refs.Commit("refs/tags/" + r.tag); at != r.commit {
			differs("%s is at %q, not at %s", r.tag, at, r.commit)
		}
	}
	if tags := refs.Under("refs/tags/"); len(tags) > len(w.releases) {
		differs("%d releases have the tags %q", len(w.releases), tags)
	}
	for _, branch := range []string{"master", "dev"} {
		if !w.caughtUp(branch) {
			differs("the cursor of %s is behind", branch)
		}
	}
	return found
}

// story is an issue's timeline, for whoever must find out what went wrong.
func (w *world) story(number int) (text string) {
	for _, e := range giteatest.Must(w.As(giteatest.Maintainer).Timeline(w.t.Context(), number))(w.t) {
		text += fmt.Sprintf("\n    %s %s by %s %.8s %s %.200q", e.At.Format(time.TimeOnly), e.Kind, e.Actor.Login, e.SHA, e.Label, e.Body)
	}
	return text
}

// checkLocks reads every state that the ledger has had, and returns how many those are.
func (w *world) checkLocks() int {
	if len(w.waves) == 0 {
		return 0
	}
	w.Git("fetch", "--quiet", "origin", "+landfall/ledger:refs/ledger")
	states := strings.Fields(w.Git("rev-list", "refs/ledger"))
	type contract struct {
		Phase      string
		Identities struct{ Scope []string }
		Ext        struct{ Wave struct{ Spent int } }
	}
	contracts := map[string]contract{}
	for _, state := range states {
		var locks []string
		building := 0
		for blob := range strings.FieldsSeq(w.Git("ls-tree", "-r", "--object-only", state, "contracts/")) {
			c, known := contracts[blob]
			if !known {
				if err := json.Unmarshal([]byte(w.Git("cat-file", "blob", blob)), &c); err != nil || len(c.Identities.Scope) != 1 {
					w.t.Fatalf("the ledger at %s has the contract %+v: %v", state, c, err)
				}
				if contracts[blob] = c; c.Ext.Wave.Spent > 0 {
					w.t.Errorf("the ledger at %s has spent an attempt, though no worker fails: %s", state, w.Git("log", "-1", "--format=%B", state))
				}
			}
			if c.Phase == "building" {
				building++
			} else if c.Phase != "review" {
				continue
			}
			area := c.Identities.Scope[0]
			if slices.ContainsFunc(locks, func(held string) bool { return strings.HasPrefix(held, area) || strings.HasPrefix(area, held) }) || building > lanes {
				w.t.Errorf("the ledger at %s locks %s beside %q, with %d building", state, area, locks, building)
			}
			locks = append(locks, area)
		}
	}
	return len(states)
}
