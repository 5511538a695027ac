package workerlog

import (
	"fmt"
	"net/url"
	"strings"

	"landfall/internal/forge"
)

// Context names the commit status by which a proving attempt speaks, so that it adds no comment unless it blames a wave or the base.
const Context = "landfall/proving"

const statusLead = "wave %d, attempt %d:"

// Status is the entry as a status. A Claim, a Finish and a HandBack have one, and so has a Fail that only names some proofs.
func (e Entry) Status() (status forge.Status, fits bool) {
	status = forge.Status{Context: Context, State: forge.Success}
	if e.Kind == Claim {
		status.State = forge.Pending
	}
	fields := e.Run.fields()
	fields["proof"] = e.Proofs
	status.Description = strings.TrimSpace(fmt.Sprintf(statusLead+" %s %s", e.Wave, e.Attempt, e.Kind, fields.Encode()))
	brief := e.Notes == "" && len(e.Paths) == 0 && len(status.Description) <= forge.MaxDescription
	return status, e.Kind == Claim || e.Kind == Finish || e.Kind == HandBack || e.Kind == Fail && brief
}

// parseStatus reads a status. Only those who may push can post one.
func parseStatus(s forge.Status) (Entry, bool) {
	e := Entry{Comment: forge.Comment{Author: s.Creator, Created: s.Created, Updated: s.Created}}
	_, err := fmt.Sscanf(s.Description, statusLead+" %s", &e.Wave, &e.Attempt, &e.Kind)
	if err != nil || s.Context != Context {
		return Entry{}, false
	}
	_, query, _ := strings.Cut(s.Description, string(e.Kind)+" ")
	fields, _ := url.ParseQuery(query)
	e.Run, e.Proofs = parseRun(fields), fields["proof"]
	return e, true
}
