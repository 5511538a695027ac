package decide

import (
	"slices"
	"strings"

	"landfall/internal/change"
	"landfall/internal/markdown"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/scope"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/workerlog"
)

// blockOnQuestion frees the lane of an agent that needs an answer or more paths, and spends nothing.
func (t *turn) blockOnQuestion(log workerlog.Report) {
	question, paths := markdown.Clip(strings.TrimSpace(log.End.Notes), command.MaxText/4), log.End.Paths
	block := contract.Block{Reason: contract.Question, Detail: "The agent asks: " + markdown.Code(markdown.Clip(question, 300))}
	if t.c.Wave().Planning != nil { // it has no scope to widen
		paths = nil
	}
	if len(paths) > 0 {
		block = contract.Block{Reason: contract.NeedsPaths, Detail: "The agent asks for " + markdown.Codes(paths) + ".", Paths: paths}
	}
	t.endAttempt(ending{outcome: contract.Asking, reason: "the agent needs an answer", log: log})
	t.apply(wave.Remark{Remark: contract.Remark{Kind: contract.Asked, Text: question, Paths: paths}}, "")
	t.apply(wave.Block{Block: block}, block.Reason)
}

// asked returns the block that an answer or a grant lifts, or nil. A writer may have read the question before the bot has.
func (t *turn) asked() *contract.Block {
	if a := t.c.Wave().Running(); a != nil {
		log, _ := t.wholeLog(a.Number)
		if log.End != nil && log.End.Kind == workerlog.Ask {
			t.blockOnQuestion(log.Report)
		}
	}
	if block := t.c.Wave().Block; block != nil && (block.Reason == contract.Question || block.Reason == contract.NeedsPaths) {
		return block
	}
	return nil
}

func (t *turn) unblock(o Order) {
	t.apply(wave.Unblock{By: o.By, Refill: t.c.Wave().Spent >= t.Config.Waves.Attempts}, "by "+o.By)
}

func (t *turn) answer(o Order, c command.Answer) Reply {
	if err := t.needOpen(o); err != nil {
		return Reply{Err: err}
	}
	if t.asked() == nil {
		return refuse(command.WrongPhase, "No question is open on this wave. To give its agent a note, use `/retry NOTE`, "+
			"or `/revise TEXT` once the work is finished.")
	}
	t.apply(wave.Remark{Remark: contract.Remark{Kind: contract.Answered, By: o.By, Text: c.Text}}, "")
	t.unblock(o)
	return Reply{}
}

func (t *turn) grant(o Order, c command.Grant) Reply {
	if err := t.needOpen(o); err != nil {
		return Reply{Err: err}
	}
	block := t.asked()
	var wanted []string
	if block != nil {
		wanted = block.Paths
	}
	paths, err := t.grantable(c.Paths, wanted)
	if err == nil && t.c.HoldsLocks() {
		err = t.checkLocks(slices.Concat(t.c.Identities.Scope, paths), "Nothing was granted")
	}
	if err != nil || t.stalled {
		return Reply{Err: err}
	}
	t.apply(wave.Grant{Paths: paths, By: o.By, Note: c.Note}, "by "+o.By)
	if block != nil {
		t.unblock(o)
	}
	return Reply{}
}

// grantable cleans the paths that a writer typed, or with none those that the agent wants.
func (t *turn) grantable(typed, wanted []string) ([]string, error) {
	named := len(typed) > 0
	if !named {
		typed = wanted
	}
	var paths, protected []string
	guarded := scope.NewSet(guard.Rules(t.Config, nil).Protected...)
	for _, word := range typed {
		path, err := scope.Clean(strings.Trim(word, "`"))
		switch {
		case err != nil:
			return nil, change.RefuseAs(command.BadArgument, "Nothing was granted: %s %v. Name the paths, as in `/grant docs/proxy.md`.",
				markdown.Code(markdown.Clip(word, 120)), err)
		case !strings.ContainsAny(word, "/.*`") && !slices.Contains(wanted, word) && len(typed) > 1:
			return nil, change.RefuseAs(command.BadArgument, "Nothing was granted: %s does not look like a path. "+
				"Put it in backticks if it is one, and write a note on the next line.", markdown.Code(markdown.Clip(word, 120)))
		case !named && len(guarded.Overlapping(path)) > 0:
			protected = append(protected, path)
		}
		paths = append(paths, path)
	}
	switch {
	case len(paths) == 0:
		return nil, change.RefuseAs(command.BadArgument, "The agent has asked for no paths. Name some, as in `/grant docs/proxy.md`.")
	case len(paths)+len(t.c.Identities.Scope) > scope.MaxPaths:
		return nil, change.RefuseAs(command.BadArgument, "Nothing was granted: a scope has at most %d entries. Name their folders.", scope.MaxPaths)
	case len(protected) > 0:
		return nil, change.RefuseAs(command.BadArgument, "Nothing was granted, since a protected path must be named: %s. If you mean it, give %s.",
			scope.Some(protected), markdown.Code("/grant "+strings.Join(paths, " ")))
	}
	return paths, nil
}

// revise sends work back. One that is being built starts over with the text, and one that waits has it in its next brief.
func (t *turn) revise(o Order, c command.Revise) Reply {
	if err := t.needOpen(o); err != nil {
		return Reply{Err: err}
	}
	if t.c.Wave().LastBuild() == nil && t.c.Phase != contract.Review {
		return refuse(command.WrongPhase, "There is no work to revise yet. Edit the issue and give `/amend`.")
	}
	t.apply(wave.Remark{Remark: contract.Remark{Kind: contract.Revised, By: o.By, Text: c.Text, Head: wave.Tip(t.Refs, t.c)}},
		"by "+o.By)
	switch {
	case t.c.Phase.HoldsLocks():
		t.sendBack(o.By)
	case t.c.Phase == contract.Blocked:
		t.unblock(o)
	}
	return Reply{}
}

func (t *turn) sendBack(by string) {
	t.callOff(by + " asked for changes")
	t.apply(wave.Revise{By: by}, "by "+by)
}
