package voice

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
)

// Roster returns what the forge's lists say of the writers. They are read once per Voice.
func (v *Voice) Roster(ctx context.Context) (forge.Roster, error) {
	return v.roster.get(func() (forge.Roster, error) { return v.forge.Roster(ctx) })
}

// IsWriter reports whether a user is certain to have write access, by the config or by the forge's word.
func (v *Voice) IsWriter(ctx context.Context, user forge.User) (bool, error) {
	if slices.ContainsFunc(v.setting.Maintainers(), user.Is) {
		return true, nil
	}
	roster, err := v.Roster(ctx)
	switch {
	case err != nil:
		return false, err
	case slices.ContainsFunc(roster.Writers, user.Is):
		return true, nil
	case user.Login == "", user.Deleted, !roster.Partial && !slices.ContainsFunc(roster.Unplaced, user.Is):
		return false, nil
	}
	answer, _ := v.confirmed.LoadOrStore(strings.ToLower(user.Login), new(memo[bool]))
	return answer.(*memo[bool]).get(func() (bool, error) { return v.forge.ConfirmsWriter(ctx, user.Login) })
}

// Unplaced reports whether a user whom IsWriter has turned down may be a writer all the same.
func (v *Voice) Unplaced(user forge.User) bool {
	return slices.ContainsFunc(v.roster.peek().Unplaced, user.Is)
}

// NoAccess says, in Markdown, why IsWriter has turned a user down and how to mend that.
// It is to follow the words "it needs write access to this repository, ".
func (v *Voice) NoAccess(user forge.User) string {
	name := markdown.Code(user.Login)
	if !v.Unplaced(user) {
		return fmt.Sprintf("which %s does not have. Ask a maintainer to give it.", name)
	}
	return fmt.Sprintf("and the forge does not tell the bot whether %s has it. If so, a maintainer can add that login to `maintainers` "+
		"in `.landfall.yml`; `landfall doctor` prints the line.", name)
}

// NoRights is the code of RefuseCommand's refusal.
const NoRights = "no_rights"

// RefuseCommand is the answer to a writers' command from someone else.
func (v *Voice) RefuseCommand(name string, by forge.User) error {
	return change.RefuseAs(NoRights,
		"`/%s` was not run: it needs write access to this repository, %s Anyone may use `/help` and `/status`.",
		name, v.NoAccess(by))
}
