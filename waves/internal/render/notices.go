package render

import (
	"fmt"
	"strings"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/scope"
)

// Trespass is other work that has landed on a branch inside a wave's locks.
type Trespass struct {
	Issue   int
	Branch  string
	Commits []Touch
}

// Touch is a commit, and the locked files that it changes.
type Touch struct {
	SHA   string
	Files []string
}

// Notice words a trespass. Its mark's key is the last commit.
func (t Trespass) Notice(links forge.Links) (voice.Mark, string) {
	var lines []string
	for _, c := range t.Commits {
		lines = append(lines, fmt.Sprintf("- [%s](%s) changes %s", forge.Short(c.SHA), links.Commit(c.SHA), scope.Some(c.Files)))
	}
	text := fmt.Sprintf("**Other work has landed on %s inside this wave's locks.**\n\n%s\n\n"+
		"Merge %[1]s into the wave's work before it lands.",
		markdown.Code(t.Branch), strings.Join(lines, "\n"))
	return voice.Mark{Kind: "trespass", Key: t.Commits[len(t.Commits)-1].SHA}, text
}

// Scope words the guard's verdict on a wave's branch.
func Scope(issue int, head string, verdict guard.Verdict) string {
	const mostFiles = 100
	at := markdown.Code(contract.Branch(issue)) + " at " + markdown.Code(forge.Short(head))
	if verdict.OK {
		return at + " is within its scope again."
	}
	return "**" + at + " leaves its scope.** " + verdict.Explain(mostFiles)
}

// Unclosed says why a landed wave's issue stays open.
func Unclosed(landing *contract.Landing) (voice.Mark, string) {
	return Mark("unclosed." + landing.Commit), "The wave has landed on " + markdown.Code(landing.Branch) +
		", but this issue stays open because it depends on open issues. Close those, or remove the dependency, and then close it."
}

// BaseGone blocks a wave whose base has been deleted.
func BaseGone(base string) contract.Block {
	detail := "Its base " + markdown.Code(base) + " no longer exists. Restore it, or name another and give `/amend`."
	return contract.Block{Reason: contract.CannotStart, Detail: detail}
}

// CannotStart blocks a wave whose route the forge says cannot work.
func CannotStart(route, cause string) contract.Block {
	detail := fmt.Sprintf("The route %s could not start it: %s. Check the route's workflow or assignee.", markdown.Code(route),
		markdown.Code(cause))
	return contract.Block{Reason: contract.CannotStart, Detail: detail}
}

// ForeignWorkflows blocks a wave whose branch would run workflows of its own.
func ForeignWorkflows(issue int, base string, files []string) contract.Block {
	detail := fmt.Sprintf("The workflow files on %s differ from those on %s (%s), and the branch's own copy would run. "+
		"Make them the same, or finish the wave by hand.", markdown.Code(contract.Branch(issue)), markdown.Code(base), scope.Some(files))
	return contract.Block{Reason: contract.WorkflowsDiffer, Detail: detail}
}

// LedgerLost says what has happened to the ledger, and the two ways on. commit may be "".
func LedgerLost(deleted bool, commit string) string {
	what := "was rewound"
	if deleted {
		what = "was deleted, as `git push --mirror` does"
	}
	restore := "`landfall init --ledger restore` puts back its last known commit, " + markdown.Code(commit)
	if commit == "" {
		restore = "Push the branch again from a clone that has it, to restore it"
	}
	return fmt.Sprintf("The ledger, the branch `%s`, %s. No wave moves until that is mended, since locks and commands may be lost.\n"+
		"%s. Or `landfall init --ledger afresh` goes on without what is lost.", config.LedgerBranch, what, restore)
}
