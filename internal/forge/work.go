package forge

// Work is what waves need: trees, diffs, branches, pull requests and workflow runs.
type Work interface{}
