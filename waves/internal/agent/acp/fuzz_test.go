package acp

import (
	"encoding/json"
	"slices"
	"testing"

	"landfall/waves/internal/agent"
	"landfall/waves/internal/agent/eventtest"
)

// Beside what holds for every adapter, a request for permission gets an option that it has offered, and that allows.
func FuzzEvents(f *testing.F) {
	eventtest.Seed(f, "opencode")
	f.Add(`{"method":"session/update","params":{"update":{"sessionUpdate":"usage_update","cost":{"amount":1e300,"currency":"USD"}}}}`)
	f.Add(`{"method":"session/request_permission","params":{"options":[{"optionId":"n","kind":"reject_once"},{"optionId":"y","kind":"allow_once"}]}}`)
	f.Fuzz(func(t *testing.T, stream string) {
		eventtest.Turn(t, func(watch *agent.Watch) agent.Outcome {
			seen := transcript{watch: watch, cost: 0.001}
			seen.begin(true)
			eventtest.Notify(stream, func(method string, params []byte) any {
				var asked notice
				_ = json.Unmarshal(params, &asked) // as Handle reads it
				reply, _ := seen.Handle(method, params).(permission)
				allows := func(o struct{ OptionID, Kind string }) bool {
					return o.OptionID == reply.Outcome.Option && (o.Kind == "allow_once" || o.Kind == "allow_always")
				}
				if reply.Outcome.Outcome == "selected" && !slices.ContainsFunc(asked.Options, allows) {
					t.Errorf("%s is answered with %+v", params, reply)
				}
				return nil
			})
			return agent.Outcome{Ending: agent.Done, Text: seen.text.String()}
		})
	})
}
