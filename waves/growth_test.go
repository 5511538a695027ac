package waves_test

import (
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/internal/slash"
	"landfall/waves/internal/need"
	"landfall/waves/internal/scope"
)

// repeated is a start, then a unit until a size is reached. "@" in the unit counts up.
func repeated(start, unit string, size int) string {
	var text strings.Builder
	text.WriteString(start)
	for n := 0; text.Len()+len(unit)+8 < size; n++ {
		text.WriteString(strings.ReplaceAll(unit, "@", strconv.Itoa(n)))
	}
	return text.String()
}

// cost is the shortest of five times, and the bytes that one call allocates.
func cost(parse func(string), text string) (took time.Duration, allocated float64) {
	var before, after runtime.MemStats
	for i := range 5 {
		runtime.GC()
		runtime.ReadMemStats(&before)
		start := time.Now()
		parse(text)
		if this := time.Since(start); i == 0 || this < took {
			took = this
		}
		runtime.ReadMemStats(&after)
	}
	return took, float64(after.TotalAlloc - before.TotalAlloc)
}

// BenchmarkGrowth gives each parser texts of awkward shapes, at its limit and at a tenth of it, and
// reports the worst of each figure. A ratio near 10 is growth in proportion.
func BenchmarkGrowth(b *testing.B) {
	prose := []string{
		"word ", "A line.\n", "\n", " ", "### Scope\n", "/help\n", "#1 ", "fixes #1, ", "not fix ",
		"`a ", "`a\n``b\n", "```\n", "[", "[a](", "[a]: b\n",
		"> ", "- ", "1. ", "- - - - - - a\n\n\n\n\n\n\n\n\n", "*a_ ", "<b>",
		"<!-- ", "a <!-- ", "a <!--\n", "a <?", "a <!A", "a <![CDATA[", "a <b c=\"", "a <b\n", "<details>\n",
	}
	surfaces := func(text string) { scope.Surfaces(strings.Fields(text)) }
	parser := references.NewParser("https://git.example.com", forge.RepoName{Owner: "acme", Name: "app"})
	for _, p := range []struct {
		name, start string
		limit       int
		units       []string
		parse       func(string)
	}{
		{"message", "Fixes #1\n\n", references.MaxMessage, prose, func(text string) { parser.Parse(text) }},
		{"comment", "/help\n", slash.MaxBody, prose, func(text string) { slash.Parse(text, func(string) bool { return true }) }},
		{"issue", "", need.MaxSize/4 - 20, append(prose, "(@) a ", "a/@, ", "- a/@\n", "#@, "), func(text string) {
			need.Parse("### Objective\n" + text + "\n### Scope\n" + text + "\n### Verification\n" + text + "\n### After\n" + text)
		}},
		{"config", "proofs:\n", config.MaxSize, []string{
			"  p@: {run: make}\n", "# A remark\n", "\n", "  - a\n", "[", "- ", "x@: 1\n", "a ", "\"a\n", "&a ", "!a ", "---\n", "? ", "a\n",
		}, func(text string) {
			_, _ = config.Parse(".landfall.yml", []byte(text)) // a refusal must be as quick
		}},
		{"scope", "", 25 * scope.MaxPaths, []string{"src/part@/some/file.go ", "src/part@/**/*_test.go "}, surfaces},
		{"scope-with-no-folders", "", 21 * scope.MaxPaths, []string{"**/part@/some/*.go "}, surfaces},
	} {
		b.Run(p.name, func(b *testing.B) {
			var slowest time.Duration
			var timeRatio, memoryRatio float64
			for _, unit := range p.units {
				smallTime, smallMemory := cost(p.parse, repeated(p.start, unit, p.limit/10))
				took, memory := cost(p.parse, repeated(p.start, unit, p.limit))
				slowest = max(slowest, took)
				timeRatio = max(timeRatio, took.Seconds()/smallTime.Seconds())
				memoryRatio = max(memoryRatio, memory/smallMemory)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slowest.Seconds()*1000, "ms-at-limit")
			b.ReportMetric(timeRatio, "time-ratio")
			b.ReportMetric(memoryRatio, "memory-ratio")
		})
	}
}
