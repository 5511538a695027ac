package report

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/redact"
	"landfall/internal/view"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/labels"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/store"
)

// Reporter reports on one repository's waves during one pass.
type Reporter struct {
	View   *view.View
	Ledger *ledger.Ledger
	// Secrets are masked, beside all that looks like one.
	Secrets []string
	// Own lists the commits of a wave that has not landed, oldest first. A landed wave's contract has them.
	Own func(ctx context.Context, c *contract.Contract) ([]forge.Commit, error)
}

// Path is where the ledger keeps a wave's report.
func Path(issue int) string { return ledger.Reports + "/" + contract.Name(issue) + ".md" }

func (r Reporter) url(issue int) string {
	return r.View.Repo.Links().File(config.LedgerBranch, Path(issue))
}

func (r Reporter) clean(text string) string { return redact.Text(text, r.Secrets...) }

func (r Reporter) cleanAll(texts []string) []string {
	cleaned := make([]string, len(texts))
	for i, text := range texts {
		cleaned[i] = r.clean(text)
	}
	return cleaned
}

// Gather reads the facts of a wave in any phase, and writes nothing.
func (r Reporter) Gather(ctx context.Context, c *contract.Contract) (*Report, error) {
	report, err := r.gather(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("gather the report of wave %d: %w", c.Issue(), err)
	}
	return report, nil
}

func (r Reporter) gather(ctx context.Context, c *contract.Contract) (*Report, error) {
	w := c.Wave()
	report := &Report{
		Issue: w.Issue, Title: r.clean(w.Title), Generation: w.Generation, Phase: c.Phase, Landing: w.Landing, URL: r.url(w.Issue),
		Admission: r.admission(c), Items: itemsOf(r.clean(c.Identities.Need)), Notes: r.notes(c), Time: r.timeOf(c),
		Spend: w.Spend(), Alone: w.Alone,
	}
	if w.Split != nil {
		return report, r.gatherChildren(ctx, c, report)
	}
	work, err := r.work(ctx, c)
	if err != nil {
		return nil, err
	}
	report.Commits, err = r.commits(ctx, c, work, report.Items)
	if err != nil {
		return nil, err
	}
	assign(report.Items, report.Commits)
	report.Verification, err = r.verification(ctx, c, r.provable(c, work))
	if err != nil {
		return nil, err
	}
	report.Scope, err = r.scope(ctx, c, work)
	if err != nil {
		return nil, err
	}
	report.Concurrency, err = r.neighbours(ctx, c, work)
	if err != nil {
		return nil, err
	}
	report.Verified = c.Phase == contract.Landed && evidenced(report.Verification)
	report.Verdict = verdict(report)
	return report, nil
}

func (r Reporter) admission(c *contract.Contract) Admission {
	w := c.Wave()
	a := Admission{
		Contract: contract.Name(w.Issue), Mode: c.Ext.Activation.Mode, Lifecycle: c.Ext.Activation.Lifecycle, Objective: r.clean(c.Identities.Need),
		Approver: w.Approver, At: w.AdmittedAt, Base: w.Base, BaseCommit: w.BaseCommit, Digest: w.Digest, Amendments: []contract.Amendment{},
	}
	for _, amendment := range w.Amendments {
		changes := make([]contract.Change, len(amendment.Changes))
		for i, ch := range amendment.Changes {
			changes[i] = contract.Change{Field: ch.Field, Added: r.cleanAll(ch.Added), Removed: r.cleanAll(ch.Removed)}
		}
		amendment.Changes = changes
		a.Amendments = append(a.Amendments, amendment)
	}
	return a
}

func (r Reporter) notes(c *contract.Contract) []Note {
	notes := []Note{}
	for _, a := range c.Wave().Attempts {
		if markdown.Line(a.Notes) != "" {
			notes = append(notes, Note{Attempt: a.Number, Worker: r.clean(workerOf(a)), Text: r.clean(a.Notes)})
		}
	}
	return notes
}

func workerOf(a contract.Attempt) string { return cmp.Or(a.Agent, a.Person, a.Route) }

// Publish stores a wave's report on the ledger, keeps it as one comment on the issue, and sets or
// clears wave/unverified. Run again on the same facts, it changes nothing.
func (r Reporter) Publish(ctx context.Context, apply *change.Applier, c *contract.Contract) (*Report, error) {
	v, number := r.View, c.Issue()
	var report *Report
	// The file comes first, since the comment links to it.
	err := r.Ledger.Transact(ctx, func(tx *ledger.Tx) error {
		// After a lost race the wave may have moved on, and an older report must not replace a newer one.
		now, err := store.Find(ctx, tx, number)
		if now.Sound() && !reflect.DeepEqual(now.Contract, c) {
			c, report = now.Contract, nil
		}
		if err == nil && report == nil {
			report, err = r.Gather(ctx, c)
		}
		if err != nil {
			return err
		}
		tx.Write(Path(number), []byte(report.Markdown(v.Repo.Links())))
		tx.Describe("report", voice.Subject(number), report.Verdict)
		return nil
	})
	if err != nil {
		return report, err
	}
	issue, err := v.Repo.Issue(ctx, number)
	if err != nil {
		return report, forge.Ignore(err, forge.ErrNotFound) // the report of a deleted issue has only its file
	}
	mark := voice.Mark{Kind: "report", Key: fmt.Sprintf("%d.%d", number, report.Generation)}
	comment, err := v.Voice.Keep(ctx, number, mark, report.Comment(v.Repo.Links()), report.Verdict)
	if err != nil {
		return report, err
	}
	label := labels.Set(v.Repo, issue, contract.LabelUnverified, c.Phase == contract.Landed && !report.Verified, report.Verdict)
	return report, apply.Apply(ctx, slices.Concat(label, comment)...)
}

func unique[T cmp.Ordered](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}
