package command

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"landfall/internal/change"
	"landfall/internal/markdown"
	"landfall/internal/slash"
)

func parseDispatch(line slash.Line) (Command, error) {
	d, rest, err := parseOptions(line)
	if err == nil && len(rest) > 0 {
		err = unknownOption(line.Name, rest[0])
	}
	return d, err
}

// parseRetry takes what follows the options, and the rest of the comment, as a note.
func parseRetry(line slash.Line) (Command, error) {
	d, rest, err := parseOptions(line)
	d.Note = strings.TrimSpace(strings.Join(rest, " ") + "\n\n" + line.Prose)
	if len(d.Note) > MaxText {
		return nil, tooLong()
	}
	return Retry(d), err
}

func unknownOption(name, typed string) error {
	return change.RefuseAs(BadArgument, "`/%s` does not know %s. It takes `route=NAME`, `priority=N`, `agent=NAME`, `baseline=off`, "+
		"`budget=USD` and `tokens=N`.", name, markdown.Code(markdown.Clip(typed, 100)))
}

// parseOptions reads key=value up to the first word that is none, and returns the words from there on.
// Spaces around the sign, and commas between options, are taken as meant.
func parseOptions(line slash.Line) (d Dispatch, rest []string, err error) {
	rest = slices.Clone(line.Args)
	for len(rest) > 0 {
		option, used := rest[0], 1
		for used < len(rest) && (strings.HasSuffix(option, "=") || !strings.Contains(option, "=") && rest[used][0] == '=') {
			option += rest[used]
			used++
		}
		if strings.Trim(option, ",") != "" && !strings.Contains(option, "=") {
			break
		}
		for part := range strings.FieldsFuncSeq(option, func(r rune) bool { return r == ',' }) {
			if err := d.set(line.Name, part); err != nil {
				return d, nil, err
			}
		}
		rest = rest[used:]
	}
	return d, rest, nil
}

func (d *Dispatch) set(name, option string) error {
	key, value, _ := strings.Cut(strings.Trim(option, "`"), "=")
	value = strings.Trim(value, "`\"'")
	refuse := func(format string) error {
		return change.RefuseAs(BadArgument, format, markdown.Code(markdown.Clip(value, 100)))
	}
	switch strings.ToLower(key) {
	case "route":
		if value == "" {
			return change.RefuseAs(BadArgument, "A route needs a name, as in `route=cloud`.")
		}
		d.Route = value
	case "priority":
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil {
			return refuse("%s is not a priority. Give a whole number, as in `priority=1`; higher goes first.")
		}
		d.Priority = new(int(n))
	case "agent":
		if value == "" || len(value) > MaxAgentName {
			return change.RefuseAs(BadArgument, "An agent needs a name of at most %d characters, as in `agent=laptop`.", MaxAgentName)
		}
		d.Agent = value
	case "baseline":
		on, known := map[string]bool{"on": true, "true": true, "yes": true, "off": false, "false": false, "no": false}[strings.ToLower(value)]
		if !known {
			return refuse("%s is neither on nor off. `baseline=off` lets the wave start on a base that fails its proofs.")
		}
		d.Baseline = &on
	case "budget", "usd":
		usd, err := strconv.ParseFloat(strings.Trim(value, "$"), 64)
		if err != nil || math.IsNaN(usd) || usd <= 0 || usd > 1e9 {
			return refuse("%s is not a budget. Give the dollars that the wave may spend in all, as in `budget=10`.")
		}
		d.USD = usd
	case "tokens":
		tokens, err := strconv.Atoi(strings.ReplaceAll(value, "_", ""))
		if err != nil || tokens <= 0 {
			return refuse("%s is not a number of tokens. Give those that the wave may use in all, as in `tokens=8000000`.")
		}
		d.Tokens = tokens
	default:
		return unknownOption(name, option)
	}
	return nil
}
