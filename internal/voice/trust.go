package voice

import (
	"cmp"
	"context"
	"slices"
	"time"

	"landfall/internal/forge"
)

// FirstPass is when an account first made a pass, as a ref records it. Login is empty where it is not known.
type FirstPass struct {
	forge.Moment
	Login string
}

// Setting is what the repository itself says about whom to trust.
type Setting interface {
	// Maintainers lists those whom the config names as writers.
	Maintainers() []string
	// FirstPasses is oldest first, and never empty.
	FirstPasses() []FirstPass
}

// Me returns the token's user, or the zero User if the token may not ask and has written nothing yet.
func (v *Voice) Me(ctx context.Context) (forge.User, error) {
	return v.me.get(func() (forge.User, error) {
		me, err := v.whoami(ctx)
		if err != nil && !forge.Passing(err) { // forges word this refusal in many ways, so it must come twice
			me, err = v.whoami(ctx)
		}
		if err != nil && !forge.Passing(err) && ctx.Err() == nil {
			return forge.User{}, nil
		}
		return me, err
	})
}

// Trusts reports whether a user may speak for the bot. The server, a CI step and a terminal have different
// names, so every writer may, and the Actions user, an app and this token's own.
func (v *Voice) Trusts(ctx context.Context, user forge.User) (bool, error) {
	if user.Actions || user.App || user.Is(v.me.peek().Login) {
		return true, nil
	}
	writer, unknown := v.IsWriter(ctx, user)
	if writer {
		return true, nil
	}
	me, err := v.Me(ctx) // a site administrator is on no list of writers
	if user.Is(me.Login) {
		return true, nil
	}
	return false, cmp.Or(unknown, err)
}

// Counts reports whether a comment's marks count. They do if its author is trusted, or was when the comment was
// last changed. Otherwise the bot would repeat all that it said under an earlier account.
func (v *Voice) Counts(ctx context.Context, c forge.Comment) (bool, error) {
	if trusted, err := v.Trusts(ctx, c.Author); trusted || err != nil {
		return trusted, err
	}
	passes := v.setting.FirstPasses()
	if byEarlierAccount(passes, c) {
		return true, nil
	}
	// A comment from before the first recorded pass counts if the forge lists its author at all.
	if !passes[0].Follows(c) {
		return false, nil
	}
	roster, err := v.Roster(ctx)
	return slices.ContainsFunc(roster.Unplaced, c.Author.Is), err
}

// CountsSince is Counts for what has no time of edit to go by, such as a reaction or an issue's text.
func (v *Voice) CountsSince(ctx context.Context, author forge.User, created time.Time) (bool, error) {
	return v.Counts(ctx, forge.Comment{Author: author, Created: created, Updated: created})
}

// byEarlierAccount reports whether the bot wrote a comment under an account that another has followed since.
func byEarlierAccount(passes []FirstPass, c forge.Comment) bool {
	own := slices.IndexFunc(passes, func(p FirstPass) bool { return c.Author.Is(p.Login) || c.Author.Deleted && p.Login != "" })
	return own >= 0 && slices.ContainsFunc(passes, func(p FirstPass) bool {
		return p.Login != "" && p.Login != passes[own].Login && !p.Before(passes[own].Moment) && p.Follows(c)
	})
}

// Marks returns a comment's marks if they count. It asks the forge only if there are any.
func (v *Voice) Marks(ctx context.Context, c forge.Comment) ([]Mark, error) {
	marks := ParseMarks(c.Body)
	if len(marks) == 0 {
		return nil, nil
	}
	if counts, err := v.Counts(ctx, c); !counts {
		return nil, err
	}
	return marks, nil
}
