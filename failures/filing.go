package failures

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/markdown"
	"landfall/internal/redact"
	"landfall/internal/textfile"
	"landfall/internal/view"
	"landfall/internal/voice"
)

// filing is the work on one cause.
type filing struct {
	*Tracker
	view      *view.View
	apply     *change.Applier
	cause     Cause
	sightings []Sighting
	// journaled is set once the journal holds the report, so that racers count it too.
	journaled bool
	// veto, if set, is asked before each edit of the issue, and returns true to leave it for a later call.
	postpone func(ctx context.Context, repeatsOnly bool, n delta) (bool, error)
}

var terminalCodes = lazy.Compile("\x1b\\[[0-9;?]*[A-Za-z]")

func (t *Tracker) filing(v *view.View, apply *change.Applier, cause Cause, sightings []Sighting) *filing {
	f := &filing{Tracker: t, view: v, apply: apply, cause: cause, sightings: slices.Clone(sightings)}
	for i := range f.sightings {
		s := &f.sightings[i]
		// Redacting comes before cutting, which could leave half a secret that no longer looks like one.
		s.Message = shorten(redact.Text(string(terminalCodes().ReplaceAll(textfile.Clean([]byte(s.Message)), nil)), t.opts.Secrets...))
		s.nonce = newNonce(v.Refs.At)
		if s.At.IsZero() {
			s.At = v.Refs.At
		}
	}
	return f
}

// maxRounds bounds how often racing reporters may overwrite each other.
const maxRounds = 12

// run writes and looks again until the issue holds the sightings. A forge has no compare-and-swap
// for an issue, so a reporter can only find out afterwards that another opened or overwrote it.
func (f *filing) run(ctx context.Context) (Result, error) {
	var did Result
	for round := 1; ; round++ {
		start := time.Now()
		result, wrote, err := f.round(ctx)
		switch {
		case result.Action == Counted && result.Issue == did.Issue && (did.Action == Opened || did.Action == Reopened):
			did.Count = result.Count
		case wrote, did.Action == "", result.Issue != 0 && result.Issue != did.Issue:
			did = result
		}
		clash := errors.Is(err, forge.ErrConflict) || forge.StatusOf(err) == http.StatusBadRequest // Gitea's word for two edits at once
		if err != nil && !clash || err == nil && (!wrote || f.apply.DryRun()) || round == maxRounds {
			return did, err
		}
		// Without the journal, wait until a reporter who read before this write has made its own.
		if took := time.Since(start); clash || !f.journaled && slices.ContainsFunc(f.sightings, Sighting.unnumbered) {
			select {
			case <-ctx.Done():
				return did, ctx.Err()
			case <-time.After(min(took+rand.N(took*time.Duration(round)+1), 5*time.Second)):
			}
		}
	}
}

func (f *filing) round(ctx context.Context) (result Result, wrote bool, err error) {
	result = Result{Action: None, Marker: f.cause.Marker(), Reason: "no issue is open for it"}
	if err := f.readJournal(ctx); err != nil {
		return result, false, err
	}
	if err := f.index.refresh(ctx, f.view); err != nil {
		return result, false, err
	}
	issue, duplicates, err := f.index.find(ctx, f.view, f.cause, firstRecord(f.sightings).Red)
	if err != nil {
		return result, false, err
	}
	if issue.Number == 0 {
		return f.open(ctx, result)
	}
	for _, duplicate := range duplicates {
		if err := f.closeDuplicate(ctx, duplicate, issue.Number); err != nil {
			return result, false, err
		}
	}
	return f.update(ctx, issue, result)
}

func (f *filing) open(ctx context.Context, result Result) (Result, bool, error) {
	p := issueBody{record: firstRecord(f.sightings)}
	if !p.record.Red {
		return result, false, nil
	}
	result.Action, result.Count, result.Reason = Opened, p.record.Count, "it is the first failure of its kind"
	err := f.apply.Apply(ctx, change.Change{
		Action: "open issue", Subject: f.cause.Marker(), Reason: result.Reason,
		Do: func(ctx context.Context) error {
			title := markdown.Clip(f.cause.Marker()+" Failure in "+f.cause.Subsystem, 250)
			made, err := f.view.Repo.CreateIssue(ctx, title, p.render(f.cause, f.view.Repo.Links()))
			result.Issue = made.Number
			if err == nil {
				f.index.add(made.Number, indexEntry{key: f.cause.key(), open: true})
			}
			return err
		},
	})
	return result, true, err
}

