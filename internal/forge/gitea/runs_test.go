package gitea_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const (
	giteaRunJSON = `{"id": 900, "run_number": %[1]d, "path": "ci.yml@refs/heads/a@b", "head_branch": "a@b", "head_sha": "abc", "event": "push",
		"display_title": "Work", "status": "completed", "conclusion": "failure", "html_url": "http://inside/acme/app/actions/runs/%[1]d",
		"started_at": "1970-01-01T00:00:00Z", "completed_at": %[2]q}`
	forgejoRunJSON = `{"id": 900, "index_in_repo": %[1]d, "workflow_id": "ci.yml", "prettyref": "a@b", "commit_sha": "abc", "event": "push",
		"trigger_event": "push", "title": "Work", "status": "failure", "html_url": "http://inside/acme/app/actions/runs/%[1]d",
		"started": "1970-01-01T01:00:00+01:00", "updated": %[2]q}`
)

func TestARunThatNoRunnerTookIsListed(t *testing.T) {
	t.Parallel()
	const total, perPage = 95, 20
	at := func(number int) time.Time { return time.Date(2026, 3, 1, 0, number, 0, 0, time.UTC) }
	for _, c := range []struct {
		version, shape string
		oldestFirst    bool
	}{
		{"1.26.0", giteaRunJSON, false},
		{"12.0.0+gitea-1.22.0", forgejoRunJSON, true},
		{"14.0.0+gitea-1.22.0", forgejoRunJSON, false},
	} {
		m := newMock(t, c.version)
		var all []string
		for number := total; number > 0; number-- {
			all = append(all, fmt.Sprintf(c.shape, number, at(number).Format(time.RFC3339)))
		}
		if c.oldestFirst {
			slices.Reverse(all)
		}
		m.reply("GET "+mockedRepo+"/actions/tasks", http.StatusOK, `{"total_count": 0, "workflow_runs": []}`)
		m.HandleFunc("GET "+mockedRepo+"/actions/runs", func(w http.ResponseWriter, r *http.Request) {
			page, _ := strconv.Atoi(r.FormValue("page"))
			w.Header().Set("Content-Type", "application/json")
			listed := all[min((page-1)*perPage, total):min(page*perPage, total)]
			_, _ = fmt.Fprintf(w, `{"total_count": %d, "workflow_runs": [%s]}`, total, strings.Join(listed, ","))
		})
		want := forge.Run{
			Number: total, Workflow: "ci.yml", Branch: "a@b", SHA: "abc", Event: "push", Title: "Work", Conclusion: forge.RunFailed,
			URL: m.Links().Home() + "/actions/runs/95", Updated: at(total),
		}
		if runs := giteatest.Must(m.Runs(t.Context(), forge.RunQuery{}))(t); len(runs) == 0 || runs[0] != want {
			t.Fatalf("%s: got %+v,\nwant first %+v", c.version, runs, want)
		}
		runs := giteatest.Must(m.Runs(t.Context(), forge.RunQuery{Since: at(50)}))(t)
		if len(runs) == total || len(runs) < 46 || runs[45].Number != 50 {
			t.Errorf("%s: back to run 50, it lists %d runs", c.version, len(runs))
		}
	}
}

func TestARefusedListOfRunsIsNotAskedForAtEachPass(t *testing.T) {
	t.Parallel()
	m := newMock(t, "1.25.5")
	asked := m.reply("GET "+mockedRepo+"/actions/runs", http.StatusForbidden,
		`{"message": "user should be the owner of the repo", "url": "https://git.example.com/api/swagger"}`)
	m.reply("GET "+mockedRepo+"/actions/tasks", http.StatusOK, `{"total_count": 1, "workflow_runs": [{"run_number": 3, "status": "failure"}]}`)
	for range 3 {
		if runs := giteatest.Must(m.Runs(t.Context(), forge.RunQuery{}))(t); len(runs) != 1 || asked.Load() != 1 {
			t.Fatalf("%+v, after %d refusals", runs, asked.Load())
		}
	}
}

func TestOnlyAnOldForgeIsTakenToLackTheListOfRuns(t *testing.T) {
	t.Parallel()
	for version, old := range map[string]bool{"11.0.1+gitea-1.22.0": true, "1.24.0": true, "1.26.0": false} {
		m := newMock(t, version)
		m.reply("GET "+mockedRepo+"/actions/tasks", http.StatusOK, `{"total_count": 1, "workflow_runs": [{"run_number": 3}]}`)
		if runs, err := m.Runs(t.Context(), forge.RunQuery{}); (len(runs) == 1) != old || forge.Passing(err) == old {
			t.Errorf("%s: %+v, %v", version, runs, err)
		}
	}
}

func TestAForgeThatListsNoRunsSaysSo(t *testing.T) {
	t.Parallel()
	_, err := newMock(t, "1.22.6").Runs(t.Context(), forge.RunQuery{})
	if !errors.Is(err, forge.ErrForbidden) || !strings.Contains(err.Error(), "Gitea 1.22.6 shows no runs to any token; upgrade it to 1.23") {
		t.Errorf("got %v", err)
	}
}
