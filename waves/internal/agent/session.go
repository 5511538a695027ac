package agent

import "fmt"

// Session is an agent's session, with its figures so far. Agents count from a session's start, and the figures travel
// with the id so that a turn's share is still known after a restart of the worker.
type Session struct {
	ID     string
	Tokens int64
	USD    float64
}

const sessionForm = "%q %d %g"

// ParseSession reads Turn.Session. Text of another form is an id alone.
func ParseSession(text string) (s Session) {
	_, err := fmt.Sscanf(text, sessionForm, &s.ID, &s.Tokens, &s.USD)
	if err != nil {
		return Session{ID: text}
	}
	return s
}

// String is Outcome.Session.
func (s Session) String() string {
	if s.ID == "" {
		return ""
	}
	return fmt.Sprintf(sessionForm, s.ID, s.Tokens, s.USD)
}
