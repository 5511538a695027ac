package bot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/view"
)

// configContext names the commit status that reports a broken config.
const configContext = "landfall/config"

// configReporter tells of a broken config, on the default branch's head. A sound one costs no request, except once:
// to mark the commit that mended it, or to look for a mark that a push to the extended repository has outdated.
type configReporter struct{ wasBroken, looked bool }

func configRules() []rule {
	r := &configReporter{}
	return []rule{{
		name: "config", wakes: []forge.EventKind{forge.EventPush}, run: r.run,
		inputs: func(p *pass) string { return fmt.Sprint(p.Head(), p.ConfigFault, p.BaseFault) },
	}, {
		name: "extends", wakes: []forge.EventKind{forge.EventPush}, run: warnOfBase,
	}}
}

func (r *configReporter) run(ctx context.Context, p *pass) error {
	p.outcome.Warnings = append(p.outcome.Warnings, p.Origins.Doubts()...)
	status := forge.Status{Context: configContext, State: forge.Success, Description: "the config is valid again"}
	lost, baseLost := errors.AsType[*view.BaseError](p.BaseFault)
	switch {
	case p.Head() == "", forge.Passing(p.BaseFault):
		return nil
	case baseLost:
		status = baseStatus(lost)
	case p.ConfigFault != nil:
		p.warn("the newest valid version of the config is used, because of: %s", p.ConfigFault)
		status = faultStatus(p.ConfigFault, p.Repo.Links().File(p.Refs.Default, p.ConfigFault.File))
	case !r.wasBroken && (p.Base == nil || r.looked):
		r.looked = p.Base != nil
		return nil
	}
	broken := status.State == forge.Failure
	err := showStatus(ctx, p.View, p.apply, status, broken || r.wasBroken)
	r.wasBroken = broken || r.wasBroken && err != nil
	r.looked = err == nil && p.Base != nil
	if forge.StatusOf(err) != 0 && !forge.Passing(err) { // a token that may not is no reason to fail the pass
		p.warn("%v", err)
		p.owes = true
		return nil
	}
	return err
}

func warnOfBase(_ context.Context, p *pass) error {
	if p.BaseFault != nil {
		p.warn("the last good version of the extended config is used, because of: %s", p.BaseFault)
	}
	return nil
}

// reportNoConfig shows in the repository why no pass can be made, if that is for what its config extends.
func (b *Bot) reportNoConfig(ctx context.Context, err error) {
	fault, is := errors.AsType[view.NoConfigError](err)
	if !is || fault.View.Head() == "" {
		return
	}
	log := b.opts.Logger.With("repo", fault.View.Repo.Name().String())
	err = showStatus(ctx, fault.View, change.NewApplier(b.opts.DryRun, log), baseStatus(fault.BaseError), true)
	if err != nil {
		log.DebugContext(ctx, "the config's status cannot be set", "error", err)
	}
}

func baseStatus(fault *view.BaseError) forge.Status {
	return forge.Status{Context: configContext, State: forge.Failure, Description: description(fault, "")}
}

// description is a fault's first line and a suffix, cut to fit in a status.
func description(fault error, suffix string) string {
	first, _, _ := strings.Cut(fault.Error(), "\n")
	if runes, room := []rune(first), forge.MaxDescription-len(suffix); len(runes) > room {
		first = string(runes[:room-1]) + "…"
	}
	return first + suffix
}

func faultStatus(fault *config.Error, page string) forge.Status {
	more := ""
	if n := len(fault.Problems) - 1; n > 0 {
		more = fmt.Sprintf(" (and %d more)", n)
	}
	return forge.Status{
		Context: configContext, State: forge.Failure, Description: description(fault, more),
		TargetURL: fmt.Sprintf("%s#L%d", page, max(fault.Problems[0].Line, 1)),
	}
}

// showStatus sets a status on the default branch's head. Unless always, it only replaces another.
func showStatus(ctx context.Context, v *view.View, apply *change.Applier, status forge.Status, always bool) error {
	head := v.Head()
	posted, err := v.Repo.Statuses(ctx, head)
	latest, found := forge.LatestStatus(posted, status.Context)
	if err != nil || latest.Says(status) || !found && !always {
		return err
	}
	return apply.Apply(ctx, change.Change{
		Action: "set status", Subject: status.Context + " on " + forge.Short(head), Reason: status.Description,
		Do: func(ctx context.Context) error { return v.Repo.SetStatus(ctx, head, status) },
	})
}
