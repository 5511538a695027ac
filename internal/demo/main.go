// Demo tells Landfall's story on a throwaway Gitea, with the real server behind a real webhook.
// At a terminal it stays up until Ctrl-C.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/term"
)

func main() {
	picture := flag.String("picture", "", "save the status page in this PNG `file`, while an agent waits for an answer")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // or a closed pipe would end it before it has cleared up
	stage := &stage{ctx: ctx}
	tell(stage, *picture)
	if term.IsTerminal(int(os.Stdout.Fd())) {
		fmt.Println("\nAll of it stays up until Ctrl-C.")
		<-ctx.Done()
	} else {
		fmt.Println("\nDone. The links end with this run; at a terminal they stay up until Ctrl-C.")
	}
	stage.strike()
}

// stage is the demo's stand-in for a test: it holds what must be cleared away.
type stage struct {
	ctx      context.Context
	cleanups []func()
}

func (s *stage) Helper() {}

func (s *stage) Context() context.Context { return s.ctx }

func (s *stage) Cleanup(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *stage) TempDir() string {
	dir, err := os.MkdirTemp("", "landfall-demo-")
	if err != nil {
		s.Fatalf("%v", err)
	}
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (s *stage) Fatalf(format string, args ...any) {
	if s.ctx.Err() == nil {
		fmt.Fprintf(os.Stderr, "The demo failed: "+format+"\n", args...)
	}
	s.strike()
	os.Exit(1)
}

func (s *stage) strike() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}
