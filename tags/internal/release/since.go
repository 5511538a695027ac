package release

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/tags/internal/version"
)

// start is where a namespace's audit begins.
type start struct {
	// floor is the newest commit that is skipped, or "".
	floor string
	// least is the lowest version that is audited. With a floor it is the version there, and judges
	// only the tags that no branch reaches.
	least version.Version
}

// since reads a namespace's `since`: a version or its tag, a date, or a commit. What it names is still audited.
func (r *Repository) since(ctx context.Context, ns string, file version.File, head string) (start, error) {
	cfg, _ := r.spaces.Config(ns)
	typed := strings.TrimSpace(cfg.Since)
	if typed == "" {
		return start{}, nil
	}
	if n, ok := r.spaces.Read(typed); ok && (n.Version.IsDotted() || n.Prefix != "") { // 2025-01-31 is a date
		return start{least: n.Version}, nil
	}
	floor, err := r.floor(ctx, typed, head)
	if errors.Is(err, forge.ErrNotFound) {
		err = fmt.Errorf("tags.namespaces.%s.since is %.80q, which is no version, date (2025-01-31) or known commit: "+
			"mend it, or fetch the whole history", ns, typed)
	}
	if err == nil {
		err = r.load(ctx, file, floor)
	}
	return start{floor: floor, least: r.versions.at(file, floor)}, err
}

func (r *Repository) floor(ctx context.Context, since, head string) (string, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339, time.DateTime} {
		if date, err := time.Parse(layout, since); err == nil {
			return r.store.Before(ctx, head, date)
		}
	}
	c, err := r.store.Resolve(ctx, since)
	if err != nil || len(c.Parents) == 0 {
		return "", err
	}
	return c.Parents[0], nil
}
