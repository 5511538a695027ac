package webhooks

import "net/http"

// Result says what became of a request.
type Result string

// The results, with the status that each is answered with.
const (
	Accepted     Result = "accepted"     // 202
	Ignored      Result = "ignored"      // 200: the event or the repository is of no interest
	Malformed    Result = "malformed"    // 400
	Unauthorized Result = "unauthorized" // 401
	TooSlow      Result = "too_slow"     // 408
	TooLarge     Result = "too_large"    // 413
	Unavailable  Result = "unavailable"  // 503
)

func (r Result) status() int {
	switch r {
	case Accepted:
		return http.StatusAccepted
	case Ignored:
		return http.StatusOK
	case Malformed:
		return http.StatusBadRequest
	case Unauthorized:
		return http.StatusUnauthorized
	case TooSlow:
		return http.StatusRequestTimeout
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusServiceUnavailable
}

func (r Result) refused() bool { return r.status() >= http.StatusBadRequest }

// answer is shown in the forge's list of deliveries, so its text says what to mend.
type answer struct {
	result Result
	text   string
	// cause is for the log alone.
	cause error
}
