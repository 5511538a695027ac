package forge

import "context"

// Admin sets a repository up: webhooks and branch protection. Most of it is ErrForbidden, or
// ErrNotFound, to a user who does not administer the repository.
type Admin interface {
	// MissingScopes lists the scopes that the bot needs and the token lacks. It changes nothing.
	MissingScopes(ctx context.Context) ([]string, error)
	// Hooks lists the repository's webhooks, then its owner's if the token may see those.
	// secret is what Hook.Secret compares with, and may be "".
	Hooks(ctx context.Context, secret string) ([]Hook, error)
	// SaveHook leaves an active webhook of the repository that sends every event the bot reads.
	// It takes the place of the one with this id, unless that is 0.
	SaveHook(ctx context.Context, id int64, url, secret string) error
	// Protection tells who may push to a branch, which need not exist yet.
	Protection(ctx context.Context, branch string) (Protection, error)
	// Protect lets only one user push to a branch, which need not exist yet.
	Protect(ctx context.Context, branch, login string) error
}

// Hook is a webhook.
type Hook struct {
	ID     int64
	URL    string
	Active bool
	// Inherited marks one of the owner's, which SaveHook cannot change.
	Inherited bool
	// Missing lists, in the forge's words, the events that the bot reads and the hook does not send.
	Missing []string
	// BranchFilter is "" if it sends the pushes to all branches.
	BranchFilter string
	// Ours marks one that SaveHook made, where the forge can tell.
	Ours   bool
	Secret SecretMatch
}

// SecretMatch compares a hook's secret with a given one. No forge gives a secret back.
type SecretMatch int

// The results of the comparison.
const (
	SecretUnknown    SecretMatch = iota // and SaveHook would not make it known
	SecretUnrecorded                    // unknown, until SaveHook has run
	SecretSame
	SecretDifferent
)

// Access is how far a branch is open to pushes.
type Access int

// The kinds of access.
const (
	AccessUnknown    Access = iota // the token may not see the rules
	AccessWriters                  // every writer may push
	AccessRestricted               // only Protection.Pushers may
	AccessProtected                // a rule applies, which the token may not read
)

// Protection is who may push to a branch.
type Protection struct {
	Access Access
	// Pushers holds logins, and words such as "team ops" for all else.
	Pushers []string
	// ShutOut is set if the token's user is known to be refused.
	ShutOut bool
}
