package contract

import "time"

// RemarkKind says what a Remark is.
type RemarkKind string

// The kinds of remark. Only Asked is an agent's; the others are writers'.
const (
	Asked    RemarkKind = "question"
	Answered RemarkKind = "answer"
	Granted  RemarkKind = "grant"
	Revised  RemarkKind = "revise"
	Reviewed RemarkKind = "review"
	Noted    RemarkKind = "note"
)

// Remark is one part of the exchange between a wave's agents and its writers. Every later brief has it. All of it is plain text.
type Remark struct {
	Kind RemarkKind `json:"kind"`
	By   string     `json:"by,omitempty"`
	At   time.Time  `json:"at"`
	// After is the number of the last attempt before it.
	After int    `json:"after_attempt"`
	Text  string `json:"text,omitempty"`
	// Head is the tip of the wave's branch that changes were asked of.
	Head string `json:"head,omitempty"`
	// Paths were asked for, or granted.
	Paths []string      `json:"paths,omitempty"`
	Lines []LineComment `json:"lines,omitempty"`
}

// LineComment is a reviewer's comment on one line.
type LineComment struct {
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
	Code string `json:"code,omitempty"`
	Text string `json:"text"`
}

// SendsBack reports whether the remark asks for a change to finished work.
func (r Remark) SendsBack() bool { return r.Kind == Revised || r.Kind == Reviewed }

// Granted lists the paths that writers have added to the scope by /grant.
func (w *Wave) Granted() []string {
	var paths []string
	for _, r := range w.Exchange {
		if r.Kind == Granted {
			paths = append(paths, r.Paths...)
		}
	}
	return paths
}
