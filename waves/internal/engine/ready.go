package engine

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/labels"
)

// dispatchByLabel takes the label for a /dispatch by whoever added it, and then takes it off.
func (s *session) dispatchByLabel(ctx context.Context, number int) error {
	events, err := s.v.Repo.Timeline(ctx, number)
	if err != nil {
		return err
	}
	req, found := Request{Command: "dispatch", Issue: number, Before: 1}, -1
	for i, event := range events {
		if event.Label == contract.LabelReady {
			found = i
		}
	}
	if found < 0 || events[found].Kind != forge.Labeled {
		return nil // another pass has just taken it off
	}
	added := events[found]
	for _, event := range events[:found] {
		if event.Kind == forge.Commented {
			req.Before = max(req.Before, event.ID+1)
		}
	}
	req.By, req.ID = added.Actor.Login, "label:"+strconv.FormatInt(added.ID, 10)
	writer, err := s.v.Voice.IsWriter(ctx, added.Actor)
	switch {
	case err != nil && !forge.Passing(err):
		err = change.Refuse("Who has write access could not be checked: %s. Add the label again once that is mended.", markdown.Code(err.Error()))
	case err == nil && !writer:
		err = change.Refuse("It needs write access to this repository, which %s does not have. Ask a maintainer to add it.", markdown.Code(req.By))
	case err == nil:
		_, err = s.command(ctx, req, s.queue)
	}
	if refusal, refused := errors.AsType[*change.Refusal](err); refused {
		text, mark := "The label `wave/ready` started nothing, and was taken off.\n\n"+refusal.Text, voice.Mark{Kind: "wave", Key: req.ID}
		if writer {
			err = s.say(ctx, number, mark, text, "the label was refused")
		} else { // so that nobody can flood the issue
			err = s.keep(ctx, number, voice.Mark{Kind: "wave", Key: "label"}, text, "the label was refused")
		}
	}
	if err != nil {
		return fmt.Errorf("wave %d: %w", number, err)
	}
	delete(s.mem.issues, number)
	carrier := forge.Issue{Number: number, Labels: []string{contract.LabelReady}}
	return s.apply.Apply(ctx, labels.Set(s.v.Repo, carrier, contract.LabelReady, false, "it has been acted on")...)
}
