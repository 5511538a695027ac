package convergence

import (
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
)

// A comment lists and marks only so many commits, to stay below voice.MaxComment.
const (
	maxListed = 25
	maxMarked = 400
)

// comment writes what a decision says on the issue. It marks every touch, so that no later run mentions one.
func (d decision) comment(on landing, touches []touch) string {
	first, branch := d.causes[0], markdown.Name(on.branch)
	landed := fmt.Sprintf("landed commit %s on %s", markdown.Code(forge.Short(first.sha)), branch)
	if first.merged.pull != 0 {
		landed += fmt.Sprintf(" (the merge of [pull request %d](%s))", first.merged.pull, on.links.Issue(first.merged.pull))
	}
	kind, listed := markRestored, list(on.links, d.causes)
	var text string
	switch d.action {
	case mention:
		kind, touches = markReferenced, nil
		if len(d.causes) > 1 {
			landed = fmt.Sprintf("%d landed commits on %s", len(d.causes), branch)
		}
		text = "Referenced from " + landed + ".\n\n" + listed
	case closeIssue:
		kind = markClosed
		text = "Closed by " + landed + ".\n\n" + listed + "\n\nIf it is not fixed, reopen it: this commit will not close it again."
	case keepClosed:
		kind, text = markCarried, "Still closed: what closed it does not stand, but "+landed+" fixes it.\n\n"+listed
	case reopenByKeyword:
		kind, text = markReopened, "Reopened by "+landed+".\n\n"+listed
	case reopenByRevert:
		text = fmt.Sprintf("Reopened: %s reverts the fix %s.\n\n%s\n\nA new fix closes it again.",
			landed, markdown.Code(forge.Short(first.undoes[0].sha)), listed)
	case undoNegated:
		text = "Reopened: the forge closed this on a negated keyword, but " + landed + " says that it does not fix it."
		if first.foreign != "" {
			text = "Reopened: the forge closed this for " + landed + ", which " + first.foreign + " and so cannot mean this issue."
		}
		text += "\n\n" + listed + "\n\nIf it is fixed after all, close it and it stays closed."
	case undoOverruled:
		text = "Reopened: the forge closed this again for " + landed +
			", but a person had already reopened it after that fix.\n\n" + listed +
			"\n\nA new fix closes it, and so can you."
	case undoReverted:
		text = "Reopened: the forge closed this again for " + landed + ", but that fix was reverted.\n\n" + listed +
			"\n\nA new fix closes it, and so can you."
	}
	return voice.Sign(text, marksOf(kind, d.causes, touches)...)
}

// refusedLead starts a comment whose close or reopen is still owed.
const refusedLead = "**Not done yet:** the forge refused the bot's request, so it tries again at each pass. " +
	"`landfall doctor` checks its rights.\n\n"

func marksOf(kind string, causes, others []touch) []voice.Mark {
	var marks []voice.Mark
	marked := map[string]bool{}
	add := func(kind string, c commit) {
		if !marked[c.sha] {
			marks = append(marks, mark(kind, c))
			marked[c.sha] = true
		}
	}
	for _, t := range causes {
		add(kind, t.commit)
	}
	all := slices.Concat(causes, others)
	for _, t := range all {
		for _, fix := range t.undoes {
			add(markUndone, fix)
		}
	}
	for _, t := range others {
		add(markReferenced, t.commit)
	}
	if len(marks) > maxMarked {
		marks = append(marks[:maxMarked], mark(markThrough, all[len(all)-1].commit))
	}
	return marks
}

// list shows commits by their subjects, as code, so that these mention and close nothing.
func list(links forge.Links, touches []touch) string {
	subject := func(t touch) string { return markdown.Code(markdown.Clip(t.subject, 120)) }
	if len(touches) == 1 {
		return fmt.Sprintf("%s ([view the commit](%s))", subject(touches[0]), links.Commit(touches[0].sha))
	}
	var lines []string
	for _, t := range touches[:min(len(touches), maxListed)] {
		lines = append(lines, fmt.Sprintf("- [`%s`](%s) %s", forge.Short(t.sha), links.Commit(t.sha), subject(t)))
	}
	if more := len(touches) - maxListed; more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	return strings.Join(lines, "\n")
}
