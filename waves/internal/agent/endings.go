package agent

import (
	"net/http"
	"time"
)

// Ended is an outcome whose reason is ours, with the agent's own words if it had any.
func Ended(ending Ending, reason, said string) Outcome {
	said = Line(said)
	if said != "" {
		reason += " (" + said + ")"
	}
	return Outcome{Ending: ending, Reason: reason}
}

// Refused is the outcome of a refused login.
func Refused(said, mend string) Outcome {
	out := Ended(OutOfService, "the agent's login was refused", said)
	out.Reason += ": " + mend
	return out
}

// ByStatus is the outcome of a model's HTTP error. login is the mend for a refused one.
func ByStatus(status int, said, login string) Outcome {
	const overloaded = 529
	switch status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden:
		return Refused(said, login)
	case http.StatusTooManyRequests:
		return Ended(RateLimit, "the model refused with 429", said)
	case http.StatusServiceUnavailable, overloaded:
		return Ended(RateLimit, "the model is overloaded", said)
	case http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout:
		return Ended(RateLimit, "the model's server is failing", said)
	}
	return Ended(Failed, "the agent failed", said)
}

// NoAnswer is the outcome of a model that cannot be reached, which is no fault of the work's.
func NoAnswer(said string) Outcome { return Ended(RateLimit, "the model does not answer", said) }

// UnknownModel is the outcome of a model that the agent's account does not have.
func UnknownModel(said string) Outcome {
	out := Ended(OutOfService, "the agent has no such model", said)
	out.Reason += ": correct the route's `model`"
	return out
}

// UnixTime reads seconds, of which 0 is no time. Nor is one so late that it could not be stored.
func UnixTime(seconds float64) time.Time {
	if seconds <= 0 || seconds > 1e11 {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0).UTC()
}
