package gitea

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
)

type team struct {
	ID         int64             `json:"id"`
	Permission string            `json:"permission"`
	Units      map[string]string `json:"units_map"`
}

func administers(level string) bool { return level == "admin" || level == "owner" }

func (t team) writesCode() bool {
	return administers(t.Permission) || t.Units["repo.code"] == "write" || administers(t.Units["repo.code"])
}

// Roster starts from the assignees. They are the writers, unless the repository has a team that may not
// write code: Gitea lists the members of such a team too.
func (r *repo) Roster(ctx context.Context) (forge.Roster, error) {
	roster, err := r.roster(ctx)
	return roster, forge.Wrap(err, "list the writers of %s", r.Name())
}

func (r *repo) roster(ctx context.Context) (forge.Roster, error) {
	assignees, _, err := r.sdk(ctx).GetAssignees(r.owner, r.name) // no version pages this list, or that of the teams
	if err != nil {
		return forge.Roster{}, err
	}
	listed := convert(assignees, login)
	// An organisation is never one. But the repository may have moved from a user to one, and still answer to its old name.
	if owner := (forge.User{Login: r.owner}); slices.ContainsFunc(listed, owner.Is) {
		info, err := r.Info(ctx)
		if err != nil {
			return forge.Roster{}, err
		}
		if owner.Is(info.Name.Owner) {
			return forge.Roster{Writers: listed}, nil
		}
	}
	teams, err := r.teams(ctx)
	if err != nil {
		return forge.Roster{}, err
	}
	if !slices.ContainsFunc(teams, func(t team) bool { return !t.writesCode() }) {
		return forge.Roster{Writers: listed}, nil
	}
	roster := forge.Roster{Mixed: true}
	for _, t := range teams {
		if !t.writesCode() {
			continue
		}
		members, err := r.client.members(ctx, t)
		if forge.Says(err, http.StatusForbidden, "lacks the scope") {
			break
		}
		if err != nil {
			return forge.Roster{}, err
		}
		roster.Writers = append(roster.Writers, members...)
	}
	roster.Writers = slices.Compact(slices.Sorted(slices.Values(roster.Writers)))
	roster.Unplaced = slices.DeleteFunc(listed, func(name string) bool { return slices.Contains(roster.Writers, name) })
	return roster, nil
}

func (r *repo) teams(ctx context.Context) ([]team, error) {
	var teams []team
	err := r.get(ctx, "/teams", &teams)
	if forge.Says(err, http.StatusMethodNotAllowed, "not owned by an organization") {
		return nil, nil
	}
	return teams, err
}

// members is empty for a team that the token's user is not in. Outside the organisation that is a plain 404.
func (c *Client) members(ctx context.Context, t team) ([]string, error) {
	path := fmt.Sprint("/teams/", t.ID)
	members, err := listAll[*sdk.User](ctx, c, path+"/members")
	if forge.StatusOf(err) == http.StatusNotFound {
		// The team itself is behind the same check.
		if _, err = c.call(ctx, http.MethodGet, path, nil, nil); err == nil {
			err = fmt.Errorf("%w: team %d answers, and the list of its members does not", forge.ErrUnavailable, t.ID)
		}
	}
	if forge.StatusOf(err) == http.StatusNotFound || forge.Says(err, http.StatusForbidden, "must be a") {
		return nil, nil
	}
	return convert(members, login), err
}

// ConfirmsWriter can place collaborators, owners and admins, and only for an admin's token or the user's own.
// The endpoint gives a team's writer and its reader the same answer.
func (r *repo) ConfirmsWriter(ctx context.Context, name string) (bool, error) {
	writer, err := r.confirmsWriter(ctx, name)
	return writer, forge.Wrap(err, "read the rights of %s in %s", name, r.Name())
}

func (r *repo) confirmsWriter(ctx context.Context, name string) (bool, error) {
	var answer struct{ Permission string }
	err := r.get(ctx, "/collaborators/"+url.PathEscape(name)+"/permission", &answer)
	switch {
	case forge.Says(err, http.StatusForbidden, "only admins can query"):
		return false, nil
	case err != nil, administers(answer.Permission):
		return err == nil, err
	}
	me, err := r.client.Me(ctx)
	if err != nil && !forge.Says(err, http.StatusForbidden, "lacks the scope") {
		// Its 404 would pass for that of a user who does not exist.
		return false, forge.Doubt(err)
	}
	if me.Is(name) { // the repository tells a token's own right, through a team too
		info, err := r.Info(ctx)
		return info.CanPush, err
	}
	if answer.Permission != "write" {
		return false, nil
	}
	// Older versions and Forgejo also say "write" of a team that writes only its wiki or its issues.
	teams, err := r.teams(ctx)
	misleads := func(t team) bool { return t.Permission == "write" && !t.writesCode() }
	return err == nil && !slices.ContainsFunc(teams, misleads), err
}
