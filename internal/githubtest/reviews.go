package githubtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

type review struct {
	id               int64
	author           *account
	state, body, sha string
	at               time.Time
	comments         []object
}

func (v *review) json(i *issue) object {
	return object{
		"id": v.id, "user": v.author.json(), "state": v.state, "body": v.body, "commit_id": v.sha, "submitted_at": v.at,
		"html_url": fmt.Sprintf("%s/%s/pull/%d#pullrequestreview-%d", i.repo.Server.URL, i.repo.Name, i.number, v.id),
	}
}

// reviewed spells the state in small letters, as a webhook does (docs: Webhook events and payloads).
func (i *issue) reviewed(who *account, action string, v *review) {
	i.updated = now() // assumed
	sent := v.json(i)
	sent["state"] = strings.ToLower(v.state)
	i.repo.deliver("pull_request_review", who, object{"action": action, "review": sent, "pull_request": i.pullJSON()})
}

// Review submits a review of a pull request's head as an account, and returns its id.
func (r *Repo) Review(login string, pull int, state forge.ReviewState, body string, comments ...giteatest.LineComment) (id int64) {
	states := map[forge.ReviewState]string{
		forge.Approved: "APPROVED", forge.ChangesRequested: "CHANGES_REQUESTED", forge.CommentOnly: "COMMENTED",
	}
	r.Server.locked(func() {
		i := r.issues[pull-1]
		id = r.Server.id()
		v := &review{id: id, author: r.Server.accounts[Token(login)], state: states[state], body: body, sha: i.pull.headSHA, at: now()}
		for _, c := range comments {
			v.comments = append(v.comments, r.lineComment(i.pull, v, c))
		}
		i.pull.reviews = append(i.pull.reviews, v)
		i.reviewed(v.author, "submitted", v)
	})
	return id
}

// lineComment has a hunk that ends at the comment's line (reported). The stand-in shows that line alone.
func (r *Repo) lineComment(p *pull, v *review, c giteatest.LineComment) object {
	line, side, mark, sha := c.Line, "RIGHT", "+", p.headSHA
	if line < 0 {
		line, side, mark, sha = -line, "LEFT", "-", p.baseSHA
	}
	text, _ := r.git("", "cat-file", "blob", sha+":"+c.Path)
	return object{
		"id": r.Server.id(), "pull_request_review_id": v.id, "user": v.author.json(), "path": c.Path, "body": c.Body,
		"original_line": line, "side": side, "subject_type": "line",
		"diff_hunk": fmt.Sprintf("@@ -%d +%[1]d @@\n%s%s", line, mark, strings.Split(text, "\n")[line-1]),
	}
}

// Dismiss dismisses a review as the maintainer. Its former state is lost (pulls/dismiss-review).
func (r *Repo) Dismiss(pull int, id int64) {
	r.Server.locked(func() {
		i := r.issues[pull-1]
		v := i.pull.reviews[slices.IndexFunc(i.pull.reviews, func(v *review) bool { return v.id == id })]
		v.state = "DISMISSED"
		i.reviewed(r.Server.accounts[Token(giteatest.Maintainer)], "dismissed", v)
	})
}

// lacksReview holds, where a rule wants reviews, until a writer approves and none requests changes (docs: About protected branches).
func (r *Repo) lacksReview(p *pull) bool {
	last := map[*account]string{}
	for _, v := range p.reviews {
		if v.state != "COMMENTED" && v.author.role >= writer {
			last[v.author] = v.state
		}
	}
	verdicts := slices.Collect(maps.Values(last))
	return r.needsReview(p.base) && (!slices.Contains(verdicts, "APPROVED") || slices.Contains(verdicts, "CHANGES_REQUESTED"))
}

func (s *Server) reviewRoutes() {
	s.route("GET ~/pulls/{number}/reviews", "", withPull(func(c *call, i *issue) reply {
		return ok(each(page(c, i.pull.reviews), func(v *review) object { return v.json(i) }))
	}))
	s.route("GET ~/pulls/{number}/comments", "", withPull(func(c *call, i *issue) reply {
		var all []object
		for _, v := range i.pull.reviews {
			all = append(all, v.comments...)
		}
		return ok(page(c, all))
	}))
}
