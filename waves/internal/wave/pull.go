package wave

import (
	"slices"
	"strconv"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
)

const describedKind = "described"

// Description is what the mark in a pull request's body records.
type Description struct {
	// Attempt is the last build that the pull request tells of.
	Attempt int
	// Text is the body without the mark. Ours says that nobody has edited it.
	Text string
	Ours bool
}

// Body is a pull request's body with its mark.
func (d Description) Body() string {
	mark := voice.Mark{Kind: describedKind, Key: strconv.Itoa(d.Attempt)}
	if d.Ours {
		mark.Note = forge.Digest(d.Text)
	}
	return voice.Sign(d.Text, mark)
}

// Described reads a pull request's body.
func Described(p forge.Pull) Description {
	marks := voice.ParseMarks(p.Body)
	i := slices.IndexFunc(marks, func(m voice.Mark) bool { return m.Kind == describedKind })
	if i < 0 {
		return Description{Text: p.Body}
	}
	d := Description{Text: strings.TrimSpace(strings.ReplaceAll(p.Body, marks[i].String(), ""))}
	d.Attempt, _ = strconv.Atoi(marks[i].Key) // what cannot be read tells of none
	d.Ours = marks[i].Note == forge.Digest(d.Text)
	return d
}

// Untold lists the requests for changes that a wave's last build has answered, and its pull request has yet to say so.
func Untold(c *contract.Contract, d Description) []contract.Remark {
	build := c.Wave().LastBuild()
	return slices.DeleteFunc(slices.Clone(c.Wave().Exchange), func(r contract.Remark) bool {
		return !r.SendsBack() || build == nil || r.After < d.Attempt || r.After >= build.Number
	})
}
