package render

import (
	"cmp"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
)

// train words the wait of a wave that is ready to land.
func (s Standing) train() string {
	train := s.Line.Train
	issues := contract.Issues(train.Cars)
	waves, search := voice.Subjects(issues), ""
	if s.Line.Failing > 0 {
		search = " to find the wave that broke an earlier one"
	}
	switch {
	case !train.UnderWay():
		return "the next train, which follows the landing of " + cmp.Or(voice.Subjects(s.Wait.Waves), "the last")
	case !slices.Contains(issues, s.Issue):
		return "the next train, which follows that of " + waves
	case train.Commit != "":
		return "its turn in the train of " + waves + ", which is proved on " + markdown.Code(forge.Short(train.Commit))
	case len(issues) == 1:
		return "its train, in which it is proved on the tip of " + markdown.Code(s.Base) + search
	}
	return "its train, in which " + waves + " are proved together" + search
}

// whyAlone ends the wait of a wave that would otherwise ride a train.
func (s Standing) whyAlone() string {
	switch {
	case s.Now.Before(s.Line.SinglyUntil):
		return ". Waves land one at a time, since " + markdown.Code(s.Base) + " takes only branches that contain its tip"
	case s.Wave.Wave().Alone != "":
		return ". It lands by itself, since " + s.Wave.Wave().Alone
	}
	return ""
}
