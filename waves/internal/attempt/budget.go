package attempt

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"landfall/internal/config"
	"landfall/internal/view"
	"landfall/waves/internal/agent"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/homes"
	"landfall/waves/internal/workerlog"
)

// allowance is a budget, and what has been spent of it.
type allowance struct {
	budget config.Budget
	spent  contract.Spend
}

// usdLeft is 0 where there is no limit in dollars.
func (l allowance) usdLeft() float64 {
	if l.budget.USD == 0 || l.spent.USD == nil {
		return l.budget.USD
	}
	return l.budget.USD - *l.spent.USD
}

// isTighter reports whether it is used up, or else leaves fewer dollars than another.
func (l allowance) isTighter(other allowance) bool {
	if l.spent.Reaches(l.budget) || other.spent.Reaches(other.budget) {
		return l.spent.Reaches(l.budget)
	}
	return l.usdLeft() > 0 && (other.usdLeft() == 0 || l.usdLeft() < other.usdLeft())
}

// budgets is what the wave, and its pool on this day, may still spend.
type budgets struct {
	wave, day allowance
	pool      string
	now       time.Time
}

// spent is the ending of an attempt that may not start another turn.
func (p budgets) spent() (ending workerlog.Entry, isSpent bool) {
	switch {
	case p.wave.spent.Reaches(p.wave.budget):
		return p.waveIsSpent(), true
	case p.day.spent.Reaches(p.day.budget):
		return p.dayIsSpent(), true
	}
	return ending, false
}

func (p budgets) dayIsTighter() bool {
	return p.day.usdLeft() > 0 && (p.wave.usdLeft() == 0 || p.day.usdLeft() < p.wave.usdLeft())
}

// usdLeft is what the next turn may cost, or 0 for no limit.
func (p budgets) usdLeft() float64 {
	if p.dayIsTighter() {
		return p.day.usdLeft()
	}
	return p.wave.usdLeft()
}

// reached is the ending of an agent that has stopped itself at usdLeft.
func (p budgets) reached() workerlog.Entry {
	if p.dayIsTighter() {
		return p.dayIsSpent()
	}
	return p.waveIsSpent()
}

func (p budgets) waveIsSpent() workerlog.Entry { return workerlog.Entry{Kind: workerlog.OverBudget} }

func (p budgets) dayIsSpent() workerlog.Entry {
	return workerlog.Entry{
		Kind: workerlog.NoCapacity, Until: governor.Midnight(p.now), Notes: fmt.Sprintf("The pool %s has spent its day's budget.", p.pool),
	}
}

// budgets counts the attempts that have ended, this one, and for the day, the others on this machine.
func (a *attempt) budgets(ctx context.Context) (budgets, error) {
	settings, w := a.view.Config.Waves, a.entry.Contract.Wave()
	p := budgets{
		wave: allowance{budget: w.Allowed(settings.Budget), spent: w.Spend().Plus(a.state.Used.Spend)},
		day:  allowance{budget: settings.Pools[a.route.Pool].Daily}, pool: a.route.Pool, now: time.Now(),
	}
	if p.day.budget == (config.Budget{}) && !hasSharedBudget(a.view, p.pool) {
		return p, nil
	}
	err := a.retry(ctx, func() (err error) {
		p.day, err = a.day(ctx, p.now)
		return err
	})
	return p, err
}

func hasSharedBudget(v *view.View, pool string) bool {
	return v.Base != nil && v.Base.Config.Waves.Pools[pool].Daily != config.Budget{}
}

// day is the tighter of the repository's own daily budget and that of all who share its pool.
func (a *attempt) day(ctx context.Context, now time.Time) (allowance, error) {
	v, err := a.host.Reader.Open(ctx, a.view.Repo.Name())
	if err != nil {
		return allowance{}, err
	}
	pool, ledger := a.route.Pool, a.host.Ledger(v)
	waves, err := ledger.Snapshot(ctx)
	if err != nil {
		return allowance{}, err
	}
	beside := a.host.spendBeside(a, func(other *attempt) bool { return other.folder == a.folder })
	own := allowance{
		budget: a.view.Config.Waves.Pools[pool].Daily, spent: waves.Routes.SpentOn(pool, now).Plus(a.state.Used.Spend).Plus(beside),
	}
	for _, link := range a.host.homes.Links(v, ledger, nil) {
		if !link.Shares(pool) {
			continue
		}
		shared, isShared, err := link.View(ctx)
		err = cmp.Or(err, shared.Fault)
		if err != nil || !isShared {
			return own, err
		}
		pools := shared.CheckedIn(waves, v.Config.Waves)
		beside = a.host.spendBeside(a, func(other *attempt) bool { return homes.Of(other.view, pool).Key() == link.Home().Key() })
		all := allowance{budget: pools.Limits[pool].Daily, spent: pools.State.Pools[pool].SpentOn(now).Plus(a.state.Used.Spend).Plus(beside)}
		if all.isTighter(own) {
			return all, nil
		}
	}
	return own, nil
}

func (h *Host) noteSpend(a *attempt, spend contract.Spend) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.spending[a] = spend
	if spend.IsZero() {
		delete(h.spending, a)
	}
}

func (h *Host) spendBeside(a *attempt, counts func(other *attempt) bool) contract.Spend {
	h.mu.Lock()
	defer h.mu.Unlock()
	var sum contract.Spend
	for other, spend := range h.spending {
		if other != a && other.route.Pool == a.route.Pool && counts(other) {
			sum = sum.Plus(spend)
		}
	}
	return sum
}

// plus adds a turn's usage to the attempt's. Tokens are its units.
func plus(before workerlog.Usage, turn agent.Usage, windows []agent.Window) workerlog.Usage {
	sum := workerlog.Usage{Spend: before.Spend.Plus(contract.Spend{USD: turn.USD, Tokens: turn.Tokens}), Windows: before.Windows}
	if sum.Spend.Tokens != nil {
		sum.Units = float64(*sum.Spend.Tokens)
	}
	if len(windows) > 0 {
		sum.Windows = nil
	}
	for _, w := range windows {
		sum.Windows = append(sum.Windows, governor.Window{UsedPercent: w.UsedPercent, ResetsAt: governor.Moment{Time: w.ResetsAt}})
	}
	return sum
}
