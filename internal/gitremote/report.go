package gitremote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"landfall/internal/forge"
	"landfall/internal/lazy"
)

// report is the remote's answer to a push.
type report struct {
	// status is "ok" or why the ref was rejected. It is "" if the remote did not get as far as the ref.
	status string
	// broken says why there is no status.
	broken error
	// remarks are what git and its hooks printed, on one line.
	remarks string
}

func readReport(reply []byte) report {
	var remarks bytes.Buffer
	bands := sideband.NewDemuxer(sideband.Sideband64k, bytes.NewReader(reply))
	bands.Progress = &remarks
	data, err := io.ReadAll(bands)
	decoded := packp.NewReportStatus()
	if err == nil {
		err = decoded.Decode(bytes.NewReader(data))
	}
	out := report{broken: err, remarks: oneLine(remarks.String())}
	switch {
	case err != nil:
	case decoded.UnpackStatus != "ok":
		out.broken = decoded.Error()
	case len(decoded.CommandStatuses) == 0:
		out.broken = errors.New("no report")
	default:
		out.status = oneLine(decoded.CommandStatuses[0].Status)
	}
	return out
}

// decoration is a terminal's colours, and the word with which git and Gitea start a line.
var decoration = lazy.Compile(`\x1b\[[0-9;]*[A-Za-z]|(?m)^(error|Gitea):`)

// oneLine keeps a hook's output fit for a log or a comment.
func oneLine(text string) string {
	const most = 600
	blank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	words := strings.FieldsFunc(decoration().ReplaceAllString(text, ""), blank)
	return forge.Fit(strings.Join(words, " "), most)
}

var (
	// passingStatus is a ref that a racer has locked, or a fault of the server's. GitHub's is "failure".
	passingStatus = lazy.Compile(`(?i)^failure$|^failed|cannot lock|due to timeout|internal (server )?error`)
	// passingRemark is a hook of Gitea's that could not ask Gitea, and so declines.
	passingRemark = lazy.Compile(`Internal Server (Error|Connection Error|Response)`)
)

// failure is why a push failed that left its ref where it was.
func (r report) failure() error {
	said := r.status
	if r.broken != nil {
		said = oneLine(r.broken.Error())
	}
	if r.remarks != "" {
		said += ": " + r.remarks
	}
	kind := ErrRefused
	switch {
	case strings.Contains(said, "exists; cannot create"): // another ref has a part of the name
	case r.broken != nil, passingStatus().MatchString(r.status), passingRemark().MatchString(r.remarks):
		kind = forge.ErrUnavailable
	}
	return fmt.Errorf("%w: %s", kind, said)
}
