package admission

import (
	"regexp"
	"slices"
	"strings"

	"landfall/internal/markdown"
	"landfall/waves/internal/need"
)

// mostSuggested is the most entries of a suggested scope.
const mostSuggested = 20

// Suggest words, for an issue with no scope, a draft to paste. It has only what the text names and the tree holds.
func Suggest(f Facts) string {
	d, text := &drafter{Facts: f}, f.Issue.Title+"\n"+f.Issue.Body
	entries := slices.Concat(d.symptoms(text), d.namedFiles(text))
	if len(entries) == 0 {
		return "Its text names no path, file or domain's symptom that this repository has, so there is no draft to offer."
	}
	var draft strings.Builder
	if f.Need.Objective == "" {
		draft.WriteString("### Objective\n\n" + objectiveOf(f.Issue.Title) + "\n\n")
	}
	draft.WriteString("### Scope\n\n")
	for _, entry := range entries[:min(len(entries), mostSuggested)] {
		draft.WriteString("- " + markdown.Code(entry) + "\n")
	}
	if names := d.proofNames(); len(f.Need.Verification)+len(f.Config.Waves.Verify) == 0 && len(names) > 0 {
		draft.WriteString("\n### Verification\n\n- proof:" + strings.Join(names, "\n- proof:"))
	}
	return "Here is a draft from what its text names. Check it, and paste it at the end of the issue:\n\n" + markdown.Block(draft.String())
}

// objectiveOf quotes a title that would be read as a heading, a label or a comment.
func objectiveOf(title string) string {
	title = markdown.Line(title)
	if need.Parse("### Objective\n"+title+"\n").Objective != title || strings.HasPrefix(title, "```") || strings.HasPrefix(title, "~~~") {
		return markdown.Block(title)
	}
	return title
}

func (d *drafter) symptoms(text string) []string {
	if d.Registry == nil {
		return nil
	}
	text = markdown.Line(text)
	occurs := func(symptom string) bool {
		symptom = markdown.Line(symptom)
		words, err := regexp.Compile(`(?i)(?:^|[^a-z0-9])` + regexp.QuoteMeta(symptom) + `(?:$|[^a-z0-9])`)
		return symptom != "" && err == nil && words.MatchString(text)
	}
	var entries []string
	for _, domain := range d.Registry.Domains {
		if len(domain.Paths) > 0 && slices.ContainsFunc(domain.Symptoms, occurs) {
			entries = append(entries, "domain:"+domain.Name)
		}
	}
	return entries
}
