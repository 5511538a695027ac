package giteatest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"
)

// Runner stands in for a repository's runner. It takes real jobs from Gitea, with their tokens, and
// reports how they ended; running their steps is left to the test.
type Runner struct {
	repo        *Repo
	uuid, token string
}

// Job is a job that a Runner has taken.
type Job struct {
	// Token is the job's own.
	Token string `json:"token"`
	// Ref is a full name, such as refs/heads/master.
	Ref       string `json:"ref"`
	SHA       string `json:"sha"`
	Workflow  string `json:"workflow"`
	EventName string `json:"event_name"`
	RunID     string `json:"run_id"`
	RunNumber string `json:"run_number"`
	// Event is the content of the job's event file.
	Event json.RawMessage `json:"event"`

	id     string
	runner *Runner
}

// NewRunner registers a runner for the jobs that run on ubuntu-latest.
func (r *Repo) NewRunner() *Runner {
	r.t.Helper()
	var registration struct{ Token string }
	r.API(Maintainer, http.MethodPost, "/actions/runners/registration-token", nil, &registration)
	var registered struct{ Runner struct{ UUID, Token string } }
	runner := &Runner{repo: r}
	runner.call("Register", JSON{"name": "stand-in", "token": registration.Token, "labels": []string{"ubuntu-latest"}}, &registered)
	runner.uuid, runner.token = registered.Runner.UUID, registered.Runner.Token
	return runner
}

// Take starts the oldest waiting job. It returns nil if none waits.
func (r *Runner) Take() *Job {
	r.repo.t.Helper()
	var fetched struct {
		Task struct {
			ID      string
			Context *Job
		}
	}
	r.call("FetchTask", JSON{}, &fetched)
	job := fetched.Task.Context
	if job != nil {
		job.id, job.runner = fetched.Task.ID, r
	}
	return job
}

// Input is one of a dispatched job's inputs.
func (j *Job) Input(name string) string {
	var event struct{ Inputs map[string]string }
	_ = json.Unmarshal(j.Event, &event) // other events have no inputs
	return event.Inputs[name]
}

// End ends the job, and with it its token, as "success", "failure" or "cancelled".
func (j *Job) End(result string) {
	j.runner.repo.t.Helper()
	j.runner.call("UpdateTask", JSON{
		"state": JSON{"id": j.id, "result": "RESULT_" + strings.ToUpper(result), "stoppedAt": time.Now().UTC()},
	}, &struct{}{})
}

// Cancelled asks whether Gitea has cancelled the job, as a runner does every second.
func (j *Job) Cancelled() bool {
	j.runner.repo.t.Helper()
	var reply struct{ State struct{ Result string } }
	j.runner.call("UpdateTask", JSON{"state": JSON{"id": j.id}}, &reply)
	return reply.State.Result == "RESULT_CANCELLED"
}

// call speaks the runner protocol in its JSON form.
func (r *Runner) call(method string, in JSON, out any) {
	t := r.repo.t
	t.Helper()
	url := r.repo.Server.URL + "/api/actions/runner.v1.RunnerService/" + method
	req := Must(http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(Must(json.Marshal(in))(t))))(t)
	req.Header = http.Header{"Content-Type": {"application/json"}, "X-Runner-Uuid": {r.uuid}, "X-Runner-Token": {r.token}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatalf("%v", err)
	}
	reply := Must(io.ReadAll(resp.Body))(t)
	_ = resp.Body.Close() // it has been read to its end
	if err := json.Unmarshal(reply, out); err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s: %v: %s", method, resp.Status, err, reply)
	}
}

// Log sends a job's whole log. It comes before End.
func (j *Job) Log(text string) {
	j.runner.repo.t.Helper()
	var rows []JSON
	for line := range strings.SplitSeq(text, "\n") {
		rows = append(rows, JSON{"time": time.Now().UTC(), "content": line})
	}
	j.runner.call("UpdateLog", JSON{"taskId": j.id, "index": 0, "rows": rows, "noMore": true}, &struct{}{})
}
