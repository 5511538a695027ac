package report

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
)

// Digest is all open waves, and those that finished in a period. No list in it is nil.
type Digest struct {
	Since time.Time `json:"since"`
	// Summary is one line of plain text.
	Summary string  `json:"summary"`
	Waves   []Brief `json:"waves"`
	// Spend sums those waves'.
	Spend contract.Spend `json:"spend"`
	// Faults names the ledger's files that cannot be read as they stand.
	Faults []string `json:"faults"`
	period Period
	// joined is set for one of several repositories.
	joined bool
}

// Brief is one wave in a digest.
type Brief struct {
	// Repo is set in a digest of several repositories.
	Repo string `json:"repo,omitempty"`
	repo forge.RepoName

	Issue int            `json:"issue"`
	Title string         `json:"title"`
	Phase contract.Phase `json:"phase"`
	// At is when it entered the phase.
	At time.Time `json:"at"`
	// Verified and Verification are set for a landed wave.
	Verified     bool         `json:"verified"`
	Verification []Obligation `json:"verification"`
	// Detail is Markdown: what it waits for, why it is blocked, who builds it or where it landed.
	Detail string `json:"detail"`
	// WaitingFor is plain text that follows "waits for", and Needs is set for a wave that waits for a person.
	WaitingFor string          `json:"waiting_for,omitempty"`
	Needs      *contract.Needs `json:"needs,omitempty"`
	// Failures counts its failed attempts.
	Failures int            `json:"failed_attempts"`
	Spend    contract.Spend `json:"spend"`
	// request is Markdown: why it needs a person, and what they are to do.
	request string
}

// Wait is what an open wave waits for.
type Wait struct {
	// For is Markdown that follows "waits for", or "". Do is Markdown too: what its person is to do.
	For, Do string
	Needs   *contract.Needs
}

// Period is how far a digest looks back: for a length of time, or else to a moment.
type Period struct {
	Last  time.Duration
	Since time.Time
}

func (p Period) String() string {
	if p.Last == 0 {
		return "since " + moment(p.Since)
	}
	return "in the last " + duration(p.Last.Seconds())
}

// Digest gathers the digest. waits is by issue.
func (r Reporter) Digest(ctx context.Context, period Period, waits map[int]Wait) (*Digest, error) {
	d := &Digest{Since: period.Since.UTC(), Waves: []Brief{}, Faults: []string{}, period: period}
	if period.Last != 0 {
		d.Since = r.View.Refs.At.Add(-period.Last).UTC()
	}
	entries, err := r.wavesSince(ctx, d.Since, time.Time{})
	if err != nil {
		return nil, err
	}
	var contracts []*contract.Contract
	for _, e := range entries {
		if e.Fault != nil {
			d.Faults = append(d.Faults, r.clean(e.Fault.Error()))
		}
		if c := e.Contract; c != nil {
			contracts, d.Waves = append(contracts, c), append(d.Waves, r.brief(c, waits[e.Issue]))
			d.Spend = d.Spend.Plus(c.Wave().Spend())
		}
	}
	err = each(ctx, len(contracts), func(ctx context.Context, i int) (err error) {
		if c, b := contracts[i], &d.Waves[i]; c.Phase == contract.Landed {
			b.Verification, b.Verified, err = r.evidence(ctx, c)
		}
		return err
	})
	d.Summary = d.summary()
	return d, err
}

func (r Reporter) brief(c *contract.Contract, wait Wait) Brief {
	w, p := c.Wave(), &page{room: room{entries: 1, letters: 200}, links: r.View.Repo.Links()}
	b := Brief{Issue: w.Issue, Title: r.clean(w.Title), Phase: c.Phase, At: c.Since().At, Verification: []Obligation{}, Spend: w.Spend()}
	for _, a := range w.Attempts {
		if a.Outcome == contract.Failed {
			b.Failures++
		}
	}
	switch running := w.Running(); {
	case w.Landing != nil:
		b.Detail = "as " + p.commit(w.Landing.Commit) + " on " + p.code(w.Landing.Branch)
	case w.Block != nil:
		b.Detail = p.code(w.Block.Reason)
		if last := w.Last(); last != nil && last.Reason != "" {
			b.Detail += ", after " + p.code(r.clean(last.Reason))
		}
	case c.Phase == contract.Review && w.Head != "":
		b.Detail = "done at " + p.commit(w.Head)
	case c.Phase == contract.Building && running != nil:
		b.Detail = fmt.Sprintf("attempt %d on %s", running.Number, p.code(r.clean(running.Builder())))
	}
	if wait.For != "" {
		b.Detail = strings.TrimPrefix(b.Detail+"; waits for "+wait.For, "; ")
	}
	b.WaitingFor, b.Needs = strings.ReplaceAll(wait.For, "`", ""), wait.Needs
	b.request = "waits for " + wait.For + "."
	if w.Block != nil && w.Block.Detail != "" {
		b.request += " " + strings.TrimSuffix(r.clean(w.Block.Detail), ".") + "."
	}
	b.request += " To move it: " + wait.Do + "."
	return b
}

