package failures

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
)

const (
	markKind = "failure"
	// opening starts the bot's part of a body, and the mark ends it. What people write around it is kept.
	opening = "<!-- landfall:failure -->"
	// maxMessage is the most bytes of a message that are shown.
	maxMessage = 6000
)

// issueBody is an issue's body, taken apart.
type issueBody struct {
	before, after string
	// key is the cause's, or empty if the body has no record.
	key    string
	record record
}

func parseBody(body string) issueBody {
	for _, mark := range slices.Backward(voice.ParseMarks(body)) {
		end := strings.LastIndex(body, mark.String())
		if mark.Kind != markKind || end < 0 {
			continue
		}
		p := issueBody{key: mark.Key, after: body[end+len(mark.String()):]}
		p.before, _, _ = strings.Cut(body[:end], opening)
		data, err := base64.RawURLEncoding.DecodeString(mark.Note)
		if err != nil || json.Unmarshal(data, &p.record) != nil {
			p.record = record{} // the count starts again
		}
		return p
	}
	return issueBody{before: body}
}

func (p issueBody) render(cause Cause, links forge.Links) string {
	r := p.record
	var b strings.Builder
	if before := strings.TrimSpace(p.before); before != "" {
		b.WriteString(before + "\n\n")
	}
	b.WriteString(opening + "\n")
	if name := markdown.Code(cause.Marker()); r.Red {
		fmt.Fprintf(&b, "**Failing:** %s has been seen %s.\n\n", name, times(r.Count))
	} else {
		fmt.Fprintf(&b, "**Recovered** at %s: %s was seen %s.\n\n", stamp(r.Recovered), name, times(r.Count))
	}
	fmt.Fprintf(&b, "- Count: %d\n- First seen: %s\n- Last seen: %s\n", r.Count, stamp(r.First), stamp(r.Last))
	if r.Commit != "" {
		fmt.Fprintf(&b, "- Commit: [%s](<%s>)\n", markdown.Code(forge.Short(r.Commit)), links.Commit(r.Commit))
	}
	if r.URL != "" && !strings.ContainsAny(r.URL, "<> \r\n") {
		fmt.Fprintf(&b, "- Run: [see its log](<%s>)\n", r.URL)
	}
	if r.Message != "" {
		b.WriteString("\nThe latest failure:\n\n" + markdown.Block(r.Message) + "\n")
	}
	b.WriteString("\nRepeats are counted here. Recovery closes this issue and a relapse reopens it, unless it is labelled `wontfix`.")
	data, _ := json.Marshal(r) // it has no field that can fail
	return voice.Sign(b.String(), voice.Mark{Kind: markKind, Key: cause.key(), Note: base64.RawURLEncoding.EncodeToString(data)}) + p.after
}

func times(n int) string {
	if n == 1 {
		return "1 time"
	}
	return fmt.Sprintf("%d times", n)
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// shorten keeps a long message's beginning and, as a log's last lines say most, more of its end.
func shorten(message string) string {
	message = strings.TrimSpace(message)
	if len(message) > maxMessage {
		head, tail := maxMessage/4, len(message)-maxMessage*3/4
		message = fmt.Sprintf("%s\n[… %d bytes are left out …]\n%s", message[:head], tail-head, message[tail:])
	}
	return strings.ToValidUTF8(message, "")
}
