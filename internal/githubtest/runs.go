package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
)

// Run is a workflow run. Its steps are left to the test.
type Run struct {
	ID                           int64
	Number                       int
	Workflow, Branch, SHA, Event string
	Inputs                       map[string]string

	repo             *Repo
	status           string
	conclusion       string
	created, updated time.Time
}

func (r *Run) json() object {
	repo := object{"id": r.repo.id}
	return object{
		"id": r.ID, "run_number": r.Number, "path": ".github/workflows/" + r.Workflow, "head_branch": r.Branch, "head_sha": r.SHA, "event": r.Event,
		"status": r.status, "conclusion": orNull(r.conclusion),
		"display_title": r.Workflow, "created_at": r.created, "updated_at": r.updated, "repository": repo, "head_repository": repo,
	}
}

// addRun numbers each workflow's runs on their own (assumed).
func (r *Repo) addRun(workflow, branch, event string, inputs map[string]string) *Run {
	run := &Run{
		ID: r.Server.id(), Number: 1, Workflow: workflow, Branch: branch, SHA: r.tip(branch), Event: event, Inputs: inputs,
		repo: r, status: "queued", created: now(), updated: now(),
	}
	for _, other := range r.runs {
		if other.Workflow == workflow {
			run.Number++
		}
	}
	r.runs = append(r.runs, run)
	return run
}

// StartRun queues a workflow as a push to a branch would.
func (r *Repo) StartRun(workflow, branch string) (run *Run) {
	r.Server.locked(func() { run = r.addRun(workflow, branch, "push", nil) })
	return run
}

// Runs lists the runs, oldest first.
func (r *Repo) Runs() (runs []*Run) {
	r.Server.locked(func() { runs = slices.Clone(r.runs) })
	return runs
}

// Begin has a runner take the run, and returns its job's environment.
func (r *Run) Begin() []string {
	r.repo.Server.locked(func() { r.status = "in_progress" })
	return append(r.repo.JobEnv(), fmt.Sprint("GITHUB_RUN_ID=", r.ID), fmt.Sprint("GITHUB_RUN_NUMBER=", r.Number))
}

// JobEnv is what a job knows of its forge (assumed), with its token.
func (r *Repo) JobEnv() []string {
	return []string{
		"GITHUB_ACTIONS=true", "GITHUB_SERVER_URL=" + r.Server.URL, "GITHUB_API_URL=" + r.Server.api(""),
		"GITHUB_REPOSITORY=" + r.Name.String(), "GITHUB_TOKEN=" + Token(Job),
	}
}

// End ends the run with one of GitHub's conclusions, such as "success" or "timed_out".
func (r *Run) End(conclusion string) {
	r.repo.Server.locked(func() {
		r.status, r.conclusion, r.updated = "completed", conclusion, now()
		r.repo.deliver("workflow_run", r.repo.Server.accounts[Token(Job)], object{"action": "completed", "workflow_run": r.json()})
	})
}

func (s *Server) runRoutes() {
	s.route("GET ~/actions/runs", "", func(c *call) reply {
		if sha := c.query("head_sha"); sha != "" {
			return runsOn(c, sha)
		}
		runs := slices.Clone(c.repo.runs)
		slices.Reverse(runs)
		return ok(object{"total_count": len(runs), "workflow_runs": each(page(c, runs), (*Run).json)})
	})
	s.route("POST ~/actions/workflows/{file}/dispatches", "actions=write", dispatch)
}

// dispatch needs the workflow on the default branch (assumed). Its refusals of an input and of a ref are reported.
func dispatch(c *call) reply {
	in := decode[struct {
		Ref    string
		Inputs map[string]string
	}](c)
	path, branch := ":.github/workflows/"+c.PathValue("file"), strings.TrimPrefix(in.Ref, "refs/heads/")
	if _, known := c.repo.git("", "cat-file", "-e", defaultBranch+path); !known {
		return notFound()
	}
	if c.repo.tip(branch) == "" {
		return refuse(http.StatusUnprocessableEntity, "No ref found for: %s", in.Ref)
	}
	text, _ := c.repo.git("", "cat-file", "blob", "refs/heads/"+branch+path)
	if !strings.Contains(text, "workflow_dispatch") {
		return refuse(http.StatusUnprocessableEntity, "Workflow does not have 'workflow_dispatch' trigger")
	}
	var workflow struct {
		On map[string]struct{ Inputs map[string]any }
	}
	_ = yaml.Unmarshal([]byte(text), &workflow) // the short forms declare no inputs
	var unexpected []string
	for name := range in.Inputs {
		if _, declared := workflow.On["workflow_dispatch"].Inputs[name]; !declared {
			unexpected = append(unexpected, name)
		}
	}
	if names, _ := json.Marshal(unexpected); len(unexpected) > 0 {
		return refuse(http.StatusUnprocessableEntity, "Unexpected inputs provided: %s", names)
	}
	c.repo.addRun(c.PathValue("file"), branch, "workflow_dispatch", in.Inputs)
	return noContent()
}
