package render

import (
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/defuse"
	"landfall/waves/internal/wave"
)

// PullTitle is that of a wave's pull request. It and the body can end up in a commit message, where no quoting holds.
func PullTitle(c *contract.Contract) string {
	return markdown.Clip(fmt.Sprintf("Wave %d: %s", c.Issue(), defuse.Text(markdown.Line(c.Wave().Title))), 200)
}

// quoted makes a text fit for a pull request's body.
func quoted(text string) string {
	const longest = 8000
	return markdown.Block(defuse.Text(markdown.Clip(text, longest)))
}

// PullBody describes a wave's work as it stands at a head.
func PullBody(c *contract.Contract, head string, unproved []string) wave.Description {
	var b strings.Builder
	d := wave.Description{Ours: true}
	fmt.Fprintf(&b, "Closes #%d.\n\n**Objective**\n\n%s\n", c.Issue(), quoted(c.Identities.Need))
	if build := c.Wave().LastBuild(); build != nil {
		d.Attempt = build.Number
		b.WriteString(summary(build))
	}
	b.WriteString("\n")
	for _, name := range c.Proofs() {
		state := "passed on " + markdown.Code(forge.Short(head))
		if slices.Contains(unproved, name) {
			state = "not yet run"
		}
		fmt.Fprintf(&b, "- **Proof** %s: %s\n", markdown.Code(name), state)
	}
	fmt.Fprintf(&b, "- **Spend:** %s", markdown.Code(c.Wave().Spend().String()))
	d.Text = b.String()
	return d
}

func summary(build *contract.Attempt) string {
	if strings.TrimSpace(build.Notes) == "" {
		return ""
	}
	return "\n**The agent's summary,** in its own words\n\n" + quoted(build.Notes) + "\n"
}

// Corrected tells those who asked for changes what has changed.
func Corrected(c *contract.Contract, asked []contract.Remark, head string, links forge.Links) (voice.Mark, string) {
	build, to := c.Wave().LastBuild(), ""
	for _, remark := range asked {
		if !strings.Contains(to, address(remark.By)) {
			to += address(remark.By)
		}
	}
	text := fmt.Sprintf("%sAttempt %d has worked on the changes that you asked for", to, build.Number)
	switch from := asked[0].Head; from {
	case head:
		text += ", and has changed nothing.\n"
	case "":
		text += ".\n"
	default:
		text += fmt.Sprintf(": [see what changed](%s).\n", links.Compare(from, head))
	}
	text += summary(build)
	if slices.ContainsFunc(asked, func(r contract.Remark) bool { return r.Kind == contract.Reviewed }) {
		text += "\nYour request for changes stands until you approve, or it is dismissed. Request changes again for another correction."
	}
	return CorrectedMark(build.Number), text
}

// CorrectedMark is that of the comment which tells of one attempt's correction.
func CorrectedMark(attempt int) voice.Mark { return Mark(fmt.Sprint("corrected.", attempt)) }
