package workerlog

import (
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/governor"
)

// markKind is stored in comments, so it cannot change.
const markKind = "word"

func (e Entry) headline() string {
	lead := fmt.Sprintf("The worker on attempt %d ", e.Attempt)
	switch e.Kind {
	case Claim:
		return lead + "has started."
	case Finish:
		return lead + "says that it has finished."
	case NoCapacity:
		return lead + "has run out of capacity."
	case RedBaseline:
		return lead + "found the base failing " + markdown.Codes(e.Proofs) + "."
	case FailedProof:
		return lead + "saw " + markdown.Codes(e.Proofs) + " fail."
	case Ask:
		return lead + "needs an answer."
	case OverBudget:
		return lead + "has used up the wave's budget."
	case Unusable:
		return lead + "cannot start its agent."
	case HandBack:
		return lead + "has stopped."
	case Proved:
		return "The proofs have been run."
	case Ready:
		return lead + "is ready to try its agent again."
	}
	return lead + "says that it has failed."
}

// Body is the entry as a comment.
func (e Entry) Body() string {
	text := e.headline()
	if !e.Spend.IsZero() {
		text += " Spend: " + markdown.Code(e.Spend.String()) + "."
	}
	if carried := len(e.carriedPaths()); carried < len(e.Paths) {
		text += fmt.Sprintf(" Only %d of the %d paths that it asks for fit into one question: allow their folders.", carried, len(e.Paths))
	}
	if notes := strings.TrimSpace(e.Notes); notes != "" {
		if len(notes) > MaxNotes {
			notes = strings.ToValidUTF8(notes[:MaxNotes], "") + "\n[cut]"
		}
		text += "\n\n" + markdown.Block(notes)
	}
	mark := voice.Mark{Kind: markKind, Key: fmt.Sprintf("%d.%d.%s", e.Wave, e.Attempt, e.Kind), Note: e.fields().Encode()}
	return voice.Sign(text, mark)
}

func (r Run) fields() url.Values {
	fields := url.Values{}
	setPositive(fields, "run", r.ID)
	setPositive(fields, "number", r.Number)
	if r.Worker != "" {
		fields.Set("worker", r.Worker)
	}
	return fields
}

// carriedPaths lists those of the paths for which the mark, which escapes them twice, has room.
func (e Entry) carriedPaths() []string {
	room := 2000
	var paths []string
	for _, path := range e.Paths[:min(len(e.Paths), MaxPaths)] {
		if len(path) <= room {
			room -= len(path)
			paths = append(paths, path)
		}
	}
	return paths
}

func (e Entry) fields() url.Values {
	fields := e.Run.fields()
	fields["proof"], fields["path"] = e.Proofs, e.carriedPaths()
	setPositive(fields, "beats", int64(e.Beats))
	setPositive(fields, "until", e.Until.Unix())
	setPositive(fields, "at", e.Measured.Unix())
	if e.Claimed {
		fields.Set("claimed", "1")
	}
	if e.Units > 0 {
		fields.Set("units", decimal(e.Units))
	}
	if e.Spend.USD != nil {
		fields.Set("usd", decimal(*e.Spend.USD))
	}
	if e.Spend.Tokens != nil {
		fields.Set("tokens", strconv.FormatInt(*e.Spend.Tokens, 10))
	}
	for _, w := range e.Windows {
		fields.Add("window", fmt.Sprint(decimal(w.UsedPercent), "_", max(0, w.ResetsAt.Unix())))
	}
	return fields
}

func setPositive(fields url.Values, name string, n int64) {
	if n > 0 {
		fields.Set(name, strconv.FormatInt(n, 10))
	}
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

var block = lazy.Compile("(?s)\n```+text\n(.*)\n```+\n")

// Parse reads a comment, whoever wrote it. What cannot be read counts as unsaid.
func Parse(c forge.Comment) (Entry, bool) {
	for _, mark := range voice.ParseMarks(c.Body) {
		e := Entry{Comment: c}
		_, err := fmt.Sscanf(mark.Key, "%d.%d.%s", &e.Wave, &e.Attempt, &e.Kind)
		if err != nil || mark.Kind != markKind || e.Wave != c.Issue {
			continue
		}
		fields, _ := url.ParseQuery(mark.Note)
		e.Run, e.Usage, e.Claimed = parseRun(fields), parseUsage(fields), fields.Has("claimed")
		e.Beats, e.Until = int(whole(fields.Get("beats"))), moment(fields.Get("until"))
		e.Proofs, e.Paths = fields["proof"], fields["path"]
		if m := block().FindStringSubmatch(strings.ReplaceAll(c.Body, "\r\n", "\n")); m != nil {
			e.Notes = m[1]
		}
		return e, true
	}
	return Entry{}, false
}

func parseRun(fields url.Values) Run {
	return Run{ID: whole(fields.Get("run")), Number: whole(fields.Get("number")), Worker: fields.Get("worker")}
}

func parseUsage(fields url.Values) Usage {
	u := Usage{Measured: moment(fields.Get("at"))}
	u.Units, _ = amount(fields.Get("units"))
	if usd, said := amount(fields.Get("usd")); said {
		u.Spend.USD = &usd
	}
	if tokens, said := amount(fields.Get("tokens")); said {
		u.Spend.Tokens = new(int64(tokens))
	}
	for _, window := range fields["window"] {
		used, resets, _ := strings.Cut(window, "_")
		if percent, said := amount(used); said {
			u.Windows = append(u.Windows, governor.Window{UsedPercent: percent, ResetsAt: governor.Moment{Time: moment(resets)}})
		}
	}
	return u
}

func whole(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return max(n, 0)
}

// amount takes no figure that a sum could overflow with.
func amount(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || n < 0 || n > 1e15 {
		return 0, false
	}
	return n, true
}

func moment(text string) time.Time {
	if seconds := whole(text); seconds > 0 && seconds < math.MaxUint32 {
		return time.Unix(seconds, 0).UTC()
	}
	return time.Time{}
}
