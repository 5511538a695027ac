package view

import (
	"context"
	"errors"
	"slices"
	"sync"

	"landfall/internal/config"
	"landfall/internal/forge"
)

// configAt is the config that holds at a commit.
type configAt struct {
	head   string
	config config.Config
	fault  *config.Error
	// absent says that the commit has no file under any of the names.
	absent bool
}

// readConfig is told whether the file was absent the last time. Then every name is likely to be asked
// for, and asking at once shortens the way from a push to its closed issue.
func readConfig(ctx context.Context, code forge.Code, head string, wasAbsent bool) (configAt, error) {
	cfg, found, err := parseAt(ctx, code, head, wasAbsent)
	fault, broken := errors.AsType[*config.Error](err)
	if broken {
		cfg, err = lastValid(ctx, code, head)
	}
	return configAt{head: head, config: cfg, fault: fault, absent: !found}, err
}

func parseAt(ctx context.Context, code forge.Code, sha string, atOnce bool) (cfg config.Config, found bool, err error) {
	var reads []func() ([]byte, error)
	var ahead sync.WaitGroup
	defer ahead.Wait()
	for _, path := range config.Paths() {
		read := sync.OnceValues(func() ([]byte, error) { return code.File(ctx, sha, path) })
		if reads = append(reads, read); atOnce {
			ahead.Go(func() { _, _ = read() })
		}
	}
	for i, read := range reads {
		data, err := read()
		if err == nil {
			cfg, err = config.Parse(config.Paths()[i], data)
			return cfg, true, err
		}
		if !errors.Is(err, forge.ErrNotFound) {
			return config.Config{}, false, err
		}
	}
	return config.Default(), false, nil
}

// lastValid walks back through the commits that changed the file, under either of its names.
func lastValid(ctx context.Context, code forge.Code, head string) (config.Config, error) {
	var edits []forge.Commit
	for _, path := range config.Paths() {
		commits, err := code.Commits(ctx, forge.CommitQuery{Head: head, Path: path})
		if err != nil {
			return config.Config{}, err
		}
		if len(edits) > 0 && len(commits) > 0 {
			edits = append(commits, edits...)
			slices.SortStableFunc(edits, func(a, b forge.Commit) int { return a.Committed.Compare(b.Committed) })
		} else {
			edits = append(edits, commits...)
		}
	}
	for _, edit := range slices.Backward(edits) {
		cfg, _, err := parseAt(ctx, code, edit.SHA, false)
		if _, broken := errors.AsType[*config.Error](err); !broken {
			return cfg, err
		}
	}
	return config.Default(), nil
}
