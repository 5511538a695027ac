package agent_test

import (
	"testing"

	"landfall/waves/internal/agent"
)

func TestOnlyARefusedRequestIsTheAttemptsFault(t *testing.T) {
	for status, want := range map[int]agent.Ending{
		400: agent.Failed, 401: agent.OutOfService, 429: agent.RateLimit,
		500: agent.RateLimit, 502: agent.RateLimit, 503: agent.RateLimit, 504: agent.RateLimit, 529: agent.RateLimit,
	} {
		if got := agent.ByStatus(status, "", "").Ending; got != want {
			t.Errorf("%d ends as %v, want %v", status, got, want)
		}
	}
}
