package payload_test

import (
	"errors"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/payload"
)

func TestGitHubsAndForgejosOwnEventsAreRead(t *testing.T) {
	const repo = `"repository": {"full_name": "acme/app", "created_at": 1700000000}`
	sha, zero := strings.Repeat("a", 40), strings.Repeat("0", 40)
	for _, tt := range []struct {
		name, data string
		want       forge.Event
	}{
		{"action_run_failure", `{"action": "failure", "prior_status": "running", "run": {"id": 7, "prettyref": "main", "commit_sha": "` + sha + `", ` + repo + `}}`,
			forge.Event{Kind: forge.EventRun, Action: "completed", RunID: 7, Ref: "main", SHA: sha}},
		{"push", `{"ref": "refs/heads/wave/1", "before": "` + sha + `", "after": "` + zero + `", "deleted": true, "head_commit": null, ` + repo + `}`,
			forge.Event{Kind: forge.EventPush, Ref: "wave/1", Before: sha, SHA: zero}},
		{"workflow_run", `{"action": "completed", "workflow_run": {"id": 30000000000, "head_branch": null, "head_sha": "` + sha + `"}, ` + repo + `}`,
			forge.Event{Kind: forge.EventRun, Action: "completed", RunID: 30_000_000_000, SHA: sha}},
		{"pull_request_rejected", `{"action": "reviewed", "pull_request": {"number": 4}, "review": {"content": "No"}, ` + repo + `}`,
			forge.Event{Kind: forge.EventPull, Action: "reviewed", Number: 4}},
		{"pull_request_comment", `{"action": "reviewed", "pull_request": {"number": 4}, ` + repo + `}`,
			forge.Event{Kind: forge.EventPull, Action: "reviewed", Number: 4}},
		{"issues", `{"action": "labeled", "issue": {"number": 3, "body": null}, "label": {"name": "wave/ready"}, ` + repo + `}`,
			forge.Event{Kind: forge.EventIssue, Action: "labeled", Number: 3}},
	} {
		if name, got, err := payload.Parse(tt.name, []byte(tt.data)); err != nil || got != tt.want || name.String() != "acme/app" {
			t.Errorf("%s: %s, %+v, %v", tt.name, name, got, err)
		}
	}
	for name, data := range map[string]string{
		"ping": `{"zen": "Hello", "hook_id": 1, ` + repo + `}`, "installation": `{"action": "created", "repositories": []}`,
	} {
		if _, _, err := payload.Parse(name, []byte(data)); !errors.Is(err, payload.ErrNoInterest) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
