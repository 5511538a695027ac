package command_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"landfall/internal/change"
	"landfall/internal/slash"
	"landfall/waves/internal/command"
)

func commandsIn(comment string) []slash.Line {
	return slash.Through(slash.Parse(comment, isCommand), func(name string) bool { return name == "answer" || name == "revise" })
}

// A command is refused with a reason, or is within its limits. The comment by which a terminal gives it holds no second command.
func FuzzComment(f *testing.F) {
	for _, seed := range []string{
		"/answer Use LRU.\n\n/cancel is not what I mean", "/revise\n```go\nx := 1\n```", "/grant docs/a.md, `b c` and d/\n- e/*.go\nOnly these.",
		"/retry budget = $10, tokens=1_000 Mind the cache\n\nAnd the tests.", "/dispatch route=`cloud` priority=-2 baseline=off agent=x",
		"/hold off until Monday", "/attest #1, 2 seen", "/plan split", "/cancel not now",
		"/answer\n/cancel", "/retry\n`x\n/cancel`", "/grant a\r/cancel", "/grant\n`a\u2028b`",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, comment string) {
		for _, line := range commandsIn(comment) {
			c, err := command.Read(line)
			if err != nil {
				if _, refused := errors.AsType[*change.Refusal](err); !refused {
					t.Errorf("%q fails with %v", comment, err)
				}
				continue
			}
			checkLimits(t, c)
			again := commandsIn(command.Line(c))
			if len(again) > 1 || len(again) == 1 && again[0].Name != c.Name() {
				t.Fatalf("%#v is written as %q, which gives %v", c, command.Line(c), again)
			}
			if hold, isHold := c.(command.Hold); isHold {
				if twin, _ := command.Read(again[0]); !reflect.DeepEqual(twin, hold) {
					t.Errorf("%#v comes back as %#v", hold, twin)
				}
			}
		}
	})
}

func checkLimits(t *testing.T, c command.Command) {
	t.Helper()
	text := func(s string) bool { return strings.TrimSpace(s) != "" && len(s) <= command.MaxText }
	options := func(d command.Dispatch) bool {
		return d.USD >= 0 && d.USD <= 1e9 && d.Tokens >= 0 && len(d.Agent) <= command.MaxAgentName && len(d.Note) <= command.MaxText
	}
	sound := true
	switch c := c.(type) {
	case command.Answer:
		sound = text(c.Text)
	case command.Revise:
		sound = text(c.Text)
	case command.Grant:
		sound = len(c.Note) <= command.MaxText && !strings.Contains(strings.Join(c.Paths, ""), "\n")
	case command.Dispatch:
		sound = options(c)
	case command.Retry:
		sound = options(command.Dispatch(c))
	}
	if !sound {
		t.Errorf("read %#v", c)
	}
}
