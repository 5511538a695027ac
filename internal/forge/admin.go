package forge

// Admin sets a repository up: webhooks and branch protection.
type Admin interface{}
