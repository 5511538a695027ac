package references

import (
	"bytes"
	"strings"

	"landfall/internal/lazy"
)

// blank stands in for text that is not the author's own words. It parts a keyword from a number.
const blank = '\x00'

var plainForms = strings.NewReplacer(
	"\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u3000", " ", "\u200b", "", "\ufeff", "",
	"＃", "#", "：", ":", "，", ",", "、", ",", "。", ".", "；", ";", "（", "(", "）", ")",
	"’", "'", "‘", "'", "“", `"`, "”", `"`,
)

// prose returns a message with plain punctuation, and with code, quoted text and logs blanked out.
func prose(message string) string {
	plain := true
	for i := 0; i < len(message) && plain; i++ {
		c := message[i]
		plain = c < 0x80 && c != '\r' && c != '`' && c != '>' && c != '~' && c != '<' &&
			(c != '#' || i > 0 && !startsLine(message, i))
	}
	if plain {
		return message
	}
	text := []byte(plainForms.Replace(message))
	blankLines(text)
	for paragraph := range bytes.SplitSeq(text, []byte("\n\n")) {
		blankSpans(paragraph)
	}
	blankHTML(text)
	return string(text)
}

// startsLine reports whether only a short indent stands before an offset on its line.
func startsLine(text string, at int) bool {
	before := strings.TrimRight(text[max(0, at-32):at], " \t")
	return before == "" || before[len(before)-1] == '\n'
}

func fill(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = blank
		}
	}
}

// frame is a line of a backtrace or a build log, as gdb, sanitisers, PHP, Dart and BuildKit number them.
var frame = lazy.Compile(`^#\d+:?\s+(0x[0-9a-fA-F]+|[0-9a-f]{8,}\s|pc \w|\{main\}|<signal|\[[^\]]*(\d/\d|internal|[0-9a-f]{8})|` +
	`(DONE|CACHED|ERROR:?|\d+\.\d+)(\s|$)|\S+\(\d+\): |\S+ ?\(.*\) (at|from) \S|\S+ \(?\S+\.\w+:\d+)`)

// blankLines blanks fenced blocks, quoted lines and backtraces, at any indent, as a squashed log has them.
func blankLines(text []byte) {
	var fence []byte
	inTrace := false
	for line := range bytes.Lines(text) {
		words := bytes.TrimSpace(line)
		numbered := len(words) > 1 && words[0] == '#' && isDigit(words[1])
		inTrace = len(words) > 0 && (inTrace || bytes.HasPrefix(words, []byte("#0 ")))
		switch {
		case fence != nil:
			if bytes.HasPrefix(words, fence) && len(bytes.Trim(words, string(fence[:1]))) == 0 {
				fence = nil
			}
		case bytes.HasPrefix(words, []byte(">")), numbered && (inTrace || frame().Match(words)):
		default:
			fence = opensFence(words)
			if fence == nil {
				continue
			}
		}
		fill(line)
	}
}

// opensFence returns the fence that a line opens. A long row of tildes underlines a heading or an error.
func opensFence(line []byte) []byte {
	line = bytes.TrimLeft(line, "-* ")
	if len(line) < 3 || line[0] != '`' && line[0] != '~' {
		return nil
	}
	info := bytes.TrimLeft(line, string(line[:1]))
	n := len(line) - len(info)
	if n < 3 || bytes.ContainsAny(info, "`~^") || line[0] == '~' && n > 4 {
		return nil
	}
	return bytes.Clone(line[:n])
}

// blankSpans blanks the code spans of one paragraph.
func blankSpans(text []byte) {
	type run struct{ start, end, closer int }
	var runs []run
	for at := 0; ; {
		i := bytes.IndexByte(text[at:], '`')
		if i < 0 {
			break
		}
		start := at + i
		at = len(text) - len(bytes.TrimLeft(text[start:], "`"))
		runs = append(runs, run{start: start, end: at})
	}
	next := map[int]int{}
	for i := len(runs) - 1; i >= 0; i-- {
		length := runs[i].end - runs[i].start
		runs[i].closer, next[length] = next[length], i
	}
	for i := 0; i < len(runs); i++ {
		if open := runs[i]; open.closer > 0 && !oldQuote(text, open.start, runs[open.closer].start) {
			i = open.closer
			fill(text[open.start:runs[i].end])
		}
	}
}

var quotedWord = lazy.Compile("^`[^`'\\s]+'[\\s.,;:)]")

// oldQuote reports whether a backtick quotes in the manner of `this', and so opens no span.
func oldQuote(text []byte, open, closer int) bool {
	return quotedWord().Match(text[open:min(closer, open+80)])
}

var quotingTag = lazy.Compile(`(?i)<!--|-->|</?(blockquote|details|pre|code)(\s[^<>]*)?>`)

// blankHTML blanks comments, and the elements in which bots quote another project's release notes.
// One that is never closed is a tag spoken of, unless it starts a line: then the message was cut short.
func blankHTML(text []byte) {
	if bytes.IndexByte(text, '<') < 0 {
		return
	}
	var open []int
	var outermost [][2]int
	for _, tag := range quotingTag().FindAllIndex(text, -1) {
		switch closing := text[tag[0]] == '-' || text[tag[0]+1] == '/'; {
		case !closing:
			open = append(open, tag[0])
		case len(open) > 0:
			start := open[len(open)-1]
			open = open[:len(open)-1]
			for len(outermost) > 0 && outermost[len(outermost)-1][0] > start {
				outermost = outermost[:len(outermost)-1]
			}
			outermost = append(outermost, [2]int{start, tag[1]})
		}
	}
	for _, element := range outermost {
		fill(text[element[0]:element[1]])
	}
	for _, start := range open {
		if start == 0 || text[start-1] == '\n' {
			fill(text[start:])
			return
		}
	}
}

// OwnWords returns a message with its code, quoted text and logs blanked out, as Parse reads it.
// The lines stay where they are.
func OwnWords(message string) string { return prose(message) }
