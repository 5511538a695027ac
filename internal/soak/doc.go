// Package soak is the reliability campaign, which `make soak` runs: random events against a real Gitea
// and real servers under faults, compared at the end with a plain model. It has only tests.
package soak
