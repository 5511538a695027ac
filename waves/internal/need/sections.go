package need

import (
	"strings"
	"unicode"

	"landfall/internal/lazy"
)

// section is a heading, as the issue form writes it.
type section string

const (
	objective    section = "Objective"
	scope        section = "Scope"
	verification section = "Verification"
	acceptance   section = "Acceptance"
	evidence     section = "Evidence"
	entities     section = "Expected entities"
	effects      section = "Expected effects"
	nonGoals     section = "Non-goals"
	after        section = "After"
	base         section = "Base"
	difficulty   section = "Difficulty"
)

func allSections() []section {
	return []section{objective, scope, verification, acceptance, evidence, entities, effects, nonGoals, after, base, difficulty}
}

var aside = lazy.Compile(`\(.*\)`)

// sectionNamed goes by a heading's letters alone. It returns "" for another heading.
func sectionNamed(title string) section {
	letters := func(s string) string {
		return strings.TrimSuffix(strings.Map(func(r rune) rune {
			if !unicode.IsLetter(r) {
				return -1
			}
			return unicode.ToLower(r)
		}, s), "s")
	}
	key := letters(aside().ReplaceAllString(title, ""))
	switch key {
	case "acceptancecriteria":
		return acceptance
	case "basebranch":
		return base
	case "verificationplan", "verificationstep":
		return verification
	case "inscope":
		return scope
	case "outofscope", "notinscope", "excluded", "donottouch", "donttouch":
		return nonGoals
	}
	for _, name := range allSections() {
		if key == letters(string(name)) {
			return name
		}
	}
	return ""
}

// The ranks of headings below Markdown's own 1 to 6.
const (
	rankBold  = 7
	rankPlain = 8
	rankLoose = 9
)

type line struct {
	text string
	// fence opens or closes a code block, and fenced stands inside one.
	fence, fenced bool
	// heading is set for a line that could only be a heading, of a known section or not.
	heading bool
	rank    int
	name    section
	// rest is what follows the heading on its line.
	rest string
}

var (
	fenceLine = lazy.Compile("^\\s*(```+|~~~+)[^`]*$")
	hashes    = lazy.Compile(`^ {0,3}(#{1,6})(?:\s+|([A-Za-z]))(.*)$`)
	underline = lazy.Compile(`^ {0,3}(===+|---+)\s*$`)
	boldLabel = lazy.Compile(`^\s*(?:(?:[-*+]|\d{1,2}[.)])\s+)?(?:\*{1,3}|_{1,3}|<b>|<strong>)([^*_/.\s][^*_/]{0,39}?)` +
		`(?:\*{1,3}|_{1,3}|</b>|</strong>)(\s*:|\s+[-–—]\s|\s*$|\s)(.*)$`)
	bold      = lazy.Compile(`^\s*(?:\*\*|__|<)`)
	fileName  = lazy.Compile(`\.\pL`)
	htmlTitle = lazy.Compile(`(?i)^\s*<h([1-6])>(.*)</h[1-6]>\s*$`)
	// emphasis is what is left of "**Scope:** src/" after its colon.
	emphasis = lazy.Compile(`^[*_]+(?:\s+|$)`)
	label    = lazy.Compile(`^([A-Za-z][A-Za-z -]{2,24}):(?:\s+(.*))?$`)
	// loose is a required section's name alone, in a list, or in bold before its text.
	loose     = lazy.Compile(`^\s*(?:(?:[-*+]|\d[.)])\s+)?(?:\*\*)?(Objective|Scope|Verification)(?:(?::|\*\*)\s+(.*)|:?\s*)$`)
	comment   = lazy.Compile(`(?s)<!--.*?(?:-->|$)`)
	issueRefs = lazy.Compile(`^\d+\b[\d\s,]*$|#\d|/issues/\d`)
)

