package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves"
)

// repoRow is a wave, with its repository where several are listed.
type repoRow struct {
	Repo string `json:"repo,omitempty"`
	waves.Row
}

// multiRepoRun reads the waves of several repositories.
type multiRepoRun struct {
	*waveRun
	client  forge.Client
	reader  *view.Reader
	engine  *waves.Engine
	targets []repoTarget
}

func (w *waveRun) openAll(ctx context.Context, writes bool) (*multiRepoRun, error) {
	address, err := w.snapshot()
	if err != nil {
		return nil, err
	}
	client, err := w.Client(ctx, writes)
	if err != nil {
		return nil, err
	}
	engine := waves.New(waves.Options{Logger: w.Logger(), Secrets: w.Secrets(), SnapshotURL: address})
	targets, err := w.targets(ctx, client, false)
	return &multiRepoRun{waveRun: w, client: client, reader: view.NewReader(client), engine: engine, targets: targets}, err
}

// readAll reads each repository, and then tells of its failure or of its config's faults. failed says that there was such a failure.
func readAll[T any](ctx context.Context, t *multiRepoRun, read func(context.Context, *view.View) (T, error)) (all []T, failed bool, _ error) {
	type reading struct {
		view  *view.View
		value T
	}
	readings, err := visit(ctx, t.App, t.targets, func(ctx context.Context, repo forge.RepoName) (r reading, err error) {
		r.view, err = t.reader.Open(ctx, repo)
		if err == nil {
			r.value, err = read(ctx, r.view)
		}
		return r, err
	})
	if err != nil {
		return nil, true, err
	}
	for i, s := range t.targets {
		all = append(all, readings[i].value)
		if s.err != nil {
			t.Notef("error: %s: %v", s.repo, s.err)
			failed = true
		} else if s.open() {
			t.warnOfConfig(s.repo.String()+": ", readings[i].view)
		}
	}
	return all, failed, nil
}

func (w *waveRun) listAll(ctx context.Context) error {
	t, err := w.openAll(ctx, false)
	if err != nil {
		return err
	}
	boards, failed, err := readAll(ctx, t, t.engine.Board)
	if err != nil {
		return err
	}
	rows := []repoRow{}
	for i, board := range boards {
		repo := t.targets[i].repo.String()
		for _, fault := range board.Faults {
			w.warn(repo + ": " + fault)
		}
		for _, row := range board.Waves {
			rows = append(rows, repoRow{Repo: repo, Row: row})
		}
	}
	return failIf(failed, Print(w.App, rows, func() string {
		if failed && len(rows) == 0 {
			return "No wave is open in the repositories that could be read."
		}
		return waveTable(rows)
	}))
}

func (w *waveRun) digestAll(ctx context.Context, period waves.Period, post string) error {
	home, issue, err := issueOfAny(post)
	if err != nil {
		return err
	}
	t, err := w.openAll(ctx, issue > 0)
	if err != nil {
		return err
	}
	apply := w.Applier()
	defer w.printDryRun(apply)
	digests, failed, err := readAll(ctx, t, func(ctx context.Context, v *view.View) (*waves.Digest, error) {
		return t.engine.Digest(ctx, v, apply, period, 0)
	})
	if err != nil {
		return err
	}
	var parts []waves.RepoDigest
	for i, s := range t.targets {
		if s.err != nil {
			parts = append(parts, waves.RepoDigest{Repo: s.repo, Err: errors.New(w.Redact(s.err.Error()))})
		} else if s.open() {
			parts = append(parts, waves.RepoDigest{Repo: s.repo, Digest: digests[i]})
		}
	}
	digest := waves.JoinDigests(period, parts)
	printErr := printInJob(w.App, digest, digest.Markdown(t.client.Repo(home).Links()))
	if issue == 0 {
		return failIf(failed, printErr)
	}
	v, err := t.reader.Open(ctx, home)
	if err != nil {
		return fmt.Errorf("open %s: %w", home, err)
	}
	return failIf(failed, errors.Join(printErr, t.engine.PostDigest(ctx, v, apply, digest, issue)))
}

// issueOfAny reads acme/ops#7. The number is 0 for "".
func issueOfAny(typed string) (forge.RepoName, int, error) {
	if typed == "" {
		return forge.RepoName{}, 0, nil
	}
	name, number, _ := strings.Cut(typed, "#")
	repo, nameErr := forge.ParseRepoName(name)
	issue, numberErr := issueNumber(number)
	if nameErr != nil || numberErr != nil {
		return repo, 0, Usagef("--post %.120q must name the issue's repository too, in a digest of several: write it as acme/ops#7", typed)
	}
	return repo, issue, nil
}
