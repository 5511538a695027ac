package engine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/markdown"
	"landfall/internal/view"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/scope"
	"landfall/waves/internal/store"
)

// recent is how many finished waves a Board shows.
const recent = 30

// Board is a repository's waves and routes at one moment. No list in it is nil.
type Board struct {
	// Waves holds the open ones by rising number, and Finished the latest to finish, newest first.
	Waves    []Row      `json:"waves"`
	Finished []Row      `json:"finished"`
	Routes   []RouteRow `json:"routes"`
	// Faults names the ledger's files that are damaged or too new.
	Faults []string `json:"faults"`
}

// Row is one wave. Its texts are plain.
type Row struct {
	Issue int    `json:"issue"`
	Title string `json:"title"`
	// Phase is "" for a file that was never readable.
	Phase contract.Phase `json:"phase"`
	Since time.Time      `json:"since,omitzero"`
	Held  bool           `json:"held"`
	// Route is who builds or last built it: a route, an agent or a person. For a queued wave it is what was asked for.
	Route string   `json:"route"`
	Scope []string `json:"scope"`
	// Locks are those that it holds now.
	Locks []string `json:"locks"`
	// WaitingFor follows "waits for". It is "" for a wave that waits for nothing.
	WaitingFor string `json:"waiting_for"`
	// Wait has the details for a queued wave.
	Wait *schedule.Wait `json:"wait,omitempty"`
	// Blocked says why it is, and Fault what is wrong with its file.
	Blocked  string             `json:"blocked,omitempty"`
	Fault    string             `json:"fault,omitempty"`
	Attempts []contract.Attempt `json:"attempts"`
}

// RouteRow is one route.
type RouteRow struct {
	Name string `json:"name"`
	Pool string `json:"pool"`
	Tier int    `json:"tier"`
	// Load is the lanes that are taken, of the Cap that holds now. Lanes is the config's ceiling.
	Load    int  `json:"load"`
	Cap     int  `json:"cap"`
	Lanes   int  `json:"lanes"`
	Learn   bool `json:"learn"`
	Off     bool `json:"off"`
	Resting bool `json:"resting"`
	// Until is the end of the rest, or zero if nobody knows.
	Until time.Time        `json:"until,omitzero"`
	Curve []governor.Point `json:"curve"`
}

// Board reads the waves and routes, and writes nothing. While the ledger stands still it makes no
// request, but for the issues that queued waves wait on.
func (e *Engine) Board(ctx context.Context, v *view.View) (Board, error) {
	s, b := e.readOnly(v), Board{Waves: []Row{}, Finished: []Row{}, Routes: []RouteRow{}, Faults: []string{}}
	board, routes, err := s.readBoard(ctx)
	if err != nil {
		return b, err
	}
	waits, faults := decide(board).Waits, []error{s.state.Fault, routes.Fault}
	for _, entry := range s.waves {
		b.Waves, faults = append(b.Waves, s.row(entry, waits)), append(faults, entry.Fault)
	}
	for _, fault := range faults {
		if fault != nil {
			b.Faults = append(b.Faults, fault.Error())
		}
	}
	for _, r := range board.Routes {
		route, _ := s.route(r.Name)
		row := RouteRow{
			Name: r.Name, Pool: r.Pool, Tier: r.Tier, Cap: r.Cap, Lanes: route.Lanes, Learn: route.Learn,
			Off: r.Off, Resting: r.Resting, Until: r.Until, Curve: routes.Curve(r.Name),
		}
		for _, w := range board.Waves {
			if w.Lane == r.Name {
				row.Load++
			}
		}
		b.Routes = append(b.Routes, row)
	}
	if finished := s.state.Finished; len(finished) > 0 {
		entries, err := store.FinishedSince(ctx, s.ledger, finished[max(0, len(finished)-recent)].Ended, time.Time{})
		for _, entry := range entries {
			b.Finished = append(b.Finished, s.row(entry, nil))
		}
		slices.SortFunc(b.Finished, func(a, b Row) int { return b.Since.Compare(a.Since) })
		return b, err
	}
	return b, nil
}

func (s *session) row(e store.Entry, waits map[int]schedule.Wait) Row {
	plain := func(text string) string { return strings.ReplaceAll(text, "`", "") }
	row := Row{Issue: e.Issue, Scope: []string{}, Locks: []string{}, Attempts: []contract.Attempt{}, WaitingFor: plain(s.waitingFor(e, waits))}
	if e.Fault != nil {
		row.Fault = e.Fault.Error()
	}
	c := e.Contract
	if c == nil {
		return row
	}
	w := c.Wave()
	row.Title, row.Phase, row.Since, row.Held, row.Route, row.Scope = w.Title, c.Phase, c.Since().At, w.Held, c.Ext.Activation.Builder, c.Identities.Scope
	for _, a := range w.Attempts {
		a.Notes = ""
		row.Attempts = append(row.Attempts, a)
	}
	if c.Phase.HoldsLocks() {
		row.Locks = s.locks(c)
	}
	if wait, waiting := waits[e.Issue]; waiting {
		row.Wait = &wait
	}
	if c.Phase == contract.Queued {
		row.Route = w.Route + w.Agent
	}
	if w.Block != nil {
		row.Blocked = plain(w.Block.Detail)
	}
	return row
}

// Classify gives the verdict on some paths, as people type them, against the waves under way.
func (e *Engine) Classify(ctx context.Context, v *view.View, typed []string) (schedule.Verdict, error) {
	s := e.readOnly(v)
	facts, err := s.facts(ctx, v.Refs.Default)
	if err != nil {
		return schedule.Verdict{}, err
	}
	for _, arg := range typed {
		for _, entry := range scope.Split(arg) {
			facts.Need.Scope = append(facts.Need.Scope, markdown.Code(entry))
		}
	}
	patterns, problems := admission.Scope(facts)
	if len(problems) > 0 {
		return schedule.Verdict{}, change.Refuse("%s", strings.Join(problems, "\n"))
	}
	board, _, err := s.readBoard(ctx)
	return board.Classify(0, patterns), err
}

// Show returns a wave's contract, and its status and terms as text.
func (e *Engine) Show(ctx context.Context, v *view.View, issue int) (Reply, error) {
	s := e.readOnly(v)
	entry, err := s.find(ctx, issue)
	switch {
	case err != nil:
		return Reply{}, err
	case !entry.Exists():
		return Reply{}, change.Refuse("Issue %d has no contract. `landfall wave admit %[1]d` mints one.", issue)
	case entry.Contract == nil, !json.Valid(entry.Data):
		return Reply{}, change.Refuse("%v. Restore the file from the ledger's history.", entry.Fault)
	}
	reply, err := e.statusReply(ctx, v, issue)
	reply.Text += "\n\n" + admission.Describe(entry.Contract)
	return reply, err
}
