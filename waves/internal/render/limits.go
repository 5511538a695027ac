package render

import (
	"fmt"
	"maps"
	"slices"

	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
)

const mendLimit = "check the agent's login and its account's limits. The route is tried again by itself"

// lastLimit ends the wait of a wave whose last attempt met a limit, and is otherwise "".
func (s Standing) lastLimit() string {
	last := s.Wave.Wave().Last()
	if last == nil || last.Outcome != contract.NoCapacity || last.Notes == "" {
		return ""
	}
	return fmt.Sprintf(". Attempt %d met a limit: %s", last.Number, markdown.Code(markdown.Clip(markdown.Line(last.Notes), 300)))
}

// throttleNotices tells of the routes that this wave has found still throttled, even if it has gone on elsewhere.
func (s Standing) throttleNotices() []Notice {
	var notices []Notice
	for _, route := range slices.Sorted(maps.Keys(s.Throttles)) {
		throttle := s.Throttles[route]
		if throttle.Issue != s.Issue {
			continue
		}
		text := fmt.Sprintf("%sEvery attempt on the route %s has met a limit since %s", address(s.Wave.Wave().Approver),
			markdown.Code(route), throttle.Since.UTC().Format("2006-01-02 15:04 UTC"))
		if throttle.Reason != "" {
			text += ": " + markdown.Code(throttle.Reason)
		}
		text += ".\n\nNo attempt was spent. A refused login can look like this, so " + mendLimit + "."
		notices = append(notices, Notice{Mark: Mark(fmt.Sprint("throttled.", throttle.Since.Unix())), Text: text})
	}
	return notices
}
