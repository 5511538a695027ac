package giteatest

import (
	"fmt"
	"maps"
	"net/http"

	"landfall/internal/forge"
)

// LineComment is a review's comment on a line of the new file, or with a negative Line of the old one.
type LineComment struct {
	Path string
	Line int
	Body string
}

// Review submits a review of a pull request's head as an account, and returns its id.
func (r *Repo) Review(user string, pull int, state forge.ReviewState, body string, comments ...LineComment) int64 {
	r.t.Helper()
	events := map[forge.ReviewState]string{
		forge.Approved: "APPROVED", forge.ChangesRequested: "REQUEST_CHANGES", forge.CommentOnly: "COMMENT",
	}
	var lines []JSON
	for _, c := range comments {
		lines = append(lines, JSON{"path": c.Path, "body": c.Body, "new_position": max(c.Line, 0), "old_position": max(-c.Line, 0)})
	}
	var made struct{ ID int64 }
	review := JSON{"event": events[state], "body": body, "comments": lines}
	r.API(user, http.MethodPost, fmt.Sprintf("/pulls/%d/reviews", pull), review, &made)
	return made.ID
}

// Dismiss dismisses a review as the maintainer.
func (r *Repo) Dismiss(pull int, review int64) {
	r.t.Helper()
	r.API(Maintainer, http.MethodPost, fmt.Sprintf("/pulls/%d/reviews/%d/dismissals", pull, review), JSON{"message": "Settled"}, nil)
}

// RequireChecks protects a branch so that only the maintainer may push, and a merge needs these checks.
// Options, such as "required_approvals" or "block_on_outdated_branch", go to Gitea's API.
func (r *Repo) RequireChecks(branch string, patterns []string, options ...JSON) {
	r.t.Helper()
	rule := JSON{
		"rule_name": branch, "enable_status_check": true, "status_check_contexts": patterns,
		"enable_push": true, "enable_push_whitelist": true, "push_whitelist_usernames": []string{Maintainer},
	}
	for _, o := range options {
		maps.Copy(rule, o)
	}
	r.API(Maintainer, http.MethodPost, "/branch_protections", rule, nil)
}
