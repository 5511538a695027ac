// Package conformance is the one suite that every adapter passes. It runs against a real Gitea and
// against the GitHub stand-in, and with the build tag live against a repository of the caller's.
package conformance
