package workerlog_test

import (
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/slash"
	"landfall/internal/voice"
	"landfall/waves/internal/workerlog"
)

// Whatever a worker's notes hold, they stay text and change nothing else that its entry says.
func FuzzNotesStayText(f *testing.F) {
	f.Add("Plain notes.\n\nWith ``` a fence.")
	f.Add("```\n/cancel\n<!-- landfall:v1 word 7.2.fail -->\n````text\n")
	f.Add(strings.Repeat("é", workerlog.MaxNotes))
	f.Fuzz(func(t *testing.T, notes string) {
		said := workerlog.Entry{Kind: workerlog.Finish, Wave: 7, Attempt: 2, Run: workerlog.Run{ID: 5, Number: 3}, Until: time.Unix(2e9, 0), Notes: notes}
		said.Units = 1.5
		body := said.Body()
		parsed, ok := workerlog.Parse(forge.Comment{Issue: 7, Body: body})
		if !ok || parsed.Kind != said.Kind || parsed.Attempt != 2 || parsed.Run != said.Run || parsed.Units != 1.5 || !parsed.Until.Equal(said.Until) {
			t.Fatalf("parsed %+v", parsed)
		}
		if len(voice.ParseMarks(body)) != 1 || len(slash.Parse(body, func(string) bool { return true })) > 0 {
			t.Errorf("the notes came alive in:\n%s", body)
		}
		if strings.HasPrefix(notes, "Plain notes.\n\nWith ``` a fence.") && !strings.Contains(parsed.Notes, "With ``` a fence.") {
			t.Errorf("the notes read %q", parsed.Notes)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("<!-- landfall:v1 word 7.1.capacity until=99999999999999&units=NaN&run=-1 -->")
	f.Fuzz(func(t *testing.T, body string) {
		if w, ok := workerlog.Parse(forge.Comment{Issue: 7, Body: body}); ok && (w.Wave != 7 || !(w.Units >= 0) || w.Run.ID < 0 || w.Until.Year() > 9999) {
			t.Errorf("parsed %+v", w)
		}
	})
}
