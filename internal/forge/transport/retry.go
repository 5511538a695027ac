package transport

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"landfall/internal/forge"
)

// Retry says how hard to try. Zero fields take their defaults.
type Retry struct {
	// Attempts is the most tries of one request. The default is 5.
	Attempts int
	// Backoff is the first pause, doubled each time and jittered. The default is 250 ms.
	Backoff time.Duration
	// Timeout bounds one try. The default is 60 s.
	Timeout time.Duration
	// MaxWait is the longest Retry-After that is waited out; past it the request fails. The default is 2 minutes.
	MaxWait time.Duration
}

func (r Retry) withDefaults() Retry {
	return Retry{
		Attempts: cmp.Or(r.Attempts, 5),
		Backoff:  cmp.Or(r.Backoff, 250*time.Millisecond),
		Timeout:  cmp.Or(r.Timeout, time.Minute),
		MaxWait:  cmp.Or(r.MaxWait, 2*time.Minute),
	}
}

func (r Retry) backoff(attempt int) time.Duration {
	full := r.Backoff << min(attempt-1, 6)
	return full/2 + rand.N(full/2+1)
}

// Once runs a request that must not happen twice. After an unclear failure it asks look whether the
// request took effect, and repeats it only if it did not.
func Once[T any](ctx context.Context, retry Retry, post func() (T, error), look func() (T, bool, error)) (T, error) {
	retry = retry.withDefaults()
	for attempt := 1; ; attempt++ {
		made, err := post()
		if !errors.Is(err, forge.ErrUnclear) {
			return made, err
		}
		// The pause also lets a request that is still under way finish.
		if err := Sleep(ctx, retry.backoff(attempt)); err != nil {
			return made, err
		}
		found, happened, lookErr := look()
		switch {
		case happened:
			return found, nil
		case lookErr != nil && !forge.Passing(lookErr):
			return made, lookErr
		case lookErr != nil, attempt >= retry.Attempts:
			return made, err
		}
	}
}

// OnceDone is Once for a request that returns nothing.
func OnceDone(ctx context.Context, retry Retry, post func() error, look func() (bool, error)) error {
	_, err := Once(ctx, retry,
		func() (struct{}, error) { return struct{}{}, post() },
		func() (struct{}, bool, error) {
			happened, err := look()
			return struct{}{}, happened, err
		})
	return err
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return nil
	}
}
