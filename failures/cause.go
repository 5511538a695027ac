// Package failures keeps one issue for each cause of failure: opened by the first, counted in place,
// closed on recovery and reopened by a relapse.
package failures

import (
	"fmt"
	"strings"

	"landfall/internal/lazy"
	"landfall/internal/markdown"
)

// Cause is what an issue stands for. Its letter case does not matter.
type Cause struct{ Subsystem, Kind string }

const maxPart = 100

var (
	// A part stands in a title, where nothing can be quoted, so it can hold no mention or reference.
	validPart    = lazy.Compile(`^[\pL\pN_.](?:[\pL\pN_./+ -]|[\pL\pN]@)*$`)
	unsafeInPart = lazy.Compile(`[^\pL\pN_./+-]+`)
	inTitle      = lazy.Compile(`^\s*\[auto-failure:([^:\]]+):([^:\]]+)\]`)
)

// ParseCause checks what a person typed.
func ParseCause(subsystem, kind string) (Cause, error) {
	c := Cause{Subsystem: markdown.Line(subsystem), Kind: markdown.Line(kind)}
	for _, part := range [][2]string{{"subsystem", c.Subsystem}, {"kind", c.Kind}} {
		if !validPart().MatchString(part[1]) || len([]rune(part[1])) > maxPart {
			return Cause{}, fmt.Errorf("the %s %.120q is not a name: give up to %d letters, digits, spaces and . _ / + -, "+
				"and put the rest in the message", part[0], part[1], maxPart)
		}
	}
	return c, nil
}

// safePart turns a name from the forge, such as that of a branch, into a valid subsystem or kind.
func safePart(name string) string { return unsafeInPart().ReplaceAllString(name, "+") }

// Marker starts the title.
func (c Cause) Marker() string { return "[auto-failure:" + c.Subsystem + ":" + c.Kind + "]" }

func (c Cause) key() string { return strings.ToLower(c.Subsystem + ":" + c.Kind) }

// Baseline is the cause for a base branch whose proofs fail before any wave has changed it.
func Baseline(branch string) Cause { return Cause{Subsystem: "baseline", Kind: safePart(branch)} }
