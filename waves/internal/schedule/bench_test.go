package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"landfall/waves/internal/schedule"
)

// crowded has forty waves under way and the rest queued, on folders, files and globs that often overlap.
func crowded(size int) schedule.Board {
	random := rand.New(rand.NewPCG(7, 8))
	b := schedule.Board{
		Routes: []schedule.Route{{Name: "cloud", Tier: 1, Cap: 48}, {Name: "local", Tier: 2, Cap: 4}},
		Shared: []string{"reports/"}, Solo: []string{"go.mod"},
	}
	for i := range size {
		if i < 40 {
			b.Waves = append(b.Waves, building(i+1, "cloud", fmt.Sprintf("src/p%d/", i)))
			continue
		}
		w := queued(i+1, fmt.Sprintf("src/p%d/", random.IntN(size/2)), fmt.Sprintf("docs/%d.md", random.IntN(size)),
			fmt.Sprintf("tui/t%d/**/*.go", random.IntN(size/2)))
		if random.IntN(20) == 0 {
			w.Priority = 1
		}
		b.Waves = append(b.Waves, w)
	}
	random.Shuffle(size, func(i, j int) { b.Waves[i], b.Waves[j] = b.Waves[j], b.Waves[i] })
	return b
}

// BenchmarkDecision reports the median time of a decision over 1,000 and over 10,000 open waves.
func BenchmarkDecision(b *testing.B) {
	each := func(board schedule.Board, times int) float64 {
		start := time.Now()
		for range times {
			if plan := schedule.Decide(board); len(plan.Starts) != 12 || len(plan.Waits) != len(board.Waves)-52 {
				b.Fatalf("%d start and %d wait", len(plan.Starts), len(plan.Waits))
			}
		}
		return time.Since(start).Seconds() * 1000 / float64(times)
	}
	few, many := crowded(1000), crowded(10_000)
	for b.Loop() {
		// Ten small decisions take turns with a large one, so that both meet the collector and the same machine.
		var small, large []float64
		for range 15 {
			small, large = append(small, each(few, 10)), append(large, each(many, 1))
		}
		slices.Sort(small)
		slices.Sort(large)
		b.ReportMetric(small[7], "ms/1000-waves")
		b.ReportMetric(large[7], "ms/10000-waves")
		b.ReportMetric(large[7]/small[7], "ratio")
	}
}
