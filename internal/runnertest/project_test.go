//go:build real

package runnertest

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

// jobUser is who a job's token acts as.
const jobUser = "gitea-actions"

// project is a private repository whose jobs' tokens may only read, unless the workflow asks for
// more. Gitea knows that mode from 1.26 on.
type project struct {
	*giteatest.Repo
	t    *testing.T
	site *site
	// seen is the newest run that await has returned.
	seen int64
}

func (s *site) newProject(t *testing.T) *project {
	t.Helper()
	p := &project{Repo: s.NewRepo(t, giteatest.JSON{"private": true}), t: t, site: s}
	const actionsUnit, restricted = 10, `{"token_permission_mode": "restricted", "override_owner_config": true}`
	if !p.update(`UPDATE repo_unit SET config = ? WHERE type = ? AND repo_id = `, restricted, actionsUnit) {
		t.Fatal("the repository has no Actions")
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.logs())
		}
	})
	return p
}

// update changes rows of Gitea's database. The statement ends where the repository's id goes.
func (p *project) update(statement string, args ...any) (changed bool) {
	p.t.Helper()
	db := giteatest.Must(sql.Open("sqlite", "file:"+p.Server.DatabaseFile()+"?_pragma=busy_timeout(30000)"))(p.t)
	defer func() { _ = db.Close() }()
	statement += `(SELECT id FROM repository WHERE name = ?)`
	result := giteatest.Must(db.ExecContext(p.t.Context(), statement, append(args, p.Name.Name)...))(p.t)
	return giteatest.Must(result.RowsAffected())(p.t) > 0
}

// fireSchedule makes the repository's schedules due, and has Gitea start them.
func (p *project) fireSchedule() {
	p.t.Helper()
	giteatest.Await(p.t, "Gitea has read the schedule", func() bool { return p.update(`UPDATE action_schedule_spec SET next = 1 WHERE repo_id = `) })
	p.Server.API(p.t, giteatest.Admin, http.MethodPost, "/admin/cron/start_schedule_tasks", nil, nil)
}

// addWorkflow writes a workflow into the clone, with this forge for the manual's.
func (p *project) addWorkflow(name, text string) {
	p.Write(".gitea/workflows/"+name, strings.ReplaceAll(text, exampleHost, p.Server.URL))
}

// addWaveWorkflow adds actions/wave/wave.yml, as a user would copy it.
func (p *project) addWaveWorkflow() {
	p.t.Helper()
	p.addWorkflow("wave.yml", string(giteatest.Must(os.ReadFile(root+"/actions/wave/wave.yml"))(p.t)))
}

// landfall runs a command in the clone, as the maintainer.
func (p *project) landfall(args ...string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), giteatest.Binary(p.t, "landfall"), args...)
	cmd.Dir, cmd.Env = p.Dir, slices.Concat(cmd.Environ(), giteatest.GitEnv(), p.Env(giteatest.Maintainer))
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("landfall %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// await waits until an event has started a new run and all runs have ended. It returns the new ones, newest first.
func (p *project) await(event string) []forge.Run {
	p.t.Helper()
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(500 * time.Millisecond) {
		runs := p.runs()
		came := slices.ContainsFunc(runs, func(r forge.Run) bool { return r.Event == event })
		if came && !slices.ContainsFunc(runs, func(r forge.Run) bool { return r.Conclusion == "" }) {
			p.seen = runs[0].Number
			return runs
		}
	}
	p.t.Fatalf("%s started no run, or one did not end: %+v", event, p.runs())
	return nil
}

// runs lists the new runs. An owner sees the queued ones too, and only the tasks name a run's event in every version.
func (p *project) runs() []forge.Run {
	p.t.Helper()
	runs := giteatest.Must(p.As(giteatest.Maintainer).Runs(p.t.Context(), forge.RunQuery{}))(p.t)
	for _, taken := range giteatest.Must(p.As(giteatest.Bot).Runs(p.t.Context(), forge.RunQuery{}))(p.t) {
		if at := slices.IndexFunc(runs, func(r forge.Run) bool { return r.Number == taken.Number }); at >= 0 {
			runs[at].Event = taken.Event
		}
	}
	return slices.DeleteFunc(runs, func(r forge.Run) bool { return r.Number <= p.seen })
}

// wantRun awaits the new runs, of which this event's newest must end in this way.
func (p *project) wantRun(event string, want forge.Conclusion) {
	p.t.Helper()
	runs := p.await(event)
	if run := runs[slices.IndexFunc(runs, func(r forge.Run) bool { return r.Event == event })]; run.Conclusion != want {
		p.t.Fatalf("run %d of %s ended as %s, want %s", run.Number, run.Workflow, run.Conclusion, want)
	}
}

// logs returns what all the repository's jobs have printed. It also works while the test is cleaned up.
func (p *project) logs() string {
	var listed struct{ Jobs []struct{ ID int64 } }
	get := func(path string) []byte {
		address := fmt.Sprintf("%s/api/v1/repos/%s/actions/jobs%s", p.Server.URL, p.Name, path)
		req := giteatest.Must(http.NewRequest(http.MethodGet, address, nil))(p.t)
		req.SetBasicAuth(giteatest.Maintainer, giteatest.Password)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			p.t.Fatal(err)
		}
		defer func() { _ = resp.Body.Close() }()
		return giteatest.Must(io.ReadAll(resp.Body))(p.t)
	}
	if err := json.Unmarshal(get("?page=1&limit=50"), &listed); err != nil {
		p.t.Fatal(err)
	}
	var all strings.Builder
	for _, job := range listed.Jobs {
		fmt.Fprintf(&all, "---- job %d\n%s", job.ID, get(fmt.Sprintf("/%d/logs", job.ID)))
	}
	return all.String()
}

func (p *project) wantParts(text string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

// wantSaid checks all that the jobs have said on an issue.
func (p *project) wantSaid(issue int, parts ...string) {
	p.t.Helper()
	p.wantParts(strings.Join(p.Said(jobUser, issue), "\n"), parts...)
}

func (p *project) newIssues(count int) {
	for range count {
		p.NewIssue(giteatest.Maintainer, "An issue", "")
	}
}
