package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/cmd/internal/setup"
	"landfall/internal/change"
	"landfall/internal/forge"
)

// repoChange is a change in one of several repositories, or in an "owner/*".
type repoChange struct {
	Repo string `json:"repo"`
	change.Change
}

// initRun is what init has done in one place.
type initRun struct {
	changes []repoChange
	report  *setup.Report
}

func (a *App) initAll(ctx context.Context, f initFlags) error {
	target, err := a.forgeTarget(ctx, f.webhookURL, true)
	if err != nil {
		return err
	}
	if f.webhookURL != "" && target.Secret == "" {
		return errNoSecret()
	}
	targets, err := a.targets(ctx, target.Client, true)
	if err != nil {
		return err
	}
	log := a.Logger()
	run := func(repo forge.RepoName, do func(setup.Init) error) (initRun, error) {
		i := setup.Init{Target: target, Apply: change.NewApplier(a.DryRun, log), Bot: strings.TrimPrefix(f.bot, "@"), NewSecret: f.newSecret}
		i.Repo, i.Report = repo, setup.NewReport()
		err := do(i)
		done := initRun{report: i.Report}
		for _, c := range i.Apply.Applied() {
			done.changes = append(done.changes, repoChange{Repo: repo.String(), Change: c})
		}
		return done, err
	}

	changes, hooked := []repoChange{}, map[string]bool{}
	var reports setup.Reports
	_, owners, _ := a.RepoPatterns(ctx) // targets has read them
	for _, owner := range owners {
		if !slices.ContainsFunc(targets, func(s repoTarget) bool { return s.open() && strings.EqualFold(s.repo.Owner, owner) }) {
			continue
		}
		all := forge.RepoName{Owner: owner, Name: "*"}
		done, _ := run(all, func(i setup.Init) error {
			hooked[owner] = i.RunOwner(ctx)
			return nil
		})
		changes, reports = append(changes, done.changes...), append(reports, setup.RepoReport{Repo: all.String(), Report: done.report})
	}
	runs, err := visit(ctx, a, targets, func(ctx context.Context, repo forge.RepoName) (initRun, error) {
		return run(repo, func(i setup.Init) error {
			i.ByOwnerHook = hooked[strings.ToLower(repo.Owner)]
			return i.Run(ctx)
		})
	})
	if err != nil {
		return err
	}
	for i, s := range targets {
		changes, reports = append(changes, runs[i].changes...), append(reports, reportOn(s, runs[i].report))
	}
	report := reports.Joined()
	result := struct {
		DryRun  bool         `json:"dry_run"`
		Changes []repoChange `json:"changes"`
		*setup.Report
	}{a.DryRun, changes, report}
	return failIf(report.Failed(), Print(a, result, func() string {
		text := a.changeLines(changes)
		if text == "" && !report.Failed() {
			text = "Nothing to change.\n"
		}
		return strings.TrimLeft(text+"\n"+report.Grouped()+"\n"+tally(targets, report), "\n")
	}))
}

// changeLines gives each repository a line. A run of one action is counted.
func (a *App) changeLines(changes []repoChange) string {
	var b strings.Builder
	for rest, last := changes, ""; len(rest) > 0; {
		c, n := rest[0], 1
		for n < len(rest) && rest[n].Repo == c.Repo && rest[n].Action == c.Action {
			n++
		}
		switch {
		case c.Repo == last:
			b.WriteString(", ")
		case a.DryRun:
			b.WriteString("\n" + c.Repo + ": would ")
		default:
			b.WriteString("\n" + c.Repo + ": ")
		}
		if n > 1 {
			c.Subject = fmt.Sprintf("(%d)", n)
		}
		b.WriteString(c.Action + " " + c.Subject)
		rest, last = rest[n:], c.Repo
	}
	return strings.TrimPrefix(b.String()+"\n", "\n")
}

func (a *App) doctorAll(ctx context.Context, doctor setup.Doctor, webhookURL string) (err error) {
	doctor.Target, err = a.forgeTarget(ctx, webhookURL, false)
	if err != nil {
		return err
	}
	targets, err := a.targets(ctx, doctor.Client, doctor.HasToken)
	if err != nil {
		return err
	}
	machine := a.machines(ctx)
	found, err := visit(ctx, a, targets, func(ctx context.Context, repo forge.RepoName) (*setup.Report, error) {
		d := doctor
		d.Repo, d.Report, d.Machine = repo, setup.NewReport(), machine(repo)
		d.Run(ctx)
		return d.Report, nil
	})
	if err != nil {
		return err
	}
	var reports setup.Reports
	for i, s := range targets {
		reports = append(reports, reportOn(s, found[i]))
	}
	report := reports.Joined()
	result := struct {
		OK bool `json:"ok"`
		*setup.Report
	}{!report.Failed(), report}
	return failIf(report.Failed(), Print(a, result, func() string {
		return strings.TrimLeft(report.Grouped()+"\n"+tally(targets, report), "\n")
	}))
}

func reportOn(s repoTarget, report *setup.Report) setup.RepoReport {
	switch {
	case s.leftOut == readOnly:
		report = setup.Unvisited(setup.Warning, s.leftOut, nil)
	case !s.open():
		report = setup.Unvisited(setup.Note, s.leftOut, s.err)
	}
	return setup.RepoReport{Repo: s.repo.String(), Report: report}
}

// tally names the repositories by how they have fared.
func tally(targets []repoTarget, report *setup.Report) string {
	failed := map[string]bool{}
	for _, f := range report.Findings {
		failed[f.Repo] = failed[f.Repo] || f.Level == setup.Problem
	}
	const fine, faulty, leftOut = "No problem", "Problems", "Left out"
	names := map[string][]string{}
	for _, s := range targets {
		name, heading := s.repo.String(), fine
		if failed[name] {
			heading = faulty
		} else if s.leftOut != "" {
			heading = leftOut
		}
		names[heading] = append(names[heading], name)
	}
	var b strings.Builder
	for _, heading := range []string{fine, leftOut, faulty} {
		if len(names[heading]) > 0 {
			fmt.Fprintf(&b, "%s (%d): %s\n", heading, len(names[heading]), strings.Join(names[heading], ", "))
		}
	}
	return b.String()
}
