package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type pull struct {
	head, base, headSHA, baseSHA, mergeSHA string
	// judged says that a read has started the trial merge.
	judged  bool
	reviews []*review
}

// pullJSON is the short form, as in a list: only merged_at tells of a merge. Until then
// merge_commit_sha names a trial merge (pulls/get).
func (i *issue) pullJSON() object {
	p, out, repo := i.pull, i.json(), object{"id": i.repo.id}
	for _, issuesOnly := range []string{"comments", "performed_via_github_app", "pull_request", "repository_url"} {
		delete(out, issuesOnly)
	}
	out["head"], out["base"] = object{"ref": p.head, "sha": p.headSHA, "repo": repo}, object{"ref": p.base, "sha": p.baseSHA, "repo": repo}
	out["merge_commit_sha"], out["merged_at"] = cmp.Or(p.mergeSHA, strings.Repeat("7", 40)), nil
	if p.mergeSHA != "" {
		out["merged_at"] = i.closed
	}
	return out
}

// followPulls moves the pull requests from a branch along with it.
func (r *Repo) followPulls(who *account, branch, sha string) {
	for _, i := range r.issues {
		if p := i.pull; p != nil && i.open && p.head == branch {
			r.setHead(i, sha)
			i.changed(who, "synchronize")
		}
	}
}

func (r *Repo) setHead(i *issue, sha string) {
	i.pull.headSHA, i.pull.baseSHA, i.pull.judged = sha, r.tip(i.pull.base), false
	r.git("", "update-ref", fmt.Sprintf("refs/pull/%d/head", i.number), sha)
}

func (r *Repo) tip(branch string) string { return r.resolve("refs/heads/"+branch, "commit") }

// mergedTree is "" for a conflict.
func (r *Repo) mergedTree(p *pull) string {
	return r.line("merge-tree", "--write-tree", r.tip(p.base), p.headSHA)
}

// advance commits a tree to a branch, on its tip and any other parent.
func (r *Repo) advance(who *account, branch, tree, message string, others ...string) string {
	before, args := r.refs(), []string{"commit-tree", tree, "-m", message, "-p", r.tip(branch)}
	for _, parent := range others {
		args = append(args, "-p", parent)
	}
	sha := r.line(args...)
	r.git("", "update-ref", "refs/heads/"+branch, sha)
	r.moved(who, before)
	return sha
}

func withPull(handle func(*call, *issue) reply) func(*call) reply {
	return withIssue(func(c *call, i *issue) reply {
		if i.pull == nil {
			return notFound()
		}
		return handle(c, i)
	})
}

// The statuses are in pulls/create, pulls/update-branch and pulls/merge; the words are reported for an update and a forbidden style, and otherwise assumed.
func (s *Server) pullRoutes() {
	s.route("GET ~/pulls", "", func(c *call) reply {
		listed := slices.DeleteFunc(slices.Clone(c.repo.issues), func(i *issue) bool {
			differs := func(name, value string) bool { return c.query(name) != "" && c.query(name) != value }
			return i.pull == nil || !i.inState(c) || differs("head", c.repo.Name.Owner+":"+i.pull.head) || differs("base", i.pull.base)
		})
		if slices.Reverse(listed); c.query("sort") == "updated" {
			slices.SortStableFunc(listed, func(a, b *issue) int { return b.updated.Compare(a.updated) })
		}
		return ok(each(page(c, listed), (*issue).pullJSON))
	})
	s.route("GET ~/commits/{sha}/pulls", "", func(c *call) reply {
		sha := c.PathValue("sha")
		listed := slices.DeleteFunc(slices.Clone(c.repo.issues), func(i *issue) bool {
			return i.pull == nil || i.pull.mergeSHA != sha && i.pull.headSHA != sha
		})
		return ok(each(page(c, listed), (*issue).pullJSON))
	})
	s.route("POST ~/pulls", "pull_requests=write", createPull)
	s.route("GET ~/pulls/{number}", "", withPull(getPull))
	s.route("PUT ~/pulls/{number}/merge", "contents=write", withPull(merge))
	s.route("PUT ~/pulls/{number}/update-branch", "pull_requests=write", withPull(func(c *call, i *issue) reply {
		base, tree := c.repo.tip(i.pull.base), c.repo.mergedTree(i.pull)
		switch {
		case c.repo.line("merge-base", base, i.pull.headSHA) == base:
			return refuse(http.StatusUnprocessableEntity, "There are no new commits on the base branch.")
		case tree == "":
			return refuse(http.StatusUnprocessableEntity, "merge conflict between base and head")
		}
		c.repo.advance(c.who, i.pull.head, tree, fmt.Sprintf("Merge branch '%s' into %s", i.pull.base, i.pull.head), base)
		return refuse(http.StatusAccepted, "Updating pull request branch.")
	}))
}

