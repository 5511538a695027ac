package references

import "strings"

// quoting tells whether rising offsets stand between quotation marks on their line.
type quoting struct {
	text string
	// The line that was read last ends at lineEnd. It is counted up to done, where open says if a quote is.
	lineEnd, done int
	open          bool
	// lastMark is the line's last quotation mark. Up to whole, all of the line is quoted.
	lastMark, whole int
}

func (q *quoting) covers(offset int) bool {
	if offset >= q.lineEnd {
		start := strings.LastIndexByte(q.text[:offset], '\n') + 1
		line, _, _ := strings.Cut(q.text[start:], "\n")
		*q = quoting{text: q.text, lineEnd: start + len(line), done: start, lastMark: start + strings.LastIndexByte(line, '"')}
		q.whole = start + quotedSubject(line)
	}
	q.open = q.open != (strings.Count(q.text[q.done:offset], `"`)%2 == 1)
	q.done = offset
	return offset < q.whole || q.open && offset < q.lastMark
}

// quotedSubject returns where a line stops repeating another commit's subject or a branch's name.
func quotedSubject(line string) int {
	words := strings.TrimLeft(line, " \t*-")
	word := firstWord(words)
	rest := strings.TrimPrefix(words[len(word):], " branch")
	if word != "revert" && word != "reapply" && (word != "merge" || len(rest) == len(words)-len(word)) {
		return 0
	}
	if strings.HasPrefix(rest, ":") { // a conventional revert repeats the subject with no quotes
		return len(line)
	}
	rest = strings.TrimLeft(rest, " ")
	if mark := at(rest, 0); mark != '"' && mark != '\'' {
		return 0
	}
	if end := strings.LastIndexByte(rest, rest[0]); end > 0 {
		return len(line) - len(rest) + end
	}
	return len(line)
}
