// Package manual holds the tests of the README and docs/: their links lead somewhere, and the commands
// of the tutorial and the guides print what they promise.
package manual
