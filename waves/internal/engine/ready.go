package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/render"
)

// labelling is the label wave/ready, taken for a /dispatch by whoever added it.
type labelling struct {
	order decide.Order
	// refusal is set if they may not give that.
	refusal error
}

func (p *pass) readLabels(ctx context.Context, ready map[int]bool) ([]labelling, error) {
	var labelled []labelling
	var failures []error
	for _, issue := range slices.Sorted(maps.Keys(ready)) {
		events, err := p.view.Repo.Timeline(ctx, issue)
		order, found := labelOrder(issue, events)
		if err == nil && found {
			err = p.authorize(ctx, order)
		}
		if _, refused := errors.AsType[*change.Refusal](err); found && (err == nil || refused) {
			labelled = append(labelled, labelling{order: order, refusal: err})
		} else if err != nil {
			failures = append(failures, fmt.Errorf("wave %d: %w", issue, err))
		}
	}
	return labelled, errors.Join(failures...)
}

// labelOrder finds none if another pass has just taken the label off.
func labelOrder(issue int, events []forge.TimelineEvent) (order decide.Order, found bool) {
	before := int64(1)
	for _, event := range events {
		if event.Kind == forge.Commented {
			before = max(before, event.ID+1)
		}
		if event.Label == contract.LabelReady {
			id := "label:" + strconv.FormatInt(event.ID, 10)
			order = decide.Order{Issue: issue, Command: command.Dispatch{}, By: event.Actor.Login, ID: id, Before: before, At: event.At}
			found = event.Kind == forge.Labeled
		}
	}
	return order, found
}

func ordersOf(labelled []labelling) []decide.Order {
	var orders []decide.Order
	for _, l := range labelled {
		if l.refusal == nil {
			orders = append(orders, l.order)
		}
	}
	return orders
}

// answerLabels takes each label off that has been acted on, and says why if it started nothing.
func (p *pass) answerLabels(ctx context.Context, labelled []labelling, replies []decide.Reply) error {
	var failures []error
	for _, l := range labelled {
		err := l.refusal
		switch {
		case err != nil:
		case len(replies) == 0:
			err = errors.New("its label wave/ready is left for the next pass")
		default:
			err, replies = p.withPlan(ctx, l.order, replies[0].Err), replies[1:]
		}
		if err := p.answerLabel(ctx, l, err); err != nil {
			failures = append(failures, fmt.Errorf("wave %d: %w", l.order.Issue, err))
		}
	}
	return errors.Join(failures...)
}

func (p *pass) answerLabel(ctx context.Context, l labelling, err error) error {
	const reason = "the label was refused"
	if refusal, refused := errors.AsType[*change.Refusal](err); refused {
		text := "The label `wave/ready` started nothing, and was taken off.\n\n" + refusal.Text
		if l.refusal == nil {
			err = p.write.Say(ctx, l.order.Issue, render.Mark(l.order.ID), text, reason)
		} else { // one comment for all, so that nobody can flood the issue
			err = p.write.Keep(ctx, l.order.Issue, render.Mark("label"), text, reason)
		}
	}
	if err != nil {
		return err
	}
	p.seen.Issues.Forget(l.order.Issue)
	return p.write.TakeOffReady(ctx, l.order.Issue)
}
