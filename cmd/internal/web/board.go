package web

import (
	"context"
	"time"

	"landfall/internal/view"
)

// board is a repository's waves and routes, as the page shows them.
type board struct {
	// Waves holds the open ones and the latest to finish.
	Waves  []wave
	Routes []route
	Stints []stint
}

type wave struct {
	Issue                 int
	Title, Phase, Builder string
	Since                 time.Time
	Held                  bool
	Locks                 []string
	// Behind lists the waves whose locks it waits for.
	Behind []int
	// Why is Markdown on why it waits or is blocked.
	Why string
	// Fault says that its file is damaged.
	Fault string
}

type route struct {
	Name, Pool             string
	Tier, Load, Cap, Lanes int
	Off, Resting           bool
	Until                  time.Time
	Curve                  []point
}

// point is the throughput that was measured with so many lanes in use.
type point struct {
	Lanes      int
	Throughput float64
}

func boardReader(Options) func(context.Context, *view.View) (board, error) {
	return func(context.Context, *view.View) (board, error) { return board{}, nil }
}
