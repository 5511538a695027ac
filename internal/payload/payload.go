// Package payload reads where to look from a webhook delivery or a runner's event file, of any forge.
// It keeps no address and no text of a user's.
package payload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"landfall/internal/forge"
)

// ErrNoInterest is a well-formed event that wakes no rule.
var ErrNoInterest = errors.New("the event is of no interest")

type body struct {
	Action     string     `json:"action"`
	Ref        string     `json:"ref"`
	RefType    string     `json:"ref_type"`
	Before     string     `json:"before"`
	After      string     `json:"after"`
	SHA        string     `json:"sha"`
	Context    string     `json:"context"`
	Repository repository `json:"repository"`
	Issue      struct {
		Number int `json:"number"`
	} `json:"issue"`
	Comment struct {
		ID   int64  `json:"id"`
		Body string `json:"body"`
	} `json:"comment"`
	Pull struct {
		Number int `json:"number"`
		Head   struct {
			Ref string `json:"ref"`
			SHA string `json:"sha"`
		} `json:"head"`
	} `json:"pull_request"`
	Release struct {
		Tag string `json:"tag_name"`
	} `json:"release"`
	Check struct {
		Name string `json:"name"`
		SHA  string `json:"head_sha"`
	} `json:"check_run"`
	Run run `json:"workflow_run"`
	Job run `json:"workflow_job"`
	// ForgejoRun holds the repository, which the payload around it lacks.
	ForgejoRun struct {
		ID         int64      `json:"id"`
		Ref        string     `json:"prettyref"`
		SHA        string     `json:"commit_sha"`
		Repository repository `json:"repository"`
	} `json:"run"`
}

type repository struct {
	FullName string `json:"full_name"`
}

type run struct {
	ID     int64  `json:"id"`
	RunID  int64  `json:"run_id"`
	SHA    string `json:"head_sha"`
	Branch string `json:"head_branch"`

	Number     int64            `json:"run_number"`
	Path       string           `json:"path"`
	Event      string           `json:"event"`
	Conclusion forge.Conclusion `json:"conclusion"`
}

func (r run) ended() forge.EndedRun {
	if r.Conclusion == "timed_out" || r.Conclusion == "startup_failure" {
		r.Conclusion = forge.RunFailed
	}
	file, _, _ := strings.Cut(r.Path, "@") // Gitea adds the ref
	return forge.EndedRun{Workflow: file[strings.LastIndex(file, "/")+1:], Number: r.Number, Event: r.Event, Conclusion: r.Conclusion}
}

// Parse reads an event. name is the forge's word for it, from a header or GITHUB_EVENT_NAME.
// With ErrNoInterest the repository is still returned, if the payload names one.
func Parse(name string, data []byte) (forge.RepoName, forge.Event, error) {
	var b body
	err := json.Unmarshal(data, &b)
	event, wanted := b.event(name)
	repo, repoErr := forge.ParseRepoName(cmp.Or(b.Repository, b.ForgejoRun.Repository).FullName)
	// An event of another kind may give these keys other types.
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && (wanted || !mistyped):
		return forge.RepoName{}, forge.Event{}, fmt.Errorf("the payload is not the JSON of a %.40q event: %w", name, err)
	case !wanted:
		return repo, forge.Event{}, ErrNoInterest
	case repoErr != nil:
		return forge.RepoName{}, forge.Event{}, fmt.Errorf("repository.full_name: %w", repoErr)
	}
	if err := check(event); err != nil {
		return forge.RepoName{}, forge.Event{}, err
	}
	if event.Kind == "" {
		return repo, forge.Event{}, ErrNoInterest
	}
	return repo, event, nil
}

// event reports whether events of this name are read. One about another sort of ref has no Kind.
func (b *body) event(name string) (forge.Event, bool) {
	e := forge.Event{Action: b.Action}
	switch name {
	case "push":
		e.Before, e.SHA = b.Before, b.After
		if branch, ok := strings.CutPrefix(b.Ref, "refs/heads/"); ok {
			e.Kind, e.Ref = forge.EventPush, branch
		} else if tag, ok := strings.CutPrefix(b.Ref, "refs/tags/"); ok {
			e.Kind, e.Ref = forge.EventTag, tag
		}
	case "create", "delete":
		// A new branch is left to the push that follows, which says where it began.
		e.Action, e.Ref = name, b.Ref
		if b.RefType == "tag" {
			e.Kind, e.Ref = forge.EventTag, strings.TrimPrefix(b.Ref, "refs/tags/")
		} else if b.RefType == "branch" && name == "delete" {
			e.Kind, e.Ref = forge.EventPush, strings.TrimPrefix(b.Ref, "refs/heads/")
		}
	case "release":
		e.Kind, e.Ref = forge.EventTag, b.Release.Tag
	case "issues":
		e.Kind, e.Number = forge.EventIssue, b.Issue.Number
	case "issue_comment":
		e.Kind, e.Number, e.CommentID = forge.EventComment, b.Issue.Number, b.Comment.ID
		if b.Action == "created" && b.Comment.Body != "" {
			e.Digest = forge.Digest(b.Comment.Body)
		}
	case "pull_request", "pull_request_target", "pull_request_review", "pull_request_review_comment",
		"pull_request_approved", "pull_request_rejected", "pull_request_comment": // the last three are Gitea's reviews
		e.Kind = forge.EventPull
		e.Number = b.Pull.Number
		e.Ref = b.Pull.Head.Ref
		e.SHA = b.Pull.Head.SHA
	case "status":
		e.Kind, e.SHA, e.Context = forge.EventStatus, b.SHA, b.Context
	case "check_run":
		e.Kind, e.SHA, e.Context = forge.EventStatus, b.Check.SHA, b.Check.Name
	case "workflow_run", "workflow_job":
		r := cmp.Or(b.Job, b.Run)
		e.Kind = forge.EventRun
		e.RunID = cmp.Or(r.RunID, r.ID)
		e.Ref = r.Branch
		e.SHA = r.SHA
		if b.Action == "completed" && b.Run.Path != "" {
			e.Ended = b.Run.ended()
		}
	case "action_run_failure", "action_run_success", "action_run_recover":
		e.Kind = forge.EventRun
		e.Action = "completed"
		e.RunID = b.ForgejoRun.ID
		e.Ref = b.ForgejoRun.Ref
		e.SHA = b.ForgejoRun.SHA
	default:
		return forge.Event{}, false
	}
	return e, true
}

// maxField is far above any real ref or status name, and bounds what the server stores.
const maxField = 1024

func check(e forge.Event) error {
	for _, sha := range []string{e.Before, e.SHA} {
		if len(sha) > 64 || strings.Trim(sha, "0123456789abcdef") != "" {
			return fmt.Errorf("%.80q in the payload is not a commit id", sha)
		}
	}
	for _, field := range []string{e.Action, e.Ref, e.Context, e.Ended.Workflow, e.Ended.Event, string(e.Ended.Conclusion)} {
		if len(field) > maxField || strings.ContainsRune(field, 0) {
			return fmt.Errorf("%.80q in the payload is not a name", field)
		}
	}
	if e.Number < 0 || e.CommentID < 0 || e.RunID < 0 {
		return errors.New("the payload holds a negative id")
	}
	return nil
}
