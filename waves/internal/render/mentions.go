package render

import (
	"fmt"
	"maps"
	"slices"

	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/wave"
)

// Notice is a comment that tells a person, once, what to do. It is a comment of its own, since an edit notifies nobody.
type Notice struct {
	Mark voice.Mark
	Text string
}

// Notices lists those that are due.
func (s Standing) Notices() []Notice {
	if s.Wave == nil {
		return nil
	}
	notices := s.outageNotices()
	told := len(notices) > 0 && s.Wait.Kind == contract.ForRoute || s.Wait.Kind == contract.ForLimit || s.toldOnPull()
	notices = append(notices, s.throttleNotices()...)
	if s.Wait.NeedsPerson(s.Now) && !s.askedInStatus() && !told {
		notices = append(notices, s.waitNotice())
	}
	return notices
}

// toldOnPull reports whether the wave waits for a reviewer whom its pull request has told of the correction.
func (s Standing) toldOnPull() bool {
	return s.Wait.Kind == contract.ForApproval && slices.ContainsFunc(wave.Untold(s.Wave, wave.Description{}), func(r contract.Remark) bool {
		return r.Kind == contract.Reviewed && r.By == s.Wait.Detail && r.By == s.Wait.Who
	})
}

// outageNotices tells of the routes that this wave's attempts have found unusable, even if it has gone on elsewhere.
func (s Standing) outageNotices() []Notice {
	var notices []Notice
	for _, route := range slices.Sorted(maps.Keys(s.Outages)) {
		if outage := s.Outages[route]; outage.Issue == s.Issue {
			text := fmt.Sprintf("%sThe route %s is out of service: %s\n\nNo attempt was spent. Mend that, then restart its worker "+
				"or give `/retry`.", address(s.Wave.Wave().Approver), markdown.Code(route), markdown.Code(outage.Reason))
			notices = append(notices, Notice{Mark: Mark(fmt.Sprint("outage.", outage.Attempt)), Text: text})
		}
	}
	return notices
}

func (s Standing) waitNotice() Notice {
	w, to := s.Wave.Wave(), address(s.Wait.Who)
	stay := fmt.Sprintf("%d.%d", w.Generation, len(s.Wave.Checkpoints))
	waitsFor, do := s.cause()
	switch {
	case s.Wait.Kind == contract.ForProposal:
		return s.proposal()
	case s.Wait.Kind == contract.ForUnblock && w.Block != nil:
		text := fmt.Sprintf("%sThis wave is blocked (`%s`). %s\n\n%s", to, w.Block.Reason, blockDetail(w), s.nextStep())
		return Notice{Mark: Mark("blocked." + stay), Text: text}
	case s.Wait.Kind == contract.ForPerson:
		text := fmt.Sprintf("%sThis wave still holds its locks, and %s. Give %s.", to, s.Wait.Detail, do)
		return Notice{Mark: Mark(fmt.Sprint("reminder.", w.LastNumber())), Text: text}
	}
	topic := "needs." + stay + "." + string(s.Wait.Kind)
	switch s.Wait.Kind { // these can be asked anew while the wave stays in review
	case contract.ForApproval:
		topic += "." + s.Wait.Detail
	case contract.ForProofs, contract.ForUpdate, contract.ForRedCheck:
		topic += "." + s.Wait.Head
	case contract.ForMerge:
		if s.Wait.Detail != "" && s.Wait.Pull > 0 { // the pull request has just mentioned them
			to = ""
		}
	case contract.ForChildren:
		topic += fmt.Sprint(".", w.Split.Drops)
	case contract.ForRunner, contract.ForIdleRoute:
		topic += fmt.Sprint(".", w.LastNumber())
	}
	return Notice{Mark: Mark(topic), Text: fmt.Sprintf("%sThis wave waits for %s.\n\nTo move it: %s.", to, waitsFor, do)}
}

// blockDetail gives the agent's question whole, where the status has only its start.
func blockDetail(w *contract.Wave) string {
	if len(w.Exchange) == 0 {
		return w.Block.Detail
	}
	switch last := w.Exchange[len(w.Exchange)-1]; {
	case last.Kind != contract.Asked || last.After != w.LastNumber() || last.Text == "":
		return w.Block.Detail
	case w.Block.Reason == contract.Question:
		return "The agent asks:\n\n" + markdown.Block(last.Text)
	default:
		return w.Block.Detail + "\n\n" + markdown.Block(last.Text)
	}
}