// readLines drops HTML comments, which nobody who approves the issue can see.
func readLines(body string) []line {
	var lines []line
	fence := ""
	for body != "" {
		text, rest, _ := strings.Cut(body, "\n")
		if at := strings.Index(text, "<!--"); at >= 0 && fence == "" && strings.Count(text[:at], "`")%2 == 0 {
			hidden := comment().FindString(body[at:])
			tail, more, _ := strings.Cut(body[at+len(hidden):], "\n")
			text, rest = text[:at]+comment().ReplaceAllString(tail, ""), more
		}
		body = rest
		l := line{text: text}
		switch m := fenceLine().FindStringSubmatch(text); {
		case m != nil && fence == "":
			fence, l.fence = m[1], true
		case m != nil && strings.HasPrefix(strings.TrimSpace(text), fence):
			fence, l.fence = "", true
		case fence != "":
			l.fenced = true
		case underline().MatchString(text) && len(lines) > 0 && !lines[len(lines)-1].heading && sectionNamed(lines[len(lines)-1].text) != "" &&
			bullet().FindString(lines[len(lines)-1].text) == "":
			above := &lines[len(lines)-1]
			above.heading, above.rank, above.name = true, 2, sectionNamed(above.text)
			continue
		default:
			l.classify()
		}
		lines = append(lines, l)
	}
	return lines
}

func (l *line) classify() {
	if m := htmlTitle().FindStringSubmatch(l.text); m != nil {
		l.heading, l.rank, l.name = true, int(m[1][0]-'0'), sectionNamed(m[2])
	} else if m := hashes().FindStringSubmatch(l.text); m != nil {
		title, rest, _ := strings.Cut(m[2]+m[3], ":")
		if whole := sectionNamed(m[2] + m[3]); whole != "" && sectionNamed(title) == "" { // as in ":dart: Objective"
			title, rest = string(whole), ""
		}
		if name := sectionNamed(title); name != "" || m[2] == "" {
			l.heading, l.rank, l.name, l.rest = true, len(m[1]), name, strings.TrimSpace(emphasis().ReplaceAllString(rest, ""))
			if strings.Trim(l.rest, "# ") == "" {
				l.rest = ""
			}
		}
	} else if m := boldLabel().FindStringSubmatch(l.text); m != nil {
		name, rest := sectionNamed(m[1]), strings.TrimSpace(m[3])
		// Other text is a label only if it is bold, outside a list, and no file's name.
		other := bold().MatchString(l.text) && !fileName().MatchString(m[1]) && strings.Trim(m[2], ": \t") == ""
		if (name != "" || other) && (rest == "" || strings.Contains(m[1], ":") || strings.TrimSpace(m[2]) != "") {
			l.rank, l.name, l.rest = rankBold, name, rest
			l.heading = name == "" && rest == ""
		}
	} else if m := label().FindStringSubmatch(strings.TrimRight(l.text, " \t")); m != nil {
		l.rank, l.name, l.rest = rankPlain, sectionNamed(m[1]), m[2]
	}
	if m := loose().FindStringSubmatch(l.text); m != nil && l.rank == 0 {
		l.rank, l.name, l.rest = rankLoose, section(m[1]), m[2]
	}
}

// sections parts a body by its headings. A mere label, such as "Scope:", counts only where the
// section has no stronger heading, since prose has such lines too.
func sections(body string) map[section][]line {
	lines := readLines(body)
	strongest := map[section]int{}
	for _, l := range lines {
		if best, seen := strongest[l.name]; l.name != "" && (!seen || l.rank < best) {
			strongest[l.name] = l.rank
		}
	}
	found := map[section][]line{}
	var current section
	rank := 0
	for i, l := range lines {
		weak := l.rank >= rankBold
		switch {
		case l.name != "" && (!weak || l.rank == strongest[l.name]) && (l.name != after || waitsOnIssues(lines[i:], weak)):
			current, rank = l.name, l.rank
			found[current] = append(found[current], line{text: l.rest})
		case l.rank == rankBold && current == objective && prose(found[objective]) == "":
			found[current] = append(found[current], l) // an objective in bold
		case l.heading && l.rank <= rank, l.rank == rankBold && rank >= rankBold && current != objective && !isProof(l.text):
			current = ""
		case current != "":
			found[current] = append(found[current], l)
		}
	}
	return found
}

// waitsOnIssues tells the section "After" from the label in a "Before: … After: …".
func waitsOnIssues(from []line, weak bool) bool {
	text := from[0].rest
	for _, l := range from[1:] {
		if text != "" || l.rank != 0 {
			break
		}
		text = strings.TrimSpace(l.text)
	}
	text = text[len(bullet().FindString(text)):]
	return !weak || issueRefs().MatchString(text) || nothing().MatchString(text)
}