var wontfix = lazy.Compile(`(?i)(^|[/:] *)won['’]?t[ _-]?fix$`)

func (f *filing) update(ctx context.Context, issue forge.Issue, result Result) (Result, bool, error) {
	p := parseBody(issue.Body)
	if p.record.Count == 0 { // a person wrote or replaced the body
		p.record = record{Red: issue.Open, First: issue.Created, Last: issue.Created}
	}
	wasRed := p.record.Red
	n := p.record.merge(f.sightings)
	result.Issue, result.Count = issue.Number, p.record.Count
	edit, verb := forge.IssueEdit{}, "edit issue"
	result.Action, result.Reason = Counted, "it has been seen "+times(p.record.Count)
	switch {
	case n == delta{}:
		result.Action, result.Reason = None, "the issue already says so"
		if !wasRed && issue.Open {
			result.Reason = "it had recovered, and a person has reopened the issue"
		}
		return result, false, nil
	case n.recovery && issue.Open:
		edit.Open = new(false)
		verb = "close"
		result.Action = Closed
		result.Reason = "it has recovered"
	case n.relapse.IsZero(), issue.Open:
	case slices.ContainsFunc(issue.Labels, wontfix().MatchString):
		result.Reason += ", and the issue stays closed as it is labelled wontfix"
	case wasRed && n.relapse.Before(issue.Closed):
		result.Reason += ", and a person has closed the issue since"
	default:
		edit.Open = new(true)
		verb = "reopen"
		result.Action = Reopened
		result.Reason = "it has failed again"
	}
	if f.postpone != nil {
		if later, err := f.postpone(ctx, edit.Open == nil && !n.recovery, n); later || err != nil {
			return Result{}, false, err
		}
	}
	edit.Body = new(p.render(f.cause, f.view.Repo.Links()))
	err := f.apply.Apply(ctx, change.Change{
		Action: verb, Subject: voice.Subject(issue.Number), Reason: f.cause.Marker() + ": " + result.Reason,
		Do: func(ctx context.Context) error {
			err := f.edit(ctx, issue.Number, edit)
			if errors.Is(err, forge.ErrBlocked) {
				result.Action, result.Reason = None, "it has recovered, but open dependencies keep the issue open"
				return f.view.Repo.EditIssue(ctx, issue.Number, forge.IssueEdit{Body: edit.Body})
			}
			return err
		},
	})
	return result, true, err
}

// edit changes the issue. If the reply to a close or a reopen is lost and a person has acted since, it is not repeated.
func (f *filing) edit(ctx context.Context, number int, edit forge.IssueEdit) error {
	if edit.Open == nil {
		return f.view.Repo.EditIssue(ctx, number, edit)
	}
	seen, err := f.view.Repo.Timeline(ctx, number)
	if err != nil {
		return err
	}
	return forge.EditState(ctx, f.view.Repo, number, edit, seen)
}

// closeDuplicate closes the later of two issues that racing reporters opened, and takes its marks off. Its reporter
// then counts in the first.
func (f *filing) closeDuplicate(ctx context.Context, duplicate, first int) error {
	issue, err := f.view.Repo.Issue(ctx, duplicate)
	if err != nil || !issue.Open {
		delete(f.index.issues, duplicate)
		return forge.Ignore(err, forge.ErrNotFound)
	}
	p := parseBody(issue.Body)
	notice := fmt.Sprintf("A duplicate of #%d, where this failure is counted.\n\n", first)
	body := notice + strings.TrimPrefix(p.before, notice) + p.after // a racer may be halfway through the same
	return f.apply.Apply(ctx, change.Change{
		Action: "close", Subject: voice.Subject(duplicate), Reason: "another reporter opened " + voice.Subject(first) + " first",
		Do: func(ctx context.Context) error {
			delete(f.index.issues, duplicate)
			return f.view.Repo.EditIssue(ctx, duplicate, forge.IssueEdit{Open: new(false), Title: "Duplicate failure report", Body: &body})
		},
	})
}
