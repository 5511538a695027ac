package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"landfall/internal/markdown"
	"landfall/waves"
)

// laneLines shows what the attempts are doing. At a terminal each has a live line below all else that is
// printed. Elsewhere each new step is a line of the log.
type laneLines struct {
	app *App
	// close takes the live lines away. It can be repeated.
	close func()

	mu    sync.Mutex
	lanes []waves.AttemptProgress
	// terminal is nil if nobody is watching. drawn counts the live lines that it shows.
	terminal io.Writer
	size     func() (columns, rows int)
	drawn    int
}

// showLanes takes over standard error until it is closed.
func (a *App) showLanes() *laneLines {
	l := &laneLines{app: a, close: func() {}}
	file, isFile := a.Stderr.(*os.File)
	if !isFile || !a.AtTerminal() || a.Env("TERM") == "dumb" {
		return l
	}
	l.terminal, a.Stderr = file, l
	l.size = func() (int, int) {
		columns, rows, err := term.GetSize(int(file.Fd()))
		if err != nil || columns == 0 {
			return 80, 24
		}
		return columns, rows
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(250 * time.Millisecond):
				_, _ = l.Write(nil)
			}
		}
	})
	l.close = sync.OnceFunc(func() {
		close(done)
		drawing.Wait()
		_, _ = l.Write(nil)
		a.Stderr = file
	})
	return l
}

func (l *laneLines) show(now waves.AttemptProgress) {
	l.mu.Lock()
	i := slices.IndexFunc(l.lanes, func(p waves.AttemptProgress) bool { return p.Repo == now.Repo && p.Issue == now.Issue })
	if i < 0 {
		i, l.lanes = len(l.lanes), append(l.lanes, waves.AttemptProgress{})
	}
	isNews := l.lanes[i].Step != now.Step
	l.lanes[i] = now
	if now.Over {
		l.lanes = slices.Delete(l.lanes, i, i+1)
	}
	l.mu.Unlock()
	if isNews && l.terminal == nil {
		l.app.Notef("%s: wave %d, attempt %d: %s", now.Repo, now.Issue, now.Attempt, now.Step)
	}
}

// Write prints whole lines above the live ones, and draws those again.
func (l *laneLines) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var out strings.Builder
	if l.drawn > 0 {
		fmt.Fprintf(&out, "\x1b[%dA\r\x1b[J", l.drawn)
	}
	out.Write(text)
	columns, rows := l.size()
	l.drawn = min(len(l.lanes), max(rows-1, 1))
	for _, lane := range l.lanes[:l.drawn] {
		out.WriteString(fitColumns(laneLine(lane, time.Now()), columns-1) + "\n")
	}
	_, err := io.WriteString(l.terminal, out.String())
	return len(text), err
}

func laneLine(p waves.AttemptProgress, now time.Time) string {
	parts := []string{fmt.Sprintf("%s#%d", p.Repo, p.Issue), p.Route, now.Sub(p.Began).Round(time.Second).String()}
	if !p.Spend.IsZero() {
		parts = append(parts, p.Spend.String())
	}
	return strings.Join(append(parts, markdown.Line(strings.TrimSuffix(p.Step+": "+p.Line, ": "))), "  ")
}

// fitColumns cuts a line so that it does not wrap, which would leave part of it behind at the next drawing.
func fitColumns(line string, columns int) string {
	for i, r := range line {
		columns--
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns--
		}
		if columns < 0 {
			return line[:i]
		}
	}
	return line
}
