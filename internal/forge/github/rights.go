package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
)

// Roster is always partial: in an organisation, the token of a job or an app may see only some of the
// collaborators. The assignees are no help, since on GitHub they include readers.
func (r *repo) Roster(ctx context.Context) (forge.Roster, error) {
	users, err := list[*sdk.User](ctx, r.session, r.path("/collaborators"), nil)
	if mayNotAsk(err) {
		return forge.Roster{Partial: true}, nil
	}
	users = slices.DeleteFunc(users, func(u *sdk.User) bool { return !u.GetPermissions()["push"] })
	return forge.Roster{Writers: convert(users, (*sdk.User).GetLogin), Partial: true}, forge.Wrap(err, "list the writers of %s", r.Name())
}

func (r *repo) ConfirmsWriter(ctx context.Context, login string) (bool, error) {
	var answer sdk.RepositoryPermissionLevel
	err := r.get(ctx, r.path("/collaborators/%s/permission", url.PathEscape(login)), &answer)
	if mayNotAsk(err) {
		return false, nil
	}
	level := answer.GetPermission() // "maintain" is given as "write"
	return level == "write" || level == "admin", forge.Wrap(err, "read the rights of %s in %s", login, r.Name())
}

func mayNotAsk(err error) bool {
	return withheld(err) || forge.Says(err, http.StatusForbidden, "must have push access")
}
