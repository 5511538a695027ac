package bot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/markdown"
	"landfall/internal/redact"
	"landfall/internal/voice"
)

// owedCommands holds, by issue, the first request that a fault kept from its answer. The next pass tries it again.
type owedCommands map[int]request

// isFixableRefusal reports whether the forge has refused in a way that a person may yet mend, as by giving a right back.
func isFixableRefusal(err error) bool {
	if errors.Is(err, gitremote.ErrRefused) { // a protected ledger refuses with no status
		return true
	}
	return forge.StatusOf(err) != 0 && unlessGone(err) != nil && (errors.Is(err, forge.ErrForbidden) || errors.Is(err, forge.ErrInvalid))
}

// report returns the faults. Where one will not pass by itself it also says so on the issue, in one
// comment that is deleted once nothing waits there.
func (owed owedCommands) report(ctx context.Context, p *pass, comments []forge.Comment) error {
	notice := voice.Mark{Kind: "reply", Key: "owed"}
	var faults []error
	for _, issue := range slices.Sorted(maps.Keys(owed)) {
		req := owed[issue]
		faults = append(faults, req.fault)
		if !isFixableRefusal(req.fault) {
			continue
		}
		text := fmt.Sprintf("`/%s` has to wait, since the forge refused a request.\n\n%s\n\n"+
			"It runs by itself once that is mended; `landfall doctor` checks the set-up. To withdraw it, delete its comment.",
			req.lines[0].Name, markdown.Block(markdown.Clip(redact.Text(req.fault.Error(), p.opts.Secrets...), 2000)))
		if changes, err := p.Voice.Keep(ctx, issue, notice, text, "a command waits"); err == nil {
			_ = p.apply.Apply(ctx, changes...) // most likely refused for the reason that is returned
		}
	}
	for _, c := range comments {
		if _, waits := owed[c.Issue]; waits || !voice.Carries(c.Body, notice) {
			continue
		}
		counts, err := p.Voice.Counts(ctx, c)
		if counts {
			err = p.apply.Apply(ctx, change.Change{
				Action: "delete comment", Subject: voice.Subject(c.Issue), Reason: "no command waits any more",
				Do: func(ctx context.Context) error { return p.Repo.DeleteComment(ctx, c.ID) },
			})
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}
