package githubtest

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// logStore is where signed addresses of logs lead.
const logStore = "/_logs/"

// CheckRun is the check of a job in Actions.
type CheckRun struct {
	repo                       *Repo
	id                         int64
	sha, name, conclusion, log string
	started, ended             time.Time
}

func (k *CheckRun) json() object {
	status := "completed"
	if k.conclusion == "" {
		status = "in_progress"
	}
	return object{
		"id": k.id, "name": k.name, "head_sha": k.sha, "status": status, "conclusion": orNull(k.conclusion),
		"started_at": k.started, "completed_at": orNull(k.ended), "app": object{"slug": "github-actions"},
		"html_url": fmt.Sprintf("%s/%s/runs/%d", k.repo.Server.URL, k.repo.Name, k.id),
	}
}

// StartCheck starts a job's check on a commit, in a suite of its own.
func (r *Repo) StartCheck(sha, name string) *CheckRun {
	k := &CheckRun{repo: r, sha: sha, name: name, started: now()}
	r.Server.locked(func() { k.id, r.checkRuns = r.Server.id(), append(r.checkRuns, k) })
	return k
}

// End ends the check with one of GitHub's conclusions, and its job's log.
func (k *CheckRun) End(conclusion, log string) {
	k.repo.Server.locked(func() { k.conclusion, k.log, k.ended = conclusion, log, now() })
}

// lacksCheck takes a status or a check run of the required name (docs: About status checks).
func (r *Repo) lacksCheck(p *pull) bool {
	last := map[string]string{}
	for _, s := range r.statuses {
		if s.sha == p.headSHA {
			last[s.Context] = s.State
		}
	}
	for _, k := range r.checkRuns {
		if k.sha == p.headSHA {
			last[k.name] = k.conclusion
		}
	}
	return slices.ContainsFunc(r.required(p.base).checks, func(name string) bool {
		return !slices.Contains([]string{"success", "neutral", "skipped"}, last[name])
	})
}

func (r *Repo) checksOn(sha string) []*CheckRun {
	return slices.DeleteFunc(slices.Clone(r.checkRuns), func(k *CheckRun) bool { return k.sha != sha })
}

// runsOn gives each check a workflow run of its own, with the same id.
func runsOn(c *call, sha string) reply {
	own := c.repo.checksOn(sha)
	return ok(object{"total_count": len(own), "workflow_runs": each(page(c, own), func(k *CheckRun) object { return object{"id": k.id} })})
}

func (s *Server) checkRunRoutes() {
	s.route("GET ~/actions/runs/{id}/jobs", "", func(c *call) reply {
		i := slices.IndexFunc(c.repo.checkRuns, func(k *CheckRun) bool { return k.id == c.number("id") })
		if i < 0 {
			return notFound()
		}
		job := c.repo.checkRuns[i].json()
		delete(job, "app")
		return ok(object{"total_count": 1, "jobs": []object{job}})
	})
	s.route("GET ~/commits/{rev}/check-runs", "", func(c *call) reply {
		if c.who.permissions != nil && c.who.permissions["checks"] == "" { // as in a private repository (assumed)
			return refuse(http.StatusForbidden, "Resource not accessible by integration")
		}
		sha := c.repo.resolve(c.PathValue("rev"), "commit")
		if sha == "" { // reported
			return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: %s", c.PathValue("rev"))
		}
		own := c.repo.checksOn(sha)
		return ok(object{"total_count": len(own), "check_runs": each(page(c, own), (*CheckRun).json)})
	})
	// A job has the id of its check run (reported). The log is behind a redirect (actions/download-job-logs-for-workflow-run).
	s.route("GET ~/actions/jobs/{id}/logs", "", func(c *call) reply {
		if !slices.ContainsFunc(c.repo.checkRuns, func(k *CheckRun) bool { return k.id == c.number("id") && k.log != "" }) {
			return notFound()
		}
		c.header.Set("Location", fmt.Sprintf("%s%s%d?sig=signed", s.URL, logStore, c.number("id")))
		return reply{status: http.StatusFound}
	})
}

// serveLog refuses a request that brings a token, as GitHub's store does (reported).
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	for _, repo := range s.repos {
		i := slices.IndexFunc(repo.checkRuns, func(k *CheckRun) bool { return r.URL.Path == fmt.Sprint(logStore, k.id) })
		if i < 0 || r.Header.Get("Authorization") != "" {
			continue
		}
		w.Header().Set("Content-Type", "text/plain")
		for line := range strings.Lines(repo.checkRuns[i].log) {
			_, _ = io.WriteString(w, now().Format("2006-01-02T15:04:05.0000000Z ")+line)
		}
		return
	}
	w.WriteHeader(http.StatusForbidden)
}
