// Package word is what a worker tells the bot: comments that name the wave and the attempt. A word
// is only a claim. The bot decides what follows from it.
package word

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/view"
	"landfall/internal/voice"
)

// Kind is what a word says.
type Kind string

// The kinds of word. All but Claim and Proved end the attempt.
const (
	// Claim takes the attempt. A heartbeat edits its comment.
	Claim       Kind = "claim"
	Finish      Kind = "finish"
	Fail        Kind = "fail"
	NoCapacity  Kind = "capacity"
	RedBaseline Kind = "baseline"
	// FailedProof yields to any later word, since a worker may mend its work and prove it again.
	FailedProof Kind = "proof"
	// Proved says that proofs ran after the work was done, since no sweep shows their statuses.
	Proved Kind = "proved"
)

// MaxNotes is the longest text, in bytes, that a word carries.
const MaxNotes = 48_000

const markKind = "word"

// Word is one comment of a worker.
type Word struct {
	Kind          Kind
	Wave, Attempt int
	Run           Run
	// Units is the attempt's total at Measured, or if that is zero, when the comment was last written.
	Units    float64
	Measured time.Time
	// Beats counts the heartbeats, so that each one changes the comment.
	Beats int
	// Until is when the capacity returns, or zero.
	Until  time.Time
	Proofs []string
	Notes  string
	// Comment is set on a word that was read.
	Comment forge.Comment
}

// Run identifies the CI run that speaks. Outside a job it is zero.
type Run struct{ ID, Number int64 }

// Other reports whether two runs are known to differ.
func (r Run) Other(other Run) bool { return r != Run{} && other != Run{} && r != other }

func (w Word) headline() string {
	lead := fmt.Sprintf("The worker on attempt %d ", w.Attempt)
	switch w.Kind {
	case Claim:
		return lead + "has started."
	case Finish:
		return lead + "says that it has finished."
	case NoCapacity:
		return lead + "has run out of capacity."
	case RedBaseline:
		return lead + "found the base failing " + markdown.Codes(w.Proofs) + "."
	case FailedProof:
		return lead + "saw " + markdown.Codes(w.Proofs) + " fail."
	case Proved:
		return "The proofs have been run."
	}
	return lead + "says that it has failed."
}

// Body is the word as a comment.
func (w Word) Body() string {
	text := w.headline()
	if notes := strings.TrimSpace(w.Notes); notes != "" {
		if len(notes) > MaxNotes {
			notes = strings.ToValidUTF8(notes[:MaxNotes], "") + "\n[cut]"
		}
		text += "\n\n" + markdown.Block(notes)
	}
	fields := url.Values{"proof": w.Proofs}
	for name, n := range map[string]int64{"run": w.Run.ID, "number": w.Run.Number, "beats": int64(w.Beats), "until": w.Until.Unix(), "at": w.Measured.Unix()} {
		if n > 0 {
			fields.Set(name, strconv.FormatInt(n, 10))
		}
	}
	if w.Units > 0 {
		fields.Set("units", strconv.FormatFloat(w.Units, 'f', -1, 64))
	}
	return voice.Sign(text, voice.Mark{Kind: markKind, Key: fmt.Sprintf("%d.%d.%s", w.Wave, w.Attempt, w.Kind), Note: fields.Encode()})
}

var block = regexp.MustCompile("(?s)\n```+text\n(.*)\n```+\n")

// Parse reads a comment, whoever wrote it.
func Parse(c forge.Comment) (Word, bool) {
	for _, mark := range voice.ParseMarks(c.Body) {
		w := Word{Comment: c}
		if _, err := fmt.Sscanf(mark.Key, "%d.%d.%s", &w.Wave, &w.Attempt, &w.Kind); err != nil || mark.Kind != markKind || w.Wave != c.Issue {
			continue
		}
		fields, _ := url.ParseQuery(mark.Note) // what cannot be read counts as unsaid
		number := func(name string) int64 {
			n, _ := strconv.ParseInt(fields.Get(name), 10, 64)
			return max(n, 0)
		}
		w.Run, w.Beats, w.Proofs = Run{ID: number("run"), Number: number("number")}, int(number("beats")), fields["proof"]
		for name, into := range map[string]*time.Time{"until": &w.Until, "at": &w.Measured} {
			if seconds := number(name); seconds > 0 && seconds < math.MaxUint32 {
				*into = time.Unix(seconds, 0).UTC()
			}
		}
		if units, _ := strconv.ParseFloat(fields.Get("units"), 64); units > 0 && !math.IsInf(units, 0) {
			w.Units = units
		}
		if m := block.FindStringSubmatch(strings.ReplaceAll(c.Body, "\r\n", "\n")); m != nil {
			w.Notes = m[1]
		}
		return w, true
	}
	return Word{}, false
}

// Heard is all that has been said of one attempt.
type Heard struct {
	// Claim is the first claim, and End the word that ends the attempt. Each may be nil.
	Claim, End *Word
	// FailedProof is the last word of that kind, even after the end, or nil.
	FailedProof *Word
	// Units is the last total that was given, and Measured when.
	Units    float64
	Measured time.Time
}

// Listen reads the words on an attempt from those who may give them: writers and CI jobs.
func Listen(ctx context.Context, v *view.View, wave, attempt int) (Heard, error) {
	comments, err := v.Repo.Comments(ctx, wave)
	if err != nil {
		return Heard{}, err
	}
	var h Heard
	for _, c := range comments {
		w, ok := Parse(c)
		if !ok || w.Attempt != attempt {
			continue
		}
		if trusted, err := v.Voice.Trusts(ctx, c.Author); err != nil {
			return Heard{}, err
		} else if trusted {
			h.add(w)
		}
	}
	return h, nil
}

func (h *Heard) add(w Word) {
	if w.Kind == FailedProof {
		h.FailedProof = &w
	}
	switch {
	case h.Claim != nil && (w.Kind == Claim || w.Run.Other(h.Claim.Run)), w.Kind == Proved:
		return
	case w.Kind == Claim:
		h.Claim = &w
	case h.End == nil, h.End.Kind == FailedProof:
		h.End = &w
	default:
		return
	}
	if w.Units > 0 {
		h.Units, h.Measured = w.Units, cmp.Or(w.Measured, w.Comment.Updated)
	}
}
