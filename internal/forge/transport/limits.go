package transport

import (
	"net/http"
	"sync"
	"time"

	"landfall/internal/forge"
)

// limits holds back every request while the forge has asked for a pause, since GitHub may ban a
// client that goes on. Git and the API are limited apart.
type limits struct {
	mu       sync.Mutex
	api, git time.Time
}

func (l *limits) until(req *http.Request) *time.Time {
	if isGit(req) {
		return &l.git
	}
	return &l.api
}

func (l *limits) note(req *http.Request, f failure) {
	// A longer pause than GitHub's hour is taken for a mistake, which must not stop the process for good.
	end := time.Now().Add(min(f.wait, time.Hour))
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := l.until(req); f.limited && end.After(*until) {
		*until = end
	}
}

// wait sits the pause out, or fails at once if it is longer than most.
func (l *limits) wait(req *http.Request, most time.Duration) error {
	l.mu.Lock()
	left := time.Until(*l.until(req))
	l.mu.Unlock()
	switch {
	case left <= 0:
		return nil
	case left <= most:
		return Sleep(req.Context(), left)
	}
	return &forge.Error{
		Kind: forge.ErrUnavailable, Cause: "the forge limits requests", Mend: "try again in " + left.Round(time.Second).String(),
	}
}
