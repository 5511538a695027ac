package actions

import (
	"encoding/json"
	"os"
	"strings"
)

// DispatchInput returns an input of the workflow_dispatch that started the job, or "".
func (r Runner) DispatchInput(name string) string {
	var event struct{ Inputs map[string]json.RawMessage }
	if data, err := os.ReadFile(r.Getenv("GITHUB_EVENT_PATH")); err != nil || json.Unmarshal(data, &event) != nil {
		return ""
	}
	return strings.Trim(strings.TrimPrefix(string(event.Inputs[name]), "null"), `" `)
}
