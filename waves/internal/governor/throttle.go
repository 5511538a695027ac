package governor

import "time"

const (
	// shortLimit is the longest rest that counts towards a Throttle, and longestBackOff the longest that one brings about.
	shortLimit     = 10 * time.Minute
	longestBackOff = 30 * time.Minute
	// tellAfter is how long a route may be throttled before a person is told.
	tellAfter = 10 * time.Minute
	// forgetAfter is the pause after which a short limit has nothing to do with the last.
	forgetAfter = 4 * longestBackOff
)

// Throttle is a run of attempts on one route that all met a short limit. Some agents report a refused login so.
type Throttle struct {
	Since time.Time `json:"since"`
	Last  time.Time `json:"last"`
	// Issue is the wave on which a person is told, or 0 until then. Reason is the worker's own text there.
	Issue  int    `json:"issue,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Limit is one that an attempt has met. Until is zero if nobody has said when it ends.
type Limit struct {
	Issue     int
	Reason    string
	At, Until time.Time
}

// Limited takes in a route's limit, and returns the end of its pool's rest. Short limits in a row double that.
func (s *State) Limited(route string, limit Limit) (until time.Time) {
	if limit.Until.IsZero() || limit.Until.Sub(limit.At) > shortLimit {
		s.Served(route)
		return limit.Until
	}
	throttle := s.Throttles[route]
	if limit.At.Sub(throttle.Last) > forgetAfter {
		throttle = Throttle{Since: limit.At.UTC()}
	}
	throttle.Last = limit.At.UTC()
	lasted := limit.At.Sub(throttle.Since)
	if lasted >= tellAfter && throttle.Issue == 0 {
		throttle.Issue, throttle.Reason = limit.Issue, limit.Reason
	}
	if s.Throttles == nil {
		s.Throttles = map[string]Throttle{}
	}
	s.Throttles[route] = throttle
	if backOff := limit.At.Add(min(lasted, longestBackOff)); backOff.After(limit.Until) {
		return backOff
	}
	return limit.Until
}

// Served notes that a route's model has answered.
func (s *State) Served(route string) { delete(s.Throttles, route) }

// ToldOn reports whether a person is told of some route's Throttle on a wave.
func (s *State) ToldOn(issue int) bool {
	for _, throttle := range s.Throttles {
		if throttle.Issue == issue {
			return true
		}
	}
	return false
}
