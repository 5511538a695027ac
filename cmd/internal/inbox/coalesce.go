package inbox

import (
	"slices"
	"strings"

	"landfall/internal/forge"
)

// coalesce drops repeats, and joins a branch's pushes into one. Events keep the order of their first arrival.
func coalesce(events []forge.Event) []forge.Event {
	var joined []forge.Event
	seen, pushes := map[forge.Event]bool{}, map[string][]forge.Event{}
	for _, e := range events {
		if isJoinable(e) {
			if pushes[e.Ref] == nil {
				joined = append(joined, e)
			}
			pushes[e.Ref] = append(pushes[e.Ref], e)
		} else if !seen[e] {
			seen[e] = true
			joined = append(joined, e)
		}
	}
	for i, e := range joined {
		if isJoinable(e) {
			joined[i] = joinPushes(pushes[e.Ref])
		}
	}
	return joined
}

// isJoinable reports whether an event is a push that may be joined with others. One to a wave's branch is not,
// since each gets a status.
func isJoinable(e forge.Event) bool {
	return e.Kind == forge.EventPush && !strings.HasPrefix(e.Ref, "wave/")
}

// joinPushes is one push from where a branch's pushes began to where they ended. Deliveries can be shuffled,
// so the beginning is the first old head that no push led to, and only failing that the first to arrive.
func joinPushes(pushes []forge.Event) forge.Event {
	left, reached := map[string]bool{}, map[string]bool{}
	var moves []forge.Event
	for _, p := range pushes {
		if p.Before != "" && p.Before != p.SHA { // neither Gitea's delete event nor its test button
			moves = append(moves, p)
			left[p.Before], reached[p.SHA] = true, true
		}
	}
	whole := pushes[len(pushes)-1]
	if len(moves) == 0 {
		return whole
	}
	whole.Before = moves[max(slices.IndexFunc(moves, func(p forge.Event) bool { return !reached[p.Before] }), 0)].Before
	if whole.SHA != "" && left[whole.SHA] {
		for _, p := range moves {
			if !left[p.SHA] {
				whole.SHA = p.SHA
			}
		}
	}
	return whole
}