func createPull(c *call) reply {
	r, in := c.repo, decode[struct{ Head, Base, Title, Body string }](c)
	switch head := r.tip(in.Head); {
	case c.who.login == Job: // the default setting (assumed)
		return refuse(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	case head == "" || r.tip(in.Base) == "":
		return invalid("invalid", "")
	case slices.ContainsFunc(r.issues, func(i *issue) bool {
		return i.open && i.pull != nil && i.pull.head == in.Head && i.pull.base == in.Base
	}):
		return invalid("custom", fmt.Sprintf("A pull request already exists for %s:%s.", r.Name.Owner, in.Head))
	case r.line("merge-base", head, r.tip(in.Base)) == head:
		return invalid("custom", fmt.Sprintf("No commits between %s and %s", in.Base, in.Head))
	}
	i := r.addIssue(c.who, in.Title, in.Body)
	i.pull = &pull{head: in.Head, base: in.Base}
	r.setHead(i, r.tip(in.Head))
	r.named(in.Body, func(named *issue, _ bool) { named.record(event{kind: "cross-referenced", actor: c.who, source: i}) })
	i.changed(c.who, "opened")
	return created(i.pullJSON())
}

// getPull has mergeable at null until a background job, which the read starts, has run (pulls/get).
func getPull(c *call, i *issue) reply {
	out, state := i.pullJSON(), "unknown"
	switch {
	case !i.open || !i.pull.judged:
	case c.repo.mergedTree(i.pull) == "":
		state, out["mergeable"] = "dirty", false
	case c.repo.mustCatchUp(i.pull):
		state, out["mergeable"] = "behind", true
	case c.repo.lacksReview(i.pull), c.repo.lacksCheck(i.pull), c.repo.forbids(c.who, "refs/heads/"+i.pull.base):
		state, out["mergeable"] = "blocked", true
	default:
		state, out["mergeable"] = "clean", true
	}
	i.pull.judged, out["merged"], out["mergeable_state"] = true, i.pull.mergeSHA != "", state
	return ok(out)
}

// merge lets an administrator past the protection (assumed).
func merge(c *call, i *issue) reply {
	r, p, in := c.repo, i.pull, decode[struct {
		SHA   string
		Style string `json:"merge_method"`
	}](c)
	tree := r.mergedTree(p)
	switch {
	case !i.open || tree == "":
		return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	case in.SHA != "" && in.SHA != p.headSHA:
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case !slices.Contains(r.styles, in.Style):
		return refuse(http.StatusMethodNotAllowed, "%s are not allowed on this repository.",
			map[string]string{"merge": "Merge commits", "squash": "Squash merges", "rebase": "Rebase merges"}[in.Style])
	case r.lacksReview(p) && c.who.role < admin:
		return refuse(http.StatusMethodNotAllowed, "At least 1 approving review is required by reviewers with write access.")
	}
	merged := now()
	if p.base == defaultBranch { // docs: Linking a pull request to an issue. Such a close names no commit (reported).
		r.named(i.body, func(named *issue, closes bool) {
			if closes {
				named.setOpen(c.who, false, "")
			}
		})
	}
	// The messages are GitHub's defaults (assumed).
	switch own := r.log("--reverse", "--no-merges", r.tip(p.base)+".."+p.headSHA); in.Style {
	case "merge":
		p.mergeSHA = r.advance(c.who, p.base, tree, fmt.Sprintf("Merge pull request #%d from %s/%s\n\n%s", i.number, r.Name.Owner, p.head, i.title),
			p.headSHA)
	case "squash":
		message := fmt.Sprintf("%s (#%d)", i.title, i.number)
		for _, commit := range own {
			message += "\n\n* " + commit.message
		}
		p.mergeSHA = r.advance(c.who, p.base, tree, message)
	default:
		return refuse(http.StatusNotImplemented, "the stand-in does not rebase")
	}
	i.setOpen(c.who, false, "")
	i.closed = merged // no later than the closes that it causes
	return ok(object{"sha": p.mergeSHA, "merged": true})
}
