// Package failures keeps one issue for each cause of failure: opened by the first, counted in place,
// closed on recovery and reopened by a relapse.
package failures

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"landfall/internal/markdown"
)

// Cause is what an issue stands for. Its letter case does not matter.
type Cause struct{ Subsystem, Kind string }

const maxPart = 100

var (
	// A part stands in a title, where nothing can be quoted, so it can hold no mention or reference.
	validPart = regexp.MustCompile(`^[\pL\pN_.](?:[\pL\pN_./+ -]|[\pL\pN]@)*$`)
	unfit     = regexp.MustCompile(`[^\pL\pN_./+-]+`)
	inTitle   = regexp.MustCompile(`^\s*\[auto-failure:([^:\]]+):([^:\]]+)\]`)
)

// ParseCause checks what a person typed.
func ParseCause(subsystem, kind string) (Cause, error) {
	c := Cause{Subsystem: markdown.Line(subsystem), Kind: markdown.Line(kind)}
	for _, part := range [][2]string{{"subsystem", c.Subsystem}, {"kind", c.Kind}} {
		if !validPart.MatchString(part[1]) || len([]rune(part[1])) > maxPart {
			return Cause{}, fmt.Errorf("the %s %.120q is not a name: give up to %d letters, digits, spaces and . _ / + -, and put the rest in the message", part[0], part[1], maxPart)
		}
	}
	return c, nil
}

// fit makes a part out of a name that the forge gave.
func fit(name string) string { return unfit.ReplaceAllString(name, "+") }

// Marker starts the title.
func (c Cause) Marker() string { return "[auto-failure:" + c.Subsystem + ":" + c.Kind + "]" }

func (c Cause) key() string { return strings.ToLower(c.Subsystem + ":" + c.Kind) }

// Sighting is one failure or one recovery.
type Sighting struct {
	Failed bool
	// Seq orders a cause's sightings and tells them apart, as a run's number does, so that one which
	// is handed in again counts once. With 0, the sighting is new and the latest.
	Seq int64
	// At is by the forge's clock. The default is now.
	At time.Time
	// Message is plain text of any length. It is redacted, cut and quoted.
	Message string
	// Commit and URL, the run's page, are optional.
	Commit, URL string

	// echo marks a run that an issue's event started. Counting it would edit the issue and start the next.
	echo bool
	// nonce stands in for a Seq of 0.
	nonce string
	// hearsay marks another reporter's sighting, of which the journal tells only the time.
	hearsay bool
}

// unnumbered reports whether this is a failure that no list on the forge could tell of again.
func (s Sighting) unnumbered() bool { return s.Failed && s.Seq == 0 }
