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
	// Release reads the release of a tag, which may be a draft. A missing one is ErrNotFound.
	Release(ctx context.Context, tag string) (Release, error)
	// CreateRelease publishes a release of a tag that exists. It is ErrConflict if the tag has one.
	CreateRelease(ctx context.Context, release NewRelease) error
}

// WorkflowsAdvice is the mend where GitHub refuses a ref because of the workflow files in its commit.
const WorkflowsAdvice = "a ref to a commit whose workflow files differ from the branches' needs the workflows permission, " +
	"which a job token cannot have: use an app or a fine-grained token with it, or a classic token with the workflow scope"

// Release is the forge's page for a tag.
type Release struct {
	Tag, Title, Notes string
	Draft, Prerelease bool
}

// NewRelease is a release to publish.
type NewRelease struct {
	Tag, Title, Notes string
	// Commit is the tag's.
	Commit     string
	Prerelease bool
	// Latest has GitHub show it as the repository's latest release. Gitea goes by date.
	Latest bool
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
