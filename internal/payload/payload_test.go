package payload_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/payload"
)

type delivery struct {
	Headers map[string]string
	Body    json.RawMessage
}

func deliveries(t testing.TB) map[string]delivery {
	t.Helper()
	paths, _ := filepath.Glob("../../testdata/payloads/*.json")
	all := map[string]delivery{}
	for _, path := range paths {
		var d delivery
		data, err := os.ReadFile(path)
		if err = errors.Join(err, json.Unmarshal(data, &d)); err != nil {
			t.Fatal(err)
		}
		all[strings.TrimSuffix(filepath.Base(path), ".json")] = d
	}
	return all
}

func TestRealDeliveriesSayWhereToLook(t *testing.T) {
	all := deliveries(t)
	for name, holds := range map[string]func(forge.Event) bool{
		"push": func(e forge.Event) bool {
			return e.Kind == forge.EventPush && len(e.Before) == 40 && !strings.HasPrefix(e.Ref, "refs/")
		},
		"push_new_branch":           func(e forge.Event) bool { return e.Before != "" && forge.IsZero(e.Before) },
		"delete_branch":             func(e forge.Event) bool { return e.Kind == forge.EventPush && e.Ref != "" && e.SHA == "" },
		"push_tag":                  func(e forge.Event) bool { return e.Kind == forge.EventTag && e.Ref != "" },
		"release_published":         func(e forge.Event) bool { return e.Kind == forge.EventTag && e.Ref != "" },
		"issues_label_added":        func(e forge.Event) bool { return e.Kind == forge.EventIssue && e.Number > 0 },
		"issue_comment_created":     func(e forge.Event) bool { return e.Kind == forge.EventComment && e.CommentID > 0 && e.Digest != "" },
		"pull_request_synchronized": func(e forge.Event) bool { return e.Kind == forge.EventPull && e.Number > 0 && len(e.SHA) == 40 },
		"status":                    func(e forge.Event) bool { return e.Kind == forge.EventStatus && e.Context != "" && len(e.SHA) == 40 },
		"workflow_job_completed":    func(e forge.Event) bool { return e.Kind == forge.EventRun && e.RunID > 0 },
		"workflow_run_completed":    func(e forge.Event) bool { return e.Kind == forge.EventRun && e.RunID > 0 && e.Action == "completed" },
	} {
		repo, event, err := payload.Parse(all[name].Headers["X-Gitea-Event"], all[name].Body)
		if err != nil || repo.Name == "" || !holds(event) {
			t.Errorf("%s: %v, %+v, %v", name, repo, event, err)
		}
	}
}

func TestAMalformedPayloadIsNotMerelyUninteresting(t *testing.T) {
	const repo = `"repository": {"full_name": "acme/app"}`
	for _, c := range []struct {
		event, body string
		malformed   bool
	}{
		{"push", `{"ref": "refs/notes/x", ` + repo + `}`, false},
		{"wiki", `{"comment": "text", ` + repo + `}`, false},
		{"ping", `{}`, false},
		{"ping", `{`, true},
		{"push", `[]`, true},
		{"push", `{"ref": "refs/heads/a", "repository": {"full_name": "../x"}}`, true},
		{"push", `{"ref": "refs/heads/a", "before": "--all", ` + repo + `}`, true},
	} {
		if _, _, err := payload.Parse(c.event, []byte(c.body)); err == nil || errors.Is(err, payload.ErrNoInterest) == c.malformed {
			t.Errorf("%s %s: %v", c.event, c.body, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, d := range deliveries(f) {
		f.Add(d.Headers["X-Gitea-Event"], []byte(d.Body))
	}
	f.Fuzz(func(t *testing.T, name string, body []byte) {
		repo, event, err := payload.Parse(name, body)
		if err != nil {
			return
		}
		stored, _ := json.Marshal(event)
		if _, err := forge.ParseRepoName(repo.String()); err != nil || event.Kind == "" || len(stored) > 20<<10 {
			t.Fatalf("%v, %+v", repo, event)
		}
	})
}
