package setup

import (
	"context"
	"slices"
	"strings"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/voice"
)

// recentPulls is how many pull requests are searched for a check, or a review.
const recentPulls = 5

// landing says beforehand what would keep finished waves from landing on the default branch.
func (e *exam) landing(ctx context.Context) error {
	settings := e.v.Config.Waves
	if len(settings.Routes) == 0 && settings.Land != config.LandAuto || e.v.Head() == "" || !e.HasToken {
		return nil
	}
	var pulls []forge.Pull
	var err error
	if e.info.HasPulls {
		pulls, err = e.v.Repo.Pulls(ctx, forge.PullQuery{Since: e.v.Refs.At.Add(-30 * 24 * time.Hour)})
	}
	if err != nil {
		return err
	}
	slices.SortFunc(pulls, func(a, b forge.Pull) int { return b.Updated.Compare(a.Updated) })
	pulls = pulls[:min(len(pulls), recentPulls)]
	e.ownReviews(ctx, pulls)
	rules, err := e.v.Repo.MergeRules(ctx, e.v.Refs.Default)
	if err != nil {
		return err
	}
	if settings.Land == config.LandAuto {
		e.mayMerge(rules)
	}
	return e.requiredChecks(ctx, rules, pulls)
}

// ciOnly reports whether only a job's token seems to make the bot's passes.
func (e *exam) ciOnly() bool {
	return e.workflow != "" && !e.hooked && !e.NoWebhook && !e.hasWorkerRoute()
}

// ciOnlyLevel is that of a finding which rests on ciOnly: only an admin can see that there is no webhook.
func (e *exam) ciOnlyLevel() Level {
	if e.info.IsAdmin || e.me.Actions {
		return Problem
	}
	return Warning
}

func (e *exam) mayMerge(rules forge.MergeRules) {
	base := e.v.Refs.Default
	switch {
	case e.ciOnly() && rules.Protected:
		e.add(e.ciOnlyLevel(), "landing",
			"with CI steps alone, `land: auto` cannot land on "+base+", which is protected against a job's token. "+
				"Waves would block as cannot_land",
			"run `landfall serve` or `landfall worker --with-bot` under an account that may merge, or set `land: review`")
	case e.info.HasPulls && rules.NoMerge:
		e.add(Problem, "landing", e.user()+" may not merge into "+base+", so with this token waves would block as cannot_land",
			"let the bot's account merge in the branch's rule, or set `land: review`")
	case !e.info.HasPulls && rules.NoPush:
		e.add(Problem, "landing",
			"pull requests are off and "+e.user()+" may not push to "+base+", so with this token waves would block as cannot_land",
			"switch pull requests on, or let the bot's account push in the branch's rule")
	default:
		e.add(OK, "landing", "no rule that "+e.user()+" can read forbids the merge into "+base, "")
	}
}

func (e *exam) requiredChecks(ctx context.Context, rules forge.MergeRules, pulls []forge.Pull) error {
	if len(rules.Checks) == 0 {
		return nil
	}
	if e.ciOnly() {
		e.add(e.ciOnlyLevel(), "landing", "a job's token starts no workflow, so these required checks never report on a wave: "+
			strings.Join(rules.Checks, ", "), "run `landfall serve` under an account of its own, which starts them")
		return nil
	}
	heads := []string{e.v.Head()}
	for _, pull := range pulls {
		heads = append(heads, pull.HeadSHA)
	}
	var seen []forge.Check
	for _, head := range heads {
		checks, err := e.v.Repo.Checks(ctx, head)
		if forge.Ignore(err, forge.ErrNotFound) != nil {
			return err
		}
		seen = append(seen, checks...)
	}
	_, absent := rules.Unmet(seen)
	absent = slices.DeleteFunc(absent, func(name string) bool { return strings.HasPrefix(name, "landfall/") }) // a wave brings those
	if len(absent) > 0 {
		e.add(Warning, "landing", "these required checks have reported on neither "+e.v.Refs.Default+" nor a recent pull request: "+
			strings.Join(absent, ", ")+". If they never do, waves block as cannot_land",
			"correct their names in the branch's rule, or add the workflow that posts them")
	}
	return nil
}

// ownReviews looks for signs that the token is a person's: it administers the repository, or has reviewed.
func (e *exam) ownReviews(ctx context.Context, pulls []forge.Pull) {
	isBot := slices.ContainsFunc(e.v.FirstPasses(), func(pass voice.FirstPass) bool { return e.me.Is(pass.Login) })
	noBotYet := !slices.ContainsFunc(e.v.FirstPasses(), func(pass voice.FirstPass) bool { return pass.Login != "" })
	if e.me.Login == "" || e.me.Actions || !e.info.HasPulls || !isBot && !noBotYet {
		return
	}
	person := e.info.IsAdmin || slices.ContainsFunc(pulls, func(pull forge.Pull) bool {
		reviews, _ := e.v.Repo.Reviews(ctx, pull.Number) // it is only a sign
		return slices.ContainsFunc(reviews, func(r forge.Review) bool { return e.me.Is(r.Author.Login) })
	})
	if person {
		e.Note("reviews",
			"if the bot has this token, the waves' pull requests are "+e.me.Login+"'s own, and nobody can request changes on their own",
			"comment `/revise TEXT` instead, or give the bot an account of its own")
	}
}
