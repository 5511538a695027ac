package claude

import (
	"strings"
	"testing"

	"landfall/waves/internal/agent"
	"landfall/waves/internal/agent/eventtest"
)

func FuzzEvents(f *testing.F) {
	eventtest.Seed(f, "claude")
	f.Add(`{"type":"result","subtype":"success","total_cost_usd":-1,"modelUsage":{"m":{"inputTokens":9223372036854775807,"outputTokens":1}}}`)
	f.Add(`{"type":"rate_limit_event","rate_limit_info":{"rateLimitType":"five_hour","utilization":-1}}`)
	f.Add(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","rateLimitType":"five_hour","resetsAt":1772463600000}}`)
	f.Fuzz(func(t *testing.T, stream string) {
		eventtest.Turn(t, func(watch *agent.Watch) agent.Outcome {
			seen := transcript{watch: watch, before: total{100, 0.001}}
			for line := range strings.Lines(stream) {
				seen.read([]byte(line))
			}
			return seen.outcome(agent.Exit{})
		})
	})
}
