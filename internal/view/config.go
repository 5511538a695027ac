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
	// absent says that the commit has no file under any of the names.
	absent bool
}

// readConfig is told whether the file was absent the last time. Then it most likely still is, which
// one listing shows sooner than asking for each name.
func readConfig(ctx context.Context, repo forge.Repo, head string, wasAbsent bool) (configAt, error) {
	if wasAbsent {
		root, err := repo.Tree(ctx, head, false)
		if err != nil || !slices.ContainsFunc(root, func(e forge.TreeEntry) bool { return slices.Contains(config.Paths(), e.Path) }) {
			return configAt{head: head, config: config.Default(), absent: true}, err
		}
	}
	cfg, found, err := parseAt(ctx, repo, head)
	fault, broken := errors.AsType[*config.Error](err)
	if broken {
		cfg, err = lastValid(ctx, repo, head)
	}
	return configAt{head: head, config: cfg, fault: fault, absent: !found}, err
}

func parseAt(ctx context.Context, code forge.Code, sha string) (cfg config.Config, found bool, err error) {
	for _, path := range config.Paths() {
		data, err := code.File(ctx, sha, path)
		if err == nil {
			cfg, err = config.Parse(path, data)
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
		cfg, _, err := parseAt(ctx, code, edit.SHA)
		if _, broken := errors.AsType[*config.Error](err); !broken {
			return cfg, err
		}
	}
	return config.Default(), nil
}
