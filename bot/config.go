package bot

import (
	"context"
	"fmt"
	"strings"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
)

// configContext names the commit status that reports a broken config.
const configContext = "landfall/config"

// configRules reports a broken config on the default branch's head. A sound one costs no request,
// except once, to mark the commit that mended it.
func configRules() []rule {
	wasBroken := false
	return []rule{{
		name:   "config",
		wakes:  []forge.EventKind{forge.EventPush},
		inputs: func(p *pass) string { return p.Head() },
		run: func(ctx context.Context, p *pass) error {
			status := forge.Status{Context: configContext, State: forge.Success, Description: "the config is valid again"}
			if p.ConfigFault != nil {
				p.warn("the newest valid version of the config is used, because of: %s", p.ConfigFault)
				status = faultStatus(p.ConfigFault, p.Repo.Links().File(p.Refs.Default, p.ConfigFault.File))
			} else if !wasBroken || p.Head() == "" {
				return nil
			}
			err := showStatus(ctx, p, status)
			if err != nil && forge.StatusOf(err) != 0 && !forge.Passing(err) {
				p.warn("%v", err) // a token that may not is no reason to try again
				err = nil
			}
			wasBroken = p.ConfigFault != nil || err != nil
			return err
		},
	}}
}

func faultStatus(fault *config.Error, page string) forge.Status {
	first, _, _ := strings.Cut(fault.Error(), "\n")
	more := ""
	if n := len(fault.Problems) - 1; n > 0 {
		more = fmt.Sprintf(" (and %d more)", n)
	}
	if runes, room := []rune(first), forge.MaxDescription-len(more); len(runes) > room {
		first = string(runes[:room-1]) + "…"
	}
	return forge.Status{
		Context: configContext, State: forge.Failure, Description: first + more,
		TargetURL: fmt.Sprintf("%s#L%d", page, max(fault.Problems[0].Line, 1)),
	}
}

func showStatus(ctx context.Context, p *pass, status forge.Status) error {
	head := p.Head()
	posted, err := p.Repo.Statuses(ctx, head)
	if latest, _ := forge.LatestStatus(posted, status.Context); err != nil || latest.Says(status) {
		return err
	}
	return p.apply.Apply(ctx, change.Change{
		Action: "set status", Subject: status.Context + " on " + forge.Short(head), Reason: status.Description,
		Do: func(ctx context.Context) error { return p.Repo.SetStatus(ctx, head, status) },
	})
}
