// Package runnertest runs Landfall's actions, the workflow that `init` writes and every workflow in the
// manual on Gitea's own runner, in host mode. Its tests have the build tag "real": see `make test-real`.
package runnertest
