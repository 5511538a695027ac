package render

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"

	"landfall/internal/lazy"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
)

// PlanKind marks a plan that was shown whole. The mark's key is the digest of the text.
const PlanKind = "plan"

// Mark is that of a notice on a wave's issue.
func Mark(topic string) voice.Mark { return voice.Mark{Kind: "wave", Key: topic} }

// Note is what the mark of a status comment records.
type Note struct {
	// Ledger is the ledger's head when the comment was written, which shows if that is later rewound.
	Ledger string
	// Checked is a Fingerprint of the work that had been done by then, which need not be done again.
	Checked string
}

// StatusMark is the mark of a wave's status comment.
func StatusMark(note Note) voice.Mark {
	fields := url.Values{}
	if note.Ledger != "" {
		fields.Set("ledger", note.Ledger)
	}
	if note.Checked != "" {
		fields.Set("checked", note.Checked)
	}
	mark := Mark("status")
	mark.Note = fields.Encode()
	return mark
}

var commitID = lazy.Compile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

// NoteOf reads a status comment's note, whoever wrote it. What cannot be read counts as unsaid.
func NoteOf(body string) Note {
	for _, mark := range voice.ParseMarks(body) {
		if mark.Is(StatusMark(Note{})) {
			fields, _ := url.ParseQuery(mark.Note)
			return Note{Ledger: commitID().FindString(fields.Get("ledger")), Checked: fields.Get("checked")}
		}
	}
	return Note{}
}

// Fingerprint is a short digest of a text.
func Fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// Concluded is Note.Checked for a finished wave whose issue shows its end, while its branch is at tip.
func Concluded(generation int, phase contract.Phase, tip string) string {
	return Fingerprint(fmt.Sprint(generation, " ", phase, " ", tip))
}
