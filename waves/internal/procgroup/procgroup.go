// Package procgroup ends a command together with all that it started.
package procgroup

// Reach is what ends with a group.
type Reach int

const (
	// Members spares a daemon that left the group, such as a build server.
	Members Reach = iota
	// Descendants also ends, on Linux, what left the group, as the commands of most agents do.
	// They are known by a variable that is added to the command's environment.
	Descendants
)
