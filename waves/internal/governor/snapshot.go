package governor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	"landfall/internal/textfile"
)

const (
	// CacheFor is how long a snapshot, or the lack of one, is believed.
	CacheFor    = 30 * time.Second
	maxSnapshot = 1 << 20
	patience    = 5 * time.Second
)

// Snapshot is what an operator reports of the routes. Every key is optional; docs/routes.md describes it.
type Snapshot struct {
	Routes     map[string]RouteReport `json:"routes"`
	Pools      map[string]PoolReport  `json:"pools"`
	Difficulty map[string][]string    `json:"difficulty"`
}

// RouteReport is what is reported of one route. Its windows count for its whole pool.
type RouteReport struct {
	Enabled *bool    `json:"enabled"`
	Windows []Window `json:"windows"`
}

// PoolReport is what is reported of one pool.
type PoolReport struct {
	Windows []Window `json:"windows"`
}

// Window is how much of one usage limit is spent.
type Window struct {
	UsedPercent float64 `json:"used_percent"`
	ResetsAt    Moment  `json:"resets_at"`
}

// Moment is a time in RFC 3339 or in Unix seconds. Null, "" and 0 are no time.
type Moment struct{ time.Time }

// UnmarshalJSON reads either form.
func (m *Moment) UnmarshalJSON(data []byte) error {
	var seconds float64
	switch {
	case string(data) == `""`:
	case json.Unmarshal(data, &seconds) != nil:
		return m.Time.UnmarshalJSON(data)
	case seconds < 0 || seconds > 1e11:
		return fmt.Errorf("resets_at %v is not a time in seconds", seconds)
	case seconds > 0:
		m.Time = time.Unix(int64(seconds), 0).UTC()
	}
	return nil
}

// ParseSnapshot reads a snapshot. Keys that it does not know are ignored.
func ParseSnapshot(data []byte) (*Snapshot, error) {
	if len(data) > maxSnapshot {
		return nil, fmt.Errorf("it is larger than %d MB", maxSnapshot>>20)
	}
	var s Snapshot
	if err := json.Unmarshal(textfile.Clean(data), &s); err != nil {
		return nil, err
	}
	return &s, nil
}

// Client reads the snapshot, with no forge token. It is safe for concurrent use.
type Client struct {
	url  string
	now  func() time.Time
	log  *slog.Logger
	http *http.Client

	mu     sync.Mutex
	cached *Snapshot
	readAt time.Time
}

// NewClient makes no request. With no address there is never a snapshot.
func NewClient(address string, now func() time.Time, log *slog.Logger) *Client {
	return &Client{url: address, now: now, log: log, http: &http.Client{Timeout: patience}}
}

// Snapshot returns nil if there is none, or it cannot be read. Callers must not change it.
func (c *Client) Snapshot(ctx context.Context) *Snapshot {
	if c == nil || c.url == "" {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if age := c.now().Sub(c.readAt); !c.readAt.IsZero() && age >= 0 && age < CacheFor {
		return c.cached
	}
	snap, err := c.read(ctx)
	if ctx.Err() != nil {
		return nil
	}
	// The address may hold a key, so it stays out of the log.
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if err != nil {
		c.log.WarnContext(ctx, "the snapshot cannot be read, so it filters no route; check --snapshot-url", "error", err)
	}
	c.cached, c.readAt = snap, c.now()
	return snap
}

func (c *Client) read(ctx context.Context) (*Snapshot, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "landfall")
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxSnapshot+1))
	if err := errors.Join(err, resp.Body.Close()); err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the answer is %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return ParseSnapshot(data)
}
