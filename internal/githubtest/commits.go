package githubtest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

type commit struct {
	sha, tree, message  string
	parents             []string
	authored, committed time.Time
}

func (r *Repo) log(args ...string) (commits []commit) {
	out, _ := r.git("", append([]string{"log", "-z", "--format=%H%n%T%n%P%n%aI%n%cI%n%B"}, args...)...)
	for entry := range strings.SplitSeq(out, "\x00") {
		if f := strings.SplitN(entry, "\n", 6); len(f) == 6 {
			c := commit{sha: f[0], tree: f[1], parents: strings.Fields(f[2]), message: strings.TrimRight(f[5], "\n")}
			c.authored, _ = time.Parse(time.RFC3339, f[3])
			c.committed, _ = time.Parse(time.RFC3339, f[4])
			commits = append(commits, c)
		}
	}
	return commits
}

func (c commit) json() object {
	return object{
		"sha": c.sha, "parents": each(c.parents, func(sha string) object { return object{"sha": sha} }),
		"commit": object{
			"message": c.message, "tree": object{"sha": c.tree},
			"author": object{"date": c.authored.UTC()}, "committer": object{"date": c.committed.UTC()},
		},
	}
}

// withCode answers 409 in an empty repository (repos/list-commits, git/list-matching-refs, git/get-tree).
func withCode(handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		answer := handle(c)
		if answer.status >= http.StatusBadRequest && len(c.repo.refs()) == 0 {
			return refuse(http.StatusConflict, "Git Repository is empty.")
		}
		return answer
	}
}

type status struct {
	State       string `json:"state"`
	Context     string `json:"context"`
	Description string `json:"description"`
	TargetURL   string `json:"target_url"`

	id      int64
	sha     string
	creator *account
	at      time.Time
}

func (s status) json() object {
	return object{
		"id": s.id, "state": s.State, "context": s.Context, "description": orNull(s.Description), "target_url": orNull(s.TargetURL),
		"creator": s.creator.json(), "created_at": s.at,
	}
}

// unfit says why a description is refused (reported).
func unfit(description string, most int) string {
	switch runes := []rune(description); {
	case len(runes) > most:
		return "description is too long (maximum is " + strconv.Itoa(most) + " characters)"
	case slices.ContainsFunc(runes, func(r rune) bool { return r > 0xffff }):
		return "description doesn't accept 4-byte Unicode"
	}
	return ""
}

func (s *Server) commitRoutes() {
	s.route("GET ~/commits", "", withCode(func(c *call) reply {
		rev := c.query("sha")
		if rev == "" {
			rev = defaultBranch
		}
		args := []string{c.repo.resolve(rev, "commit"), "--"}
		if args[0] == "" {
			return notFound()
		}
		if path := c.query("path"); path != "" {
			args = append(args, path)
		}
		return ok(each(page(c, c.repo.log(args...)), commit.json))
	}))
	s.route("GET ~/commits/{rev}", "", withCode(s.getCommit))
	s.route("GET ~/git/commits/{sha}", "", func(c *call) reply {
		if tree := c.repo.resolve(c.PathValue("sha"), "tree"); tree != "" {
			return ok(object{"sha": c.PathValue("sha"), "tree": object{"sha": tree}})
		}
		return notFound()
	})
	s.route("GET ~/compare/{range}", "", s.compare)
	s.route("GET ~/commits/{rev}/statuses", "", func(c *call) reply {
		sha := c.repo.resolve(c.PathValue("rev"), "commit")
		own := slices.DeleteFunc(slices.Clone(c.repo.statuses), func(s status) bool { return s.sha != sha })
		slices.Reverse(own) // repos/list-commit-statuses-for-ref
		return ok(each(page(c, own), status.json))
	})
	s.route("POST ~/statuses/{sha}", "statuses=write", func(c *call) reply {
		in := decode[status](c)
		in.id, in.sha, in.creator, in.at = s.id(), c.repo.resolve(c.PathValue("sha"), "commit"), c.who, now()
		switch {
		case in.sha == "":
			return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: %s", c.PathValue("sha"))
		case !slices.Contains([]string{"error", "failure", "pending", "success"}, in.State):
			return invalid("custom", "state is not included in the list")
		case unfit(in.Description, 140) != "":
			return invalid("custom", unfit(in.Description, 140))
		}
		c.repo.statuses = append(c.repo.statuses, in)
		c.repo.deliver("status", c.who, object{"sha": in.sha, "context": in.Context, "state": in.State})
		return created(in.json())
	})
}

// getCommit pages the files, up to a limit, and answers 422 for an unknown commit (repos/get-commit).
func (s *Server) getCommit(c *call) reply {
	sha := c.repo.resolve(c.PathValue("rev"), "commit")
	if sha == "" {
		return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: %s", c.PathValue("rev"))
	}
	out, _ := c.repo.git("", "show", "--format=", "--first-parent", "--find-renames", "--numstat", "-z", sha)
	var files []object
	var additions, deletions int
	for fields := strings.Split(out, "\x00"); len(fields) > 1; fields = fields[1:] {
		counts := strings.SplitN(fields[0], "\t", 3)
		added, _ := strconv.Atoi(counts[0])
		deleted, _ := strconv.Atoi(counts[1])
		additions, deletions = additions+added, deletions+deleted
		file := object{"filename": counts[2], "status": "changed"}
		if counts[2] == "" { // the schema "diff-entry"
			file, fields = object{"previous_filename": fields[1], "filename": fields[2], "status": "renamed"}, fields[2:]
		}
		files = append(files, file)
	}
	found := c.repo.log("-1", sha)[0].json()
	found["stats"], found["files"] = object{"additions": additions, "deletions": deletions}, page(c, files[:min(len(files), s.limits.CommitFiles)])
	return ok(found)
}

// compare lists BASE..HEAD, oldest first (repos/compare-commits). It refuses unrelated histories (assumed).
func (s *Server) compare(c *call) reply {
	from, to, _ := strings.Cut(c.PathValue("range"), "...")
	base, head := c.repo.resolve(from, "commit"), c.repo.resolve(to, "commit")
	switch {
	case base == "" || head == "":
		return notFound()
	case c.repo.line("merge-base", base, head) == "":
		return refuse(http.StatusNotFound, "No common ancestor between %s and %s.", from, to)
	}
	all := c.repo.log("--reverse", base+".."+head)
	listed := all[max(0, len(all)-s.limits.ComparedCommits):]
	return ok(object{"ahead_by": len(all), "total_commits": len(listed), "commits": each(page(c, listed), commit.json)})
}
