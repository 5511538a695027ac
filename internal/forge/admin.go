package forge

import "context"

// Admin sets a repository up: webhooks and branch protection. Most of it is ErrForbidden, or
// ErrNotFound, to a user who does not administer the repository.
type Admin interface {
	// Software tells what the forge runs.
	Software(ctx context.Context) (Software, error)
	// IssueRights tries what the token may do with issues, where the forge grants that apart from code. It changes nothing.
	IssueRights(ctx context.Context) (Rights, error)
	// HidesLabels reports whether the owner may have labels that Labels cannot list.
	HidesLabels(ctx context.Context) (bool, error)
	// WorkflowState tells what keeps a workflow, named by its file, from running. It is zero if the forge does not say.
	WorkflowState(ctx context.Context, file string) (WorkflowState, error)
	// MissingScopes lists the scopes that the bot needs and the token lacks. It changes nothing.
	MissingScopes(ctx context.Context) ([]string, error)
	Webhooks
	// Protection tells who may push to a branch, which need not exist yet.
	Protection(ctx context.Context, branch string) (Protection, error)
	// Protect lets only one user push to a branch, which need not exist yet.
	Protect(ctx context.Context, branch, login string) error
}

// Webhooks are those of a repository, or of an organisation.
type Webhooks interface {
	// Hooks lists them. After a repository's come its owner's, if the token may see those.
	// secret is what Hook.Secret compares with, and may be "".
	Hooks(ctx context.Context, secret string) ([]Hook, error)
	// SaveHook leaves an active webhook that sends every event the bot reads.
	// It takes the place of the one with this id, unless that is 0.
	SaveHook(ctx context.Context, id int64, url, secret string) error
}

// Rights is what a token may do with one part of a repository.
type Rights int

// The rights.
const (
	RightsUnknown Rights = iota
	RightsNone
	RightsRead
	RightsWrite
)

// WorkflowState is what keeps a workflow from running.
type WorkflowState struct {
	// Disabled is set if a person switched it off, and Idle if the forge did, for want of activity in the repository.
	Disabled, Idle bool
	// Public is set in a public repository on GitHub, where pull_request_target needs a policy, and a schedule can go idle.
	Public bool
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
	// HeaderHidden is set if it may have an Authorization header that the forge does not show, and that SaveHook would lose.
	HeaderHidden bool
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
