package actions

import (
	"encoding/json"
	"strings"

	"landfall/internal/textfile"
)

// DispatchInput returns an input of the workflow_dispatch that started the job, or "".
func (r Runner) DispatchInput(name string) string {
	var event struct{ Inputs map[string]json.RawMessage }
	data, err := textfile.ReadFile(r.Getenv("GITHUB_EVENT_PATH"), maxEventFile)
	if err != nil || json.Unmarshal(data, &event) != nil {
		return ""
	}
	return strings.Trim(strings.TrimPrefix(string(event.Inputs[name]), "null"), `" `)
}
