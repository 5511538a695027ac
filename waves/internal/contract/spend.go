package contract

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"landfall/internal/config"
)

// Spend is what agents have reported. A figure that nobody reported is nil, never 0.
type Spend struct {
	USD    *float64 `json:"usd"`
	Tokens *int64   `json:"tokens"`
}

// IsZero reports whether nothing was reported.
func (s Spend) IsZero() bool { return s.USD == nil && s.Tokens == nil }

// Plus sums two spends. Dollars are kept to a millionth, so that ten dimes reach a budget of one dollar.
func (s Spend) Plus(other Spend) Spend {
	sum := Spend{USD: add(s.USD, other.USD), Tokens: add(s.Tokens, other.Tokens)}
	if sum.USD != nil {
		sum.USD = new(math.Round(*sum.USD*1e6) / 1e6)
	}
	return sum
}

// Beyond is what s has more than an earlier count of the same.
func (s Spend) Beyond(earlier Spend) Spend {
	return Spend{USD: excess(s.USD, earlier.USD), Tokens: excess(s.Tokens, earlier.Tokens)}
}

func add[T float64 | int64](a, b *T) *T {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}

func excess[T float64 | int64](now, earlier *T) *T {
	switch {
	case now == nil || earlier == nil:
		return now
	case *now <= *earlier:
		return nil
	}
	return new(*now - *earlier)
}

// Limit is a budget as a Spend, with nil where it sets no limit.
func Limit(b config.Budget) Spend {
	var limit Spend
	if b.USD > 0 {
		limit.USD = &b.USD
	}
	if b.Tokens > 0 {
		limit.Tokens = new(int64(b.Tokens))
	}
	return limit
}

// Reaches reports whether a budget is used up.
func (s Spend) Reaches(b config.Budget) bool {
	return b.USD > 0 && s.USD != nil && *s.USD >= b.USD || b.Tokens > 0 && s.Tokens != nil && *s.Tokens >= int64(b.Tokens)
}

// String is "$0.42, 48000 tokens", with a dash for what nobody reported.
func (s Spend) String() string {
	var parts []string
	if s.USD != nil {
		parts = append(parts, fmt.Sprintf("$%.2f", *s.USD))
	}
	if s.Tokens != nil {
		parts = append(parts, fmt.Sprint(*s.Tokens, " tokens"))
	}
	return cmp.Or(strings.Join(parts, ", "), "–")
}

// Budget is what a writer has allowed one wave, in place of the config's figures. A figure of 0 leaves the config's.
type Budget struct {
	USD    float64 `json:"usd,omitempty"`
	Tokens int     `json:"tokens,omitempty"`
}

// Spend sums the spend of the attempts that have ended.
func (w *Wave) Spend() Spend {
	var sum Spend
	for _, a := range w.Attempts {
		sum = sum.Plus(a.Spend)
	}
	return sum
}

// Allowed is the budget that holds for the wave.
func (w *Wave) Allowed(configured config.Budget) config.Budget {
	return config.Budget{USD: cmp.Or(w.Budget.USD, configured.USD), Tokens: cmp.Or(w.Budget.Tokens, configured.Tokens)}
}

// RaiseBudget is the command, in Markdown, that allows the wave as much again as it has spent.
func (w *Wave) RaiseBudget(configured config.Budget) string {
	spend, allowed, line := w.Spend(), w.Allowed(configured), "/retry"
	tokensSpent := spend.Reaches(config.Budget{Tokens: allowed.Tokens})
	if spend.USD != nil && (!tokensSpent || spend.Reaches(config.Budget{USD: allowed.USD})) {
		line += fmt.Sprint(" budget=", math.Ceil(2*max(*spend.USD, allowed.USD)))
	}
	if tokensSpent {
		line += fmt.Sprint(" tokens=", 2**spend.Tokens)
	}
	return "`" + line + "`"
}
