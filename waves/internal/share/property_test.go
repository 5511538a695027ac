package share_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/share"
)

// repo is one repository's own ledger. Each change of it is a commit.
type repo struct {
	name            string
	commits, issues int
	queued, running []int
	spent           float64
}

// org is the ledgers, and the writes that bots have prepared and not yet made.
type org struct {
	t       *testing.T
	random  *rand.Rand
	lanes   int
	repos   []*repo
	home    *share.Pools
	commits int
	pending []write
	started []string
}

// write is a compare-and-swap. It returns the write that follows it, if any.
type write struct {
	made time.Time
	do   func() *write
}

func newOrg(t *testing.T, seed uint64) *org {
	o := &org{t: t, random: rand.New(rand.NewPCG(seed, 0))}
	o.lanes = 1 + o.random.IntN(3)
	o.home = open(o.lanes)
	for i := range 2 + o.random.IntN(3) {
		o.repos = append(o.repos, &repo{name: string(rune('a' + i))})
	}
	return o
}

func (r *repo) report() share.Report {
	report := share.Report{Repo: r.name, Head: fmt.Sprint(r.commits), Running: attempts(r.running...), Next: map[int]int{}}
	for _, issue := range r.queued {
		report.Next[issue] = 1
	}
	report.Usage = map[string]governor.Common{pool: {Day: "2030-01-01", Spend: map[string]contract.Spend{r.name: {USD: new(r.spent)}}}}
	return report
}

func (r *repo) queue(waves int) {
	for range waves {
		r.issues++
		r.queued = append(r.queued, r.issues)
	}
	r.commits++
}

func (r *repo) finish() {
	if len(r.running) > 0 {
		r.running, r.spent = r.running[1:], r.spent+1.0/64
		r.commits++
	}
}

// store is the commit of a changed State, which fails if another has come first.
func (o *org) store(p *share.Pools, then *write) *write {
	if p.State.Same(o.home.State) {
		return then
	}
	base := o.commits
	return &write{made: o.home.Now, do: func() *write {
		if o.commits != base {
			return nil
		}
		o.home.State = p.State
		o.commits++
		return then
	}}
}

// pass decides as the bot does: first the lanes, and then the starts. Racing bots may prefer different waves.
func (o *org) pass(r *repo) *write {
	p, report := o.home.Clone(), r.report()
	p.CheckIn(report)
	queue := slices.Clone(r.queued)
	o.random.Shuffle(len(queue), func(i, j int) { queue[i], queue[j] = queue[j], queue[i] })
	starts := queue[:min(len(queue), p.Free(r.name, pool))]
	req := share.Request{Starts: attempts(starts...), Bot: "bot"}
	if len(starts) < len(queue) {
		req.Wants = []string{pool}
	}
	if err := p.Apply(report, req); err != nil {
		o.t.Fatal(err)
	}
	if len(starts) == 0 {
		return o.store(p, nil)
	}
	base := r.commits
	return o.store(p, &write{made: o.home.Now, do: func() *write {
		if r.commits == base {
			r.queued, r.running = queue[len(starts):], append(r.running, starts...)
			r.commits++
			o.started = append(o.started, r.name)
		}
		return nil
	}})
}

func (o *org) audit(r *repo) *write {
	p := o.home.Clone()
	p.Sync(r.report())
	p.Offer()
	return o.store(p, nil)
}

func (o *org) prepare(w *write) {
	if w != nil {
		o.pending = append(o.pending, *w)
	}
}

func (o *org) complete(w *write) {
	for w != nil {
		w = w.do()
	}
}

func (o *org) building() (count int) {
	for _, r := range o.repos {
		count += len(r.running)
	}
	return count
}

// step is one thing that may happen next: among them a kill before any write.
func (o *org) step() {
	r := o.repos[o.random.IntN(len(o.repos))]
	switch roll := o.random.IntN(20); {
	case roll < 2:
		r.queue(1 + o.random.IntN(3))
	case roll < 4:
		r.finish()
	case roll < 5 && len(r.queued) > 0:
		r.queued = r.queued[1:]
		r.commits++
	case roll < 10:
		o.prepare(o.pass(r))
	case roll < 12:
		o.prepare(o.audit(r))
	case roll < 13:
		o.home.Now = o.home.Now.Add(time.Duration(o.random.IntN(100)) * time.Second)
		o.pending = slices.DeleteFunc(o.pending, func(w write) bool { return o.home.Now.Sub(w.made) >= 2*time.Minute })
	case len(o.pending) > 0:
		i := o.random.IntN(len(o.pending))
		w := o.pending[i]
		o.pending = slices.Delete(o.pending, i, i+1)
		if killed := roll == 19; !killed {
			o.prepare(w.do())
		}
	}
}

func TestNoOrderOfWritesAndKillsOverfillsOrLeaks(t *testing.T) {
	for seed := range uint64(60) {
		o := newOrg(t, seed)
		for step := range 300 {
			o.step()
			if o.building() > o.lanes {
				t.Fatalf("seed %d, step %d: %d build on %d lanes: %s", seed, step, o.building(), o.lanes, shown(o.home))
			}
		}
		// One repository's bot never comes back. The others must still get through their queues.
		dead, alive := o.repos[0], o.repos[1:]
		for round := 0; slices.ContainsFunc(alive, func(r *repo) bool { return len(r.queued)+len(r.running) > 0 }); round++ {
			if round == 500 {
				t.Fatalf("seed %d: the queues stand still: %s", seed, shown(o.home))
			}
			o.home.Now = o.home.Now.Add(20 * time.Second)
			dead.finish()
			o.complete(o.audit(dead))
			for _, r := range alive {
				r.finish()
				o.complete(o.pass(r))
			}
		}
		o.home.Now = o.home.Now.Add(share.Lease)
		dead.running = nil
		spent := 0.0
		for _, r := range o.repos {
			o.complete(o.audit(r))
			spent += r.spent
		}
		left := o.home.State.Pools[pool]
		if len(left.Lanes) > 0 || *left.SpentOn(o.home.Now).USD != spent {
			t.Fatalf("seed %d: %q is left, and %v of $%v is counted", seed, shown(o.home), left.SpentOn(o.home.Now), spent)
		}
	}
}

func TestALongQueueStarvesNoShortOne(t *testing.T) {
	for seed := range uint64(20) {
		o := newOrg(t, seed)
		greedy, others := o.repos[0], o.repos[1:]
		greedy.queue(100)
		o.complete(o.pass(greedy))
		for _, r := range others {
			r.queue(1)
			o.complete(o.pass(r))
		}
		o.started = nil
		// The long queue's passes are the most frequent, and each offer is taken before the next attempt ends.
		for len(o.started) < len(o.repos)+1 {
			o.repos[o.random.IntN(len(o.repos))].finish()
			for _, r := range slices.Concat(o.repos, o.repos) {
				o.complete(o.pass(greedy))
				o.complete(o.pass(r))
			}
		}
		if got, want := strings.Join(o.started, ""), "abcd"[:len(o.repos)]+"a"; !strings.HasPrefix(got, want) {
			t.Errorf("seed %d: with %d lanes the starts were %s, want %s", seed, o.lanes, got, want)
		}
	}
}
