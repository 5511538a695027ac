package codex

import (
	"encoding/json"
	"testing"

	"landfall/waves/internal/agent"
	"landfall/waves/internal/agent/eventtest"
)

func FuzzEvents(f *testing.F) {
	eventtest.Seed(f, "codex")
	f.Add(`{"method":"account/rateLimits/updated","params":{"rateLimits":{"primary":{"usedPercent":-5,"windowDurationMins":-1,"resetsAt":1e30}}}}`)
	f.Add(`{"method":"turn/started"}
{"method":"thread/tokenUsage/updated","params":{"tokenUsage":{"total":{"inputTokens":1},"last":{"inputTokens":9223372036854775807}}}}
{"method":"turn/completed"}
{"method":"turn/completed"}`)
	f.Fuzz(func(t *testing.T, stream string) {
		eventtest.Turn(t, func(watch *agent.Watch) agent.Outcome {
			seen := transcript{watch: watch, totals: map[string]int64{}, ended: make(chan struct{})}
			eventtest.Notify(stream, func(method string, params []byte) any {
				var n notice
				if json.Unmarshal(params, &n) == nil && method == "turn/started" {
					seen.follow(n.ThreadID)
				}
				return seen.Handle(method, params)
			})
			if out, ended := seen.outcome(); ended {
				return out
			}
			return agent.Exit{}.Failure()
		})
	})
}
