package command

import (
	"slices"
	"strconv"
	"strings"

	"landfall/internal/change"
	"landfall/internal/lazy"
	"landfall/internal/markdown"
	"landfall/internal/slash"
)

// MaxAgentName is the longest name of an agent, in bytes.
const MaxAgentName = 100

// MaxText is the longest answer, note or request for changes, in bytes.
const MaxText = 20_000

// Parse reads a command's name and arguments as people type them. Its error is a *change.Refusal.
func Parse(name string, args []string) (Command, error) {
	text := strings.Join(args, " ")
	return Read(slash.Line{Name: name, Args: strings.Fields(text), Text: strings.TrimSpace(text)})
}

// Read is Parse for a command in a comment.
func Read(line slash.Line) (Command, error) {
	spec, known := Find(line.Name)
	if !known {
		return nil, change.RefuseAs(UnknownCommand, "%s is not a command of waves.", markdown.Code(line.Name))
	}
	return spec.parse(line)
}

func tooLong() error {
	return change.RefuseAs(BadArgument, "The text has more than %d kB. Shorten it, or put it in a file and name that.", MaxText/1000)
}

// Line is the slash command that Parse reads as c.
func Line(c Command) string {
	return "/" + strings.Join(append([]string{c.Name()}, c.args()...), " ")
}

// parseHold lifts a hold on "off" or "release" only if the word stands alone. In "/hold off until Monday" it begins a
// reason to hold, and a hold that is wrongly lifted can let a merge through.
func parseHold(line slash.Line) (Command, error) {
	args := line.Args
	if len(args) == 0 {
		return Hold{}, nil
	}
	first := strings.ToLower(strings.Trim(args[0], "`"))
	bare := strings.TrimRight(first, ".,:;!")
	alone := len(args) == 1 || bare == "cancel" && (bare != first || !strings.EqualFold(args[1], "of"))
	return Hold{Lift: alone && slices.Contains([]string{"cancel", "off", "release"}, bare)}, nil
}

func parsePlan(line slash.Line) (Command, error) {
	return Plan{Split: len(line.Args) > 0 && strings.EqualFold(strings.Trim(line.Args[0], "`.,:!"), "split")}, nil
}

func parseCancel(line slash.Line) (Command, error) {
	return Cancel{Reason: strings.Join(line.Args, " ")}, nil
}

func parseAnswer(line slash.Line) (Command, error) {
	return Answer{Text: line.Text}, needText(line, "/answer Use LRU.")
}

func parseRevise(line slash.Line) (Command, error) {
	return Revise{Text: line.Text}, needText(line, "/revise Also handle an empty list.")
}

func needText(line slash.Line, example string) error {
	switch {
	case line.Text == "":
		return change.RefuseAs(BadArgument, "`/%s` needs a text after it, as in `%s`", line.Name, example)
	case len(line.Text) > MaxText:
		return tooLong()
	}
	return nil
}

var (
	typedPath = lazy.Compile("`[^`]+`|[^\\s,;]+")
	// pathLine is a line that holds one path and nothing else, as an item of a list or not.
	pathLine = lazy.Compile("^(?:[-*+] +)?(`[^`]+`|\\S*[/.*]\\S*[^\\s.])$")
)

// parseGrant takes paths from its own line, and from lines that hold nothing else. The rest is a note.
func parseGrant(line slash.Line) (Command, error) {
	g := Grant{Paths: typedPath().FindAllString(strings.Join(line.Args, " "), -1)}
	g.Paths = slices.DeleteFunc(g.Paths, func(word string) bool { return word == "and" })
	for text := range strings.Lines(line.Prose) {
		if match := pathLine().FindStringSubmatch(strings.TrimSpace(text)); match != nil {
			g.Paths = append(g.Paths, match[1])
		} else {
			g.Note += text
		}
	}
	g.Note = strings.TrimSpace(g.Note)
	if len(g.Note) > MaxText {
		return nil, tooLong()
	}
	return g, nil
}

// parseAttest reads "1 2", "1,2" or "#1, 2", and takes what follows as the note.
func parseAttest(line slash.Line) (Command, error) {
	args := line.Args
	var a Attest
	for i, arg := range args {
		var found []int
		for field := range strings.FieldsFuncSeq(arg, func(r rune) bool { return strings.ContainsRune(",#:.", r) }) {
			n, err := strconv.Atoi(field)
			if err != nil {
				a.Note = strings.Join(args[i:], " ")
				return a, nil
			}
			found = append(found, n)
		}
		a.Numbers = append(a.Numbers, found...)
	}
	return a, nil
}
