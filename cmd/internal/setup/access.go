package setup

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"landfall/internal/forge"
)

const issueScope = "write:issue"

func (e *exam) repository() {
	if e.info.Name.Key() != e.Repo.Key() {
		e.add(Warning, "repository",
			"it is now "+e.info.Name.String()+", and the forge redirects the old name only until something else takes it",
			"use the new name in --repo")
	}
	if e.info.Archived {
		e.add(Problem, "repository", "it is archived, so the bot can write nothing", "unarchive it in its settings")
	}
	if e.info.Mirror {
		e.add(Problem, "repository", "it is a mirror, which cannot keep cursors or a ledger", "run Landfall on the repository that it mirrors")
	}
	if e.info.ExternalTracker {
		e.Note("repository", "its issues are in an external tracker, so Landfall closes none and runs no waves. Tags work as ever", "")
	} else if !e.info.HasIssues {
		e.add(Problem, "repository", "its built-in issue tracker is switched off", "switch it on in the repository's settings")
	}
}

func (e *exam) rights(ctx context.Context) error {
	if !e.HasToken {
		return nil
	}
	if !e.info.CanPush && !e.me.Actions {
		e.add(Problem, "rights", e.user()+" has no write access to "+e.Repo.String(), "add that user as a collaborator who may write")
		return nil
	}
	issues := forge.RightsUnknown
	if e.info.HasIssues && !slices.Contains(e.lacks, issueScope) {
		var err error
		issues, err = e.v.Repo.IssueRights(ctx)
		if err != nil {
			return err
		}
	}
	mend := "give its team write access to the unit Issues, or add that user as a collaborator who may write"
	if e.me.Actions {
		mend = "put `issues: write` under the workflow's permissions"
	}
	switch issues {
	case forge.RightsNone:
		e.add(Problem, "rights", e.user()+" may not see the issues of "+e.Repo.String()+", so none can be closed", mend)
	case forge.RightsRead:
		e.add(Problem, "rights", e.user()+" may only read the issues of "+e.Repo.String()+", so none can be closed", mend)
	default:
		e.add(OK, "rights", e.user()+" may write to "+e.Repo.String(), "")
	}
	return nil
}

// git begins a fetch, and a push if the user may push, and goes no further. The cursors and the ledger are written that way.
func (e *exam) git(ctx context.Context) error {
	services := []string{"git-upload-pack"}
	if e.info.CanPush && !e.info.Archived && !e.info.Mirror && !slices.Contains(e.lacks, "write:repository") {
		services = append(services, "git-receive-pack")
	}
	for _, service := range services {
		if err := e.beginGit(ctx, service); err != nil {
			e.add(Problem, "git", "git over HTTP does not work, so no cursor or ledger can be written: "+forge.Wrap(err, "%s", service).Error(),
				"on Gitea and Forgejo, set DISABLE_HTTP_GIT = false under [repository] in app.ini; and have a proxy pass git's requests")
			return ctx.Err()
		}
	}
	e.add(OK, "git", "git over HTTP works", "")
	return nil
}

func (e *exam) beginGit(ctx context.Context, service string) error {
	remote, client := e.Client.Repo(e.info.Name).Git()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, remote+"/info/refs?service="+service, nil)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if refusal, ok := errors.AsType[*forge.Error](err); ok {
		return &forge.Error{Kind: refusal.Kind, Status: refusal.Status, Cause: refusal.Cause} // its own mend is for the API
	}
	if err != nil {
		return err
	}
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "application/x-"+service) {
		err = errors.New("the answer is not git's")
	}
	return errors.Join(err, resp.Body.Close())
}
