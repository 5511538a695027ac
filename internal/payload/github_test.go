package payload_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/githubtest/openapi"
	"landfall/internal/payload"
)

// example is what an event's place can be told from.
type example struct {
	Action, Ref, After, SHA string
	RefType                 string `json:"ref_type"`
	Repository              struct {
		FullName string `json:"full_name"`
	}
	Issue   struct{ Number int }
	Comment struct{ ID int64 }
	Pull    struct {
		Number int
		Head   struct{ Ref, SHA string }
	} `json:"pull_request"`
	Release struct {
		Tag string `json:"tag_name"`
	}
	Run struct {
		ID   int64
		Path string
	} `json:"workflow_run"`
	Job struct {
		Run int64 `json:"run_id"`
	} `json:"workflow_job"`
}

func (x example) isReadAs(name string, e forge.Event) bool {
	switch name {
	case "push":
		under := map[forge.EventKind]string{forge.EventPush: "refs/heads/", forge.EventTag: "refs/tags/"}
		return x.Ref == under[e.Kind]+e.Ref && e.SHA == x.After
	case "create", "delete":
		return e.Ref == x.Ref && (e.Kind == forge.EventTag) == (x.RefType == "tag")
	case "release":
		return e.Kind == forge.EventTag && e.Ref == x.Release.Tag
	case "issues":
		return e.Kind == forge.EventIssue && e.Number == x.Issue.Number && e.Action == x.Action
	case "issue_comment":
		return e.Kind == forge.EventComment && e.Number == x.Issue.Number && e.CommentID == x.Comment.ID &&
			(e.Digest != "") == (x.Action == "created")
	case "pull_request", "pull_request_review", "pull_request_review_comment":
		return e.Kind == forge.EventPull && e.Number == x.Pull.Number && e.Ref == x.Pull.Head.Ref && e.SHA == x.Pull.Head.SHA
	case "check_run":
		return e.Kind == forge.EventStatus && len(e.SHA) == 40 && e.Context != ""
	case "status":
		return e.Kind == forge.EventStatus && e.SHA == x.SHA && e.Context != ""
	}
	ended := x.Action == "completed" && x.Run.Path != "" // the oldest example names no file
	return e.Kind == forge.EventRun && e.RunID == cmp.Or(x.Run.ID, x.Job.Run) && e.SHA != "" && (e.Ended.Workflow != "") == ended
}

func TestEveryExampleOfGitHubsIsReadOrOfNoInterest(t *testing.T) {
	if testing.Short() {
		t.Skip("needs GitHub's webhook examples")
	}
	read := map[string]int{}
	const names = "push create delete release issues issue_comment pull_request pull_request_review " +
		"pull_request_review_comment status workflow_run workflow_job check_run"
	for name := range strings.FieldsSeq(names) {
		read[name] = 0
	}
	for _, event := range giteatest.Must(openapi.Events(t.Context()))(t) {
		_, wanted := read[event.Name]
		for i, data := range event.Examples {
			var x example
			if wanted && json.Unmarshal(data, &x) != nil {
				t.Fatalf("%s %d does not decode", event.Name, i)
			}
			repo, got, err := payload.Parse(event.Name, data)
			switch {
			case !wanted, event.Name == "create" && x.RefType == "branch":
				if !errors.Is(err, payload.ErrNoInterest) {
					t.Errorf("%s %d: %+v, %v", event.Name, i, got, err)
				}
			case err != nil, repo.String() != x.Repository.FullName, !x.isReadAs(event.Name, got):
				t.Errorf("%s %d: %s, %+v, %v", event.Name, i, repo, got, err)
			default:
				read[event.Name]++
			}
		}
	}
	for name, count := range read {
		if count == 0 {
			t.Errorf("no example of %s was read", name)
		}
	}
}
