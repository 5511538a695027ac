package openapi

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"landfall/internal/program"
)

// Event holds GitHub's example payloads of one webhook event.
type Event struct {
	Name     string
	Examples []json.RawMessage
}

// Events lists every event that GitHub has examples of.
func Events(ctx context.Context) ([]Event, error) {
	data, err := program.NPMFile{Package: examplesPackage, Path: "api.github.com/index.json"}.Read(ctx)
	if err != nil {
		return nil, err
	}
	var events []Event
	err = json.Unmarshal(data, &events)
	return events, err
}

// Example returns the first status, below 300, of which GitHub gives an example, and that example.
func (o Operation) Example() (status int, body []byte, err error) {
	for status := 200; status < 300; status++ {
		reply := o.described.Responses.Status(status)
		if reply == nil || reply.Value.Content["application/json"] == nil {
			continue
		}
		examples := reply.Value.Content["application/json"].Examples
		for _, name := range slices.Sorted(maps.Keys(examples)) {
			body, err := json.Marshal(follow(o.from, examples[name].Ref, examples[name].Value).Value)
			inner := new(openapi3.ExampleRef) // some have the reference in place of the value
			if json.Unmarshal(body, inner) == nil && inner.Ref != "" {
				body, err = json.Marshal(follow(o.from, inner.Ref, inner.Value).Value)
			}
			return status, body, err
		}
	}
	return 0, nil, fmt.Errorf("GitHub gives no example for %s", o.described.OperationID)
}
