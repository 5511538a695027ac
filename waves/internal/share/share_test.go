package share_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"landfall/internal/config"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/share"
	"landfall/waves/internal/store"
)

const pool = "vendor"

func noon() time.Time { return time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC) }

func open(lanes int) *share.Pools {
	return share.Open(&share.State{}, map[string]config.Pool{pool: {Lanes: lanes, Daily: config.Budget{USD: 10}}}, noon())
}

func attempts(issues ...int) []share.Attempt {
	var list []share.Attempt
	for _, issue := range issues {
		list = append(list, share.Attempt{Pool: pool, Issue: issue, Number: 1})
	}
	return list
}

// report is of a ledger on which some waves run, and wave 9 is queued.
func report(repo, head string, running ...int) share.Report {
	return share.Report{Repo: repo, Head: head, Running: attempts(running...), Next: map[int]int{9: 1}}
}

// shown is the lanes, and the line with a + for an offer and a - for one who is away.
func shown(p *share.Pools) string {
	var words []string
	for _, lane := range p.State.Pools[pool].Lanes {
		words = append(words, fmt.Sprint(lane.Repo, lane.Issue))
	}
	words = append(words, "|")
	for _, turn := range p.State.Pools[pool].Line {
		switch {
		case !turn.Offered.IsZero():
			words = append(words, "+"+turn.Repo)
		case !turn.Away.IsZero():
			words = append(words, "-"+turn.Repo)
		default:
			words = append(words, turn.Repo)
		}
	}
	return strings.Join(words, " ")
}

func asks(t *testing.T, p *share.Pools, r share.Report, starts ...int) {
	t.Helper()
	if err := p.Apply(r, share.Request{Starts: attempts(starts...), Wants: []string{pool}, Bot: "bot"}); err != nil {
		t.Fatal(err)
	}
}

