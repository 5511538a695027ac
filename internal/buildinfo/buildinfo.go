// Package buildinfo tells which version a binary is.
package buildinfo

import "runtime/debug"

// release is set by the linker in release archives.
var release string

// Version is the release, else what Go recorded of the checkout that was built.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
