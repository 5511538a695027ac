package view

import (
	"context"
	"errors"
	"slices"

	"landfall/internal/config"
	"landfall/internal/forge"
)

// configAt is the config that holds at a commit.
type configAt struct {
	head   string
	config config.Config
	fault  *config.Error
}

func readConfig(ctx context.Context, code forge.Code, head string) (configAt, error) {
	cfg, err := parseAt(ctx, code, head)
	fault, broken := errors.AsType[*config.Error](err)
	if broken {
		cfg, err = lastValid(ctx, code, head)
	}
	return configAt{head: head, config: cfg, fault: fault}, err
}

func parseAt(ctx context.Context, code forge.Code, sha string) (config.Config, error) {
	for _, path := range config.Paths() {
		data, err := code.File(ctx, sha, path)
		if err == nil {
			return config.Parse(path, data)
		}
		if !errors.Is(err, forge.ErrNotFound) {
			return config.Config{}, err
		}
	}
	return config.Default(), nil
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
		cfg, err := parseAt(ctx, code, edit.SHA)
		if _, broken := errors.AsType[*config.Error](err); !broken {
			return cfg, err
		}
	}
	return config.Default(), nil
}
