package command

import (
	"strconv"
	"strings"

	"landfall/internal/markdown"
)

// Name implements Command.
func (Plan) Name() string { return "plan" }

// Name implements Command.
func (Admit) Name() string { return "admit" }

// Name implements Command.
func (Dispatch) Name() string { return "dispatch" }

// Name implements Command.
func (Retry) Name() string { return "retry" }

// Name implements Command.
func (Amend) Name() string { return "amend" }

// Name implements Command.
func (Status) Name() string { return "status" }

// Name implements Command.
func (Hold) Name() string { return "hold" }

// Name implements Command.
func (Cancel) Name() string { return "cancel" }

// Name implements Command.
func (Done) Name() string { return "done" }

// Name implements Command.
func (Attest) Name() string { return "attest" }

// Name implements Command.
func (Answer) Name() string { return "answer" }

// Name implements Command.
func (Grant) Name() string { return "grant" }

// Name implements Command.
func (Revise) Name() string { return "revise" }

// Name implements Command.
func (Report) Name() string { return "report" }

func (Admit) args() []string    { return nil }
func (Amend) args() []string    { return nil }
func (Status) args() []string   { return nil }
func (Done) args() []string     { return nil }
func (Report) args() []string   { return nil }
func (r Retry) args() []string  { return Dispatch(r).args() }
func (c Cancel) args() []string { return strings.Fields(c.Reason) }
func (a Answer) args() []string { return []string{a.Text} }
func (r Revise) args() []string { return []string{r.Text} }

func (g Grant) args() []string {
	var args []string
	for _, path := range g.Paths {
		args = append(args, markdown.Code(strings.Trim(path, "`")))
	}
	if g.Note != "" { // as a quote, so that it gives no command
		args = append(args, "\n> "+markdown.Line(g.Note))
	}
	return args
}

func (d Dispatch) args() []string {
	var args []string
	if d.Route != "" {
		args = append(args, "route="+markdown.Line(d.Route))
	}
	if d.Agent != "" {
		args = append(args, "agent="+markdown.Line(d.Agent))
	}
	if d.Priority != nil {
		args = append(args, "priority="+strconv.Itoa(*d.Priority))
	}
	if d.Baseline != nil {
		args = append(args, "baseline="+map[bool]string{true: "on", false: "off"}[*d.Baseline])
	}
	if d.USD > 0 {
		args = append(args, "budget="+strconv.FormatFloat(d.USD, 'f', -1, 64))
	}
	if d.Tokens > 0 {
		args = append(args, "tokens="+strconv.Itoa(d.Tokens))
	}
	return append(args, strings.Fields(d.Note)...)
}

func (p Plan) args() []string {
	if p.Split {
		return []string{"split"}
	}
	return nil
}

func (h Hold) args() []string {
	if h.Lift {
		return []string{"cancel"}
	}
	return nil
}

func (a Attest) args() []string {
	var args []string
	for _, n := range a.Numbers {
		args = append(args, strconv.Itoa(n))
	}
	return append(args, strings.Fields(a.Note)...)
}
