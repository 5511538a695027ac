package forge

import "context"

// Tags reads and writes tags and releases. Tags are listed with the other refs, and are moved or
// deleted over git, where the write is a compare-and-swap.
type Tags interface {
	// Tag reads the tag of exactly this name. A missing one is ErrNotFound.
	Tag(ctx context.Context, name string) (Tag, error)
	// CreateTag makes an annotated tag on a commit. It is ErrConflict if the name is taken, which on
	// Gitea includes another letter case of it, and ErrForbidden if the name is protected.
	CreateTag(ctx context.Context, name, commit, message string) error
	// ReleasedTags lists the tag names of all releases, drafts included.
	ReleasedTags(ctx context.Context) ([]string, error)
}

// Tag is an annotated or a lightweight tag.
type Tag struct {
	Name string
	// Object is what the ref holds: the tag object, or for a lightweight tag the commit.
	Object string
	Commit string
	// Message is empty for a lightweight tag.
	Message string
}