// sections is the order of a digest: what needs a person comes first.
func sections() []contract.Phase {
	return []contract.Phase{
		contract.Blocked, contract.Review, contract.Draft, contract.Landed, contract.Building, contract.Queued, contract.Approved,
		contract.Cancelled,
	}
}

func (d *Digest) in(phase contract.Phase) []Brief {
	return slices.DeleteFunc(slices.Clone(d.Waves), func(b Brief) bool { return b.Phase != phase })
}

func nameOf(phase contract.Phase) string {
	if phase == contract.Review {
		return "in review"
	}
	return string(phase)
}

func (d *Digest) summary() string {
	var parts []string
	for _, phase := range sections() {
		waves := d.in(phase)
		if len(waves) == 0 {
			continue
		}
		part := fmt.Sprintf("%d %s", len(waves), nameOf(phase))
		if n := len(slices.DeleteFunc(waves, func(b Brief) bool { return b.Verified })); phase == contract.Landed && n > 0 {
			part += fmt.Sprintf(" (%d unverified)", n)
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return fmt.Sprintf("No wave is open, and none finished %s.", d.period)
	}
	return fmt.Sprintf("Waves %s: %s.", d.period, strings.Join(parts, ", "))
}

// Markdown is the whole digest.
func (d *Digest) Markdown(links forge.Links) string { return whole(links, d.write) }

func (d *Digest) write(p *page) {
	if needy := slices.DeleteFunc(slices.Clone(d.Waves), func(b Brief) bool { return b.Needs == nil }); len(needy) > 0 {
		p.linef("### Needs you\n")
		rows(p, needy, "- and %d more", func(b Brief) {
			if len(b.request) > p.letters {
				b.request = "waits for " + p.code(b.WaitingFor)
			}
			p.linef("- %s: %s %s %s", p.code(b.Needs.Who), p.wave(b), p.code(b.Title), b.request)
		})
		p.linef("")
	}
	p.linef("**%s**", d.Summary)
	if len(d.Waves) > 0 {
		p.linef("\nSpend: %s", spend(d.Spend))
	}
	for _, phase := range sections() {
		waves := d.in(phase)
		if name := nameOf(phase); len(waves) > 0 {
			p.heading(strings.ToUpper(name[:1]) + name[1:])
		}
		rows(p, waves, "- and %d more", func(b Brief) {
			facts := []string{moment(b.At), b.Detail}
			if !phase.Finished() {
				facts[0] = "since " + facts[0]
			}
			if phase == contract.Landed && !b.Verified {
				facts = append(facts, "**unverified**: "+tally(b.Verification))
			} else if phase == contract.Landed {
				facts = append(facts, tally(b.Verification))
			}
			if b.Failures > 0 {
				facts = append(facts, count(b.Failures, "failed attempt"))
			}
			if !b.Spend.IsZero() {
				facts = append(facts, spend(b.Spend))
			}
			facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" || len(fact) > p.letters })
			p.linef("- %s %s: %s", p.wave(b), p.code(b.Title), strings.Join(facts, "; "))
		})
	}
	if len(d.Faults) > 0 {
		title := "Files that cannot be read"
		if d.joined {
			title = "What cannot be read"
		}
		p.heading(title)
		rows(p, d.Faults, "- and %d more", func(fault string) { p.linef("- %s", p.code(fault)) })
	}
}

// Post puts a digest on an issue. Within one period, or one UTC day if that is shorter, a repeated
// run edits its comment and adds none.
func (r Reporter) Post(ctx context.Context, apply *change.Applier, d *Digest, issue int) error {
	const day = 24 * time.Hour
	slot := day
	if d.period.Last > 0 {
		slot = min(day, d.period.Last)
	}
	mark := voice.Mark{Kind: "digest", Key: fmt.Sprintf("%d %s", r.View.Refs.At.Truncate(slot).Unix(), d.period)}
	if d.joined { // so that it does not replace the repository's own
		mark.Key += " of several"
	}
	text := fitted(r.View.Repo.Links(), d.write, "This digest was cut to fit in a comment. `landfall wave report --since` prints all of it.")
	changes, err := r.View.Voice.Keep(ctx, issue, mark, text, d.Summary)
	if err != nil {
		return err
	}
	return apply.Apply(ctx, changes...)
}
