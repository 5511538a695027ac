package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"landfall/internal/change"
	"landfall/internal/lazy"
	"landfall/internal/markdown"
	"landfall/internal/textfile"
	"landfall/internal/view"
	"landfall/waves"
)

// waveRun is one `landfall wave` command.
type waveRun struct {
	*App
	snapshotURL string
}

func (a *App) waveCommands() []*cobra.Command {
	w := &waveRun{App: a}
	group := Group("wave", "Admit, dispatch and follow waves of work", "  landfall wave dispatch 42\n  landfall wave list",
		slices.Concat(w.orderCommands(), w.boardCommands(), w.workerCommands(), []*cobra.Command{w.checkCommand(), w.reportCommand()})...)
	group.PersistentFlags().StringVar(&w.snapshotURL, "snapshot-url", "",
		"the `URL` that says which routes are available (LANDFALL_SNAPSHOT_URL)")
	for _, cmd := range group.Commands() {
		a.JSONFlag(cmd)
	}
	return []*cobra.Command{group}
}

func (w *waveRun) snapshot() (string, error) {
	address := cmp.Or(w.snapshotURL, w.Env("LANDFALL_SNAPSHOT_URL"))
	return address, CheckSnapshotURL(address)
}

// CheckSnapshotURL accepts "" and a web address.
func CheckSnapshotURL(address string) error {
	u, err := url.Parse(address)
	if address != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return Usagef("--snapshot-url is not a web address: write it as https://host/path")
	}
	return nil
}

// open reads the repository, and makes an engine that knows the run's secrets.
func (w *waveRun) open(ctx context.Context, writes bool) (*waves.Engine, *view.View, error) {
	address, err := w.snapshot()
	if err != nil {
		return nil, nil, err
	}
	v, err := w.View(ctx, writes)
	return waves.New(waves.Options{Logger: w.Logger(), Secrets: w.Secrets(), SnapshotURL: address}), v, err
}

var issueForm = lazy.Compile(`^(?:#|wave[/-]|ADMIT-wave-)?(\d{1,9})$`)

// issueNumber reads 42, #42, wave/42 or ADMIT-wave-42.
func issueNumber(typed string) (int, error) {
	if m := issueForm().FindStringSubmatch(strings.TrimSpace(typed)); m != nil {
		if n, _ := strconv.Atoi(m[1]); n > 0 {
			return n, nil
		}
	}
	return 0, Usagef("%.60q is not an issue: give its number, such as 42", typed)
}

// maxTyped is the largest contract, need or notes file that is read.
const maxTyped = 16 << 20

// readTyped reads a file that a flag names, or standard input for "-".
func (w *waveRun) readTyped(flag, name string) ([]byte, error) {
	source := w.Stdin
	if name != "-" {
		file, err := os.Open(w.Path(name))
		if err != nil {
			return nil, Usagef("--%s must name a readable file: %v", flag, err)
		}
		defer func() { _ = file.Close() }() // only read
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, maxTyped+1))
	switch {
	case err != nil:
		return nil, Usagef("--%s must name a readable file: %v", flag, err)
	case len(data) > maxTyped:
		return nil, fmt.Errorf("%s has more than %d MB: is it the right file?", name, maxTyped>>20)
	}
	return textfile.Clean(data), nil
}

// printReply prints the text, or under --json the contract.
func (w *waveRun) printReply(reply waves.Reply) error {
	if reply.Contract == nil {
		reply.Contract = []byte("{}")
	}
	return Print(w.App, reply.Contract, func() string { return reply.Text })
}

// printDryRun tells what a dry run would have changed.
func (w *waveRun) printDryRun(apply *change.Applier) {
	if w.DryRun {
		for _, c := range apply.Applied() {
			w.Notef("would %s", markdown.Line(c.String()))
		}
		w.Notef("Dry run: nothing was changed.")
	}
}
