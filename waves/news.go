package waves

import (
	"landfall/internal/forge"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/workerlog"
)

// WorkerNews turns listings of a repository's comments into events for Engine.Pass. A worker ends its attempt by
// editing its claim, which nothing else shows. The zero value is ready.
type WorkerNews struct{ heard map[int64]workerlog.Kind }

// In returns an event for each worker's entry that the last listing did not have. A heartbeat is none.
func (n *WorkerNews) In(comments []forge.Comment) []forge.Event {
	var events []forge.Event
	heard := map[int64]workerlog.Kind{}
	for _, c := range comments {
		entry, spoke := workerlog.Parse(c)
		if !spoke {
			continue
		}
		heard[c.ID] = entry.Kind
		if n.heard[c.ID] != entry.Kind {
			events = append(events, forge.Event{Kind: forge.EventComment, Action: observe.WorkerSpoke, Number: c.Issue})
		}
	}
	n.heard = heard
	return events
}