func TestWhatBecomesOfALaneAndTheLine(t *testing.T) {
	later := func(p *share.Pools, d time.Duration) { p.Now = p.Now.Add(d); p.Offer() }
	over := report("a", "h2")
	// In each case a has recorded the one lane for its wave 1 at the head h0, and b and c wait behind it.
	for name, c := range map[string]struct {
		then func(*testing.T, *share.Pools)
		want string
	}{
		"its start may be on its way": {func(_ *testing.T, p *share.Pools) { p.Sync(report("a", "h0")) }, "a1 | b c"},
		"its lease is over": {func(_ *testing.T, p *share.Pools) {
			later(p, share.Lease)
			p.Sync(report("a", "h0"))
		}, "| +b c"},
		"its attempt outlasts the lease": {func(_ *testing.T, p *share.Pools) {
			later(p, 100*time.Hour)
			p.Sync(report("a", "h1", 1))
		}, "a1 | b c"},
		"its start has lost a race, and is still to come": {func(_ *testing.T, p *share.Pools) {
			p.Sync(share.Report{Repo: "a", Head: "h1", Next: map[int]int{1: 1}})
		}, "a1 | b c"},
		"its attempt is over":              {func(_ *testing.T, p *share.Pools) { p.Sync(over) }, "| +b c"},
		"its holder goes to the end":       {func(t *testing.T, p *share.Pools) { asks(t, p, over) }, "| +b c a"},
		"it is unused, and another wave's": {func(t *testing.T, p *share.Pools) { asks(t, p, report("a", "h0"), 9) }, "a9 | b c a"},
		"the first of two racing bots has won after all": {func(t *testing.T, p *share.Pools) {
			asks(t, p, report("a", "h0"), 9)
			p.Sync(report("a", "h1", 1))
		}, "a1 | b c a"},
		"the next takes it": {func(t *testing.T, p *share.Pools) {
			p.Sync(over)
			asks(t, p, report("b", "h0"), 1)
		}, "b1 | c b"},
		"the next has no queue any more": {func(_ *testing.T, p *share.Pools) {
			p.Sync(over)
			p.Sync(share.Report{Repo: "b"})
		}, "| +c"},
		"the next does not come": {func(_ *testing.T, p *share.Pools) {
			p.Sync(over)
			p.Offer()
			later(p, share.Patience)
		}, "| -b +c"},
		"the next comes late, and is waited for longer": {func(t *testing.T, p *share.Pools) {
			p.Sync(over)
			p.Offer()
			later(p, share.Patience)
			asks(t, p, report("b", "h0"))
			later(p, share.Patience)
		}, "| +b c"},
		"its holder stops extending while it builds": {func(_ *testing.T, p *share.Pools) {
			p.Sync(share.Report{Repo: "a", Head: "h1", Running: attempts(1, 2), Left: true})
		}, "a1 | b c"},
		"an attempt from before the pool was shared": {func(_ *testing.T, p *share.Pools) { p.Sync(report("b", "h0", 4)) }, "a1 b4 | c b"},
		"its holder is deleted":                      {func(_ *testing.T, p *share.Pools) { p.Missing("a", "Bot") }, "| +b c"},
		"its holder is hidden from another account":  {func(_ *testing.T, p *share.Pools) { p.Missing("a", "other") }, "a1 | b c"},
		"its holder stays unreadable": {func(_ *testing.T, p *share.Pools) {
			p.Unreadable("a")
			later(p, share.GiveUp)
			p.Unreadable("a")
		}, "| +b c"},
		"its holder was read in between": {func(_ *testing.T, p *share.Pools) {
			p.Unreadable("a")
			later(p, share.GiveUp)
			p.Sync(report("a", "h1", 1))
			p.Unreadable("a")
		}, "a1 | b c"},
		"renames": {func(_ *testing.T, p *share.Pools) {
			p.Sync(report("z", "h1", 1))
			p.Rename("a", "z")
			p.Rename("b", "y")
		}, "z1 | y c"},
		"a rest keeps the line and offers nothing": {func(t *testing.T, p *share.Pools) {
			rested := over
			rested.Usage = map[string]governor.Common{pool: {Stated: p.Now.Add(time.Hour)}}
			p.Sync(rested)
			if err := p.Apply(report("b", "h0"), share.Request{}); err != nil {
				t.Fatal(err)
			}
		}, "| b c"},
	} {
		t.Run(name, func(t *testing.T) {
			p := open(1)
			if err := p.Apply(report("a", "h0"), share.Request{Starts: attempts(1), Bot: "bot"}); err != nil {
				t.Fatal(err)
			}
			asks(t, p, report("b", "h0"))
			asks(t, p, report("c", "h0"))
			c.then(t, p)
			p.Offer()
			if got := shown(p); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestNobodyTakesALaneThatIsOfferedToAnother(t *testing.T) {
	p := open(1)
	asks(t, p, report("a", "h0"), 1)
	asks(t, p, report("b", "h0"))
	asks(t, p, report("c", "h0"))
	p.Sync(share.Report{Repo: "a", Head: "h2"})
	if err := p.Apply(report("c", "h0"), share.Request{Starts: attempts(1)}); !errors.Is(err, share.ErrTaken) {
		t.Errorf("got %v", err)
	}
	want := []share.Call{{Repo: "b"}, {Repo: "c", At: noon().Add(share.Patience)}}
	if got := p.Calls(); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the calls are %v, want %v", got, want)
	}
}

func TestRestsAndSpendOfSeveralRepositories(t *testing.T) {
	hour := func(n int) time.Time { return noon().Add(time.Duration(n) * time.Hour) }
	usd := func(n float64) contract.Spend { return contract.Spend{USD: &n} }
	window := func(used float64) []governor.Window {
		return []governor.Window{{UsedPercent: used, ResetsAt: governor.Moment{Time: hour(3)}}}
	}
	for name, c := range map[string]struct {
		learn func(a, b *governor.State)
		// ownDaily is a's own limit, and until is zero if the pool does not rest.
		ownDaily float64
		until    time.Time
	}{
		"the later stated rest": {until: hour(2), learn: func(a, b *governor.State) {
			a.Rest(pool, noon(), hour(1))
			b.Rest(pool, noon(), hour(2))
		}},
		"a stated rest replaces an assumed one, also once it is over": {learn: func(a, b *governor.State) {
			a.Rest(pool, hour(-3), time.Time{})
			b.Rest(pool, hour(-2), hour(-1))
		}},
		"a success ends an assumed rest": {learn: func(a, b *governor.State) {
			a.Rest(pool, hour(-2), time.Time{})
			b.Succeeded(pool, hour(-1))
		}},
		"an earlier success does not": {until: hour(4), learn: func(a, b *governor.State) {
			a.Rest(pool, hour(-1), time.Time{})
			b.Succeeded(pool, hour(-2))
		}},
		"a spent window": {until: hour(3), learn: func(a, b *governor.State) {
			a.Use(pool, hour(-2), contract.Spend{}, window(10))
			b.Use(pool, hour(-1), contract.Spend{}, window(100))
		}},
		"a newer window": {learn: func(a, b *governor.State) {
			a.Use(pool, hour(-1), contract.Spend{}, window(10))
			b.Use(pool, hour(-2), contract.Spend{}, window(100))
		}},
		"the day's spend adds up": {until: hour(12), learn: func(a, b *governor.State) {
			a.Use(pool, hour(-1), usd(6), nil)
			b.Use(pool, hour(-1), usd(4), nil)
		}},
		"it counts once, and yesterday's not at all": {learn: func(a, b *governor.State) {
			a.Use(pool, hour(-1), usd(6), nil)
			b.Use(pool, hour(-13), usd(6), nil)
		}},
		"a repository's own daily budget rests no other": {ownDaily: 1, learn: func(a, _ *governor.State) { a.Rest(pool, noon(), hour(12)) }},
	} {
		t.Run(name, func(t *testing.T) {
			states := map[rune]*governor.State{'a': {}, 'b': {}}
			c.learn(states['a'], states['b'])
			for _, order := range []string{"abab", "baab"} {
				p := open(1)
				for _, repo := range order {
					settings := config.Waves{Pools: p.Limits}
					if repo == 'a' && c.ownDaily > 0 {
						settings.Pools = map[string]config.Pool{pool: {Daily: config.Budget{USD: c.ownDaily}}}
					}
					p.Sync(p.Report(string(repo), "h", store.Snapshot{State: &store.State{}, Routes: states[repo]}, settings))
				}
				until, resting := p.State.Pools[pool].Rest(p.Limits[pool].Daily, p.Now)
				if !until.Equal(c.until) || resting == c.until.IsZero() {
					t.Errorf("heard as %s, it rests until %v, want %v", order, until, c.until)
				}
			}
		})
	}
}
