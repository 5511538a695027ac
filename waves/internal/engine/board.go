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
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/render"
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
	Pools    []PoolRow  `json:"pools"`
	// Trains holds those that are under way.
	Trains []TrainRow `json:"trains"`
	// Faults names the ledger's files that are damaged or too new, and says if the ledger was deleted or rewound.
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
	// Needs is set for a wave that waits for a person.
	Needs *contract.Needs `json:"needs,omitempty"`
	// Train is set for a wave that rides one.
	Train *TrainRow `json:"train,omitempty"`
	// Wait has the details for a queued wave.
	Wait *schedule.Wait `json:"wait,omitempty"`
	// Blocked says why it is, and Fault what is wrong with its file.
	Blocked  string             `json:"blocked,omitempty"`
	Fault    string             `json:"fault,omitempty"`
	Attempts []contract.Attempt `json:"attempts"`
	Spend    contract.Spend     `json:"spend"`
}

// TrainRow is some waves that are proved together.
type TrainRow struct {
	Base  string `json:"base"`
	Waves []int  `json:"waves"`
	// Commit is set once the proofs have passed on it, and the waves are being merged.
	Commit string `json:"commit,omitempty"`
	// Suspects is set while a failed train is halved: those waves failed together.
	Suspects []int `json:"suspects,omitempty"`
}

func trainRow(line store.Line) TrainRow {
	failing := line.Suspects[:max(0, min(line.Failing, len(line.Suspects)))]
	return TrainRow{Base: line.Base, Waves: contract.Issues(line.Train.Cars), Commit: line.Train.Commit, Suspects: failing}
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
	// Outage is why the route is out of service, and SpentToday what its pool has spent since midnight UTC.
	Outage     string         `json:"outage,omitempty"`
	SpentToday contract.Spend `json:"spent_today"`
}

// Board reads the waves and routes, and writes nothing. While the ledger stands still it makes no
// request, but for the issues that queued waves wait on.
func (e *Engine) Board(ctx context.Context, v *view.View) (Board, error) {
	r, b := e.read(v), Board{Waves: []Row{}, Finished: []Row{}, Routes: []RouteRow{}, Trains: []TrainRow{}, Faults: []string{}}
	loss := r.lossText(ctx)
	all, err := r.standings(ctx)
	if err != nil {
		return b, err
	}
	ledger := all.facts.Ledger
	b.Faults = append(faults(ledger), all.poolFaults()...)
	if loss != "" {
		b.Faults = append(b.Faults, render.Plain(loss))
	}
	for _, entry := range ledger.Open {
		b.Waves = append(b.Waves, all.row(entry))
	}
	for _, route := range all.queue.Routes {
		b.Routes = append(b.Routes, all.routeRow(route))
	}
	b.Pools = all.poolRows(b.Routes)
	for _, line := range ledger.State.Lines {
		if line.Train.UnderWay() {
			b.Trains = append(b.Trains, trainRow(line))
		}
	}
	finished := ledger.State.Finished
	if len(finished) == 0 {
		return b, nil
	}
	entries, err := store.FinishedSince(ctx, r.ledger, finished[max(0, len(finished)-recent)].Ended, time.Time{})
	for _, entry := range entries {
		b.Finished = append(b.Finished, all.row(entry))
	}
	slices.SortFunc(b.Finished, func(a, b Row) int { return b.Since.Compare(a.Since) })
	return b, err
}

func (s standings) routeRow(r schedule.Route) RouteRow {
	configured, _ := decide.Route(s.facts.Config.Waves, r.Name)
	row := RouteRow{
		Name: r.Name, Pool: r.Pool, Tier: r.Tier, Cap: r.Cap, Lanes: configured.Lanes, Learn: configured.Learn,
		Off: r.Off, Resting: r.Resting, Until: r.Until, Curve: s.facts.Ledger.Routes.Curve(r.Name),
		Outage: r.Outage, SpentToday: s.spentToday(r.Pool),
	}
	for _, w := range s.queue.Waves {
		if w.Lane == r.Name {
			row.Load++
		}
	}
	return row
}

func (s standings) row(e store.Entry) Row {
	standing := s.of(e)
	row := Row{
		Issue: e.Issue, Scope: []string{}, Locks: append([]string{}, standing.Locks...), Attempts: []contract.Attempt{},
		WaitingFor: render.Plain(standing.WaitingFor()), Needs: standing.Needs(),
	}
	if e.Fault != nil {
		row.Fault = e.Fault.Error()
	}
	c := e.Contract
	if c == nil {
		return row
	}
	w := c.Wave()
	row.Title, row.Scope, row.Route = w.Title, c.Identities.Scope, c.Ext.Activation.Builder
	row.Phase, row.Since, row.Held, row.Spend = c.Phase, c.Since().At, w.Held, w.Spend()
	for _, a := range w.Attempts {
		a.Notes = ""
		row.Attempts = append(row.Attempts, a)
	}
	if wait, waiting := s.plan.Waits[e.Issue]; waiting && e.Open() {
		row.Wait = &wait
	}
	if train := trainRow(standing.Line); slices.Contains(train.Waves, e.Issue) {
		row.Train = &train
	}
	if c.Phase == contract.Queued {
		row.Route = w.Route + w.Agent
	}
	if w.Block != nil {
		row.Blocked = render.Plain(w.Block.Detail)
	}
	return row
}

// Classify gives the verdict on some paths, as people type them, against the waves under way.
func (e *Engine) Classify(ctx context.Context, v *view.View, typed []string) (schedule.Verdict, error) {
	var lines []string
	for _, arg := range typed {
		for _, entry := range scope.Split(arg) {
			lines = append(lines, markdown.Code(entry))
		}
	}
	r := e.read(v)
	patterns, problems, err := r.seen.Drafts.Scope(ctx, lines)
	if err != nil {
		return schedule.Verdict{}, err
	}
	if len(problems) > 0 {
		return schedule.Verdict{}, change.RefuseAs(command.BadArgument, "%s", strings.Join(problems, "\n"))
	}
	all, err := r.standings(ctx)
	return all.queue.Classify(0, patterns), err
}

// Show returns a wave's contract, and its status and terms as text.
func (e *Engine) Show(ctx context.Context, v *view.View, issue int) (Reply, error) {
	r := e.read(v)
	entry, err := r.ledger.Find(ctx, issue)
	switch {
	case err != nil:
		return Reply{}, err
	case !entry.Exists() && r.lossText(ctx) != "":
		return Reply{}, r.checkLedger(ctx, false)
	case !entry.Exists():
		return Reply{}, change.RefuseAs(command.NoWave, "Issue %d has no contract. `landfall wave admit %[1]d` makes one.", issue)
	case entry.Contract == nil, !json.Valid(entry.Data):
		return Reply{}, change.RefuseAs(command.DamagedFile, "%v. Restore the file from the ledger's history.", entry.Fault)
	}
	reply, err := r.status(ctx, issue)
	reply.Text += "\n\n" + admission.Describe(entry.Contract)
	return reply, err
}
