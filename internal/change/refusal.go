package change

import "fmt"

// Refusal is a decision not to do what a person asked. Unlike a fault, it is final and is meant for
// that person: it says why, and what to do next.
type Refusal struct {
	// Text is Markdown, with any user's text in it already quoted.
	Text string
	// Code names the kind of refusal for programs. It may be empty.
	Code string
}

// Refuse returns a *Refusal.
func Refuse(format string, args ...any) error { return &Refusal{Text: fmt.Sprintf(format, args...)} }

// RefuseAs returns a *Refusal with a code.
func RefuseAs(code, format string, args ...any) error {
	return &Refusal{Code: code, Text: fmt.Sprintf(format, args...)}
}

func (r *Refusal) Error() string { return r.Text }
