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

func parse(line string) (command.Command, error) {
	words := strings.Fields(strings.TrimPrefix(line, "/"))
	return command.Parse(words[0], words[1:])
}

func isCommand(name string) bool {
	_, found := command.Find(name)
	return found
}

func TestCommandsAreReadAsPeopleTypeThem(t *testing.T) {
	hold, lift := command.Hold{}, command.Hold{Lift: true}
	for line, want := range map[string]command.Command{
		"/hold": hold, "/hold off until Monday": hold, "/hold release freeze": hold, "/hold off, please": hold,
		"/hold cancel of the API is due": hold,
		"/hold cancel":                   lift, "/hold off": lift, "/hold Release.": lift, "/hold `cancel`": lift,
		"/hold cancel, the freeze is over": lift, "/hold cancel freeze is over": lift,

		"/dispatch Route = `cloud`, priority=-2": command.Dispatch{Route: "cloud", Priority: new(-2)},
		"/retry agent='laptop'":                  command.Retry{Agent: "laptop"},
		"/cancel not  now":                       command.Cancel{Reason: "not now"},
		"/attest #1, 2 seen 3 times":             command.Attest{Numbers: []int{1, 2}, Note: "seen 3 times"},
		"/dispatch baseline=off,budget=$2.5":     command.Dispatch{Baseline: new(false), USD: 2.5},
		"/retry tokens=8_000 use a=b, not LRU":   command.Retry{Tokens: 8000, Note: "use a=b, not LRU"},
		"/answer Use LRU.":                       command.Answer{Text: "Use LRU."},
		"/grant `docs/a b.md`, `src/`":           command.Grant{Paths: []string{"`docs/a b.md`", "`src/`"}},
		"/done at last":                          command.Done{},
	} {
		got, err := parse(line)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %#v (%v), want %#v", line, got, err, want)
		}
		// The terminal asks the bot with this line.
		if again, err := parse(command.Line(want)); err != nil || !reflect.DeepEqual(again, want) {
			t.Errorf("%s is %#v (%v), want %#v", command.Line(want), again, err, want)
		}
	}
}

func TestABadArgumentIsRefusedWithItsMend(t *testing.T) {
	for line, says := range map[string]string{
		"/dispatch priority=high": "`priority=1`", "/dispatch now": "`route=NAME`", "/retry agent=": "`agent=laptop`",
		"/dispatch route=": "`route=cloud`", "/retry budget=ten": "`budget=10`", "/retry tokens=-1": "`tokens=8000000`",
		"/dispatch baseline=maybe": "`baseline=off`", "/answer": "`/answer Use LRU.`", "/retry buget=3": "`budget=USD`",
		"/revise " + strings.Repeat("x", command.MaxText+1): "20 kB",
	} {
		_, err := parse(line)
		refusal, _ := errors.AsType[*change.Refusal](err)
		if refusal == nil || refusal.Code != command.BadArgument || !strings.Contains(refusal.Text, says) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestEachRowParsesToTheCommandOfItsName(t *testing.T) {
	for _, spec := range command.Table() {
		if c, err := command.Parse(spec.Name, []string{"priority=1"}); err != nil || c.Name() != spec.Name {
			t.Errorf("/%s is %#v (%v)", spec.Name, c, err)
		}
	}
}

func TestACommandTakesItsTextFromTheWholeComment(t *testing.T) {
	for comment, want := range map[string]command.Command{
		"Good point.\r\n/answer LRU.\r\n\r\n    size := 10\r\n/hold": command.Answer{Text: "LRU.\n\n    size := 10\n/hold"},
		"/REVISE\n- one\n- two":                 command.Revise{Text: "- one\n- two"},
		"Use FIFO.\n/retry route=a\nAnd hurry.": command.Retry{Route: "a", Note: "Use FIFO.\nAnd hurry."},
		"/grant a.md\n- docs/b.md\nOnly these.": command.Grant{Paths: []string{"a.md", "docs/b.md"}, Note: "Only these."},
	} {
		lines := slash.Parse(comment, isCommand)
		got, err := command.Read(lines[0])
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q is %#v (%v), want %#v", comment, got, err, want)
		}
	}
}
