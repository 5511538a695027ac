package scope

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// Pattern is a compiled pattern, for those who compare one many times.
type Pattern struct {
	text string
	// forms holds one form for each choice among the pattern's braces.
	forms []form
	// stem is the literal segments that every form starts with.
	stem form
}

// form is a pattern without braces, by segment.
type form []segment

type segment struct {
	text string
	glob bool
}

// deep reports whether the segment stands for any number of segments.
func (s segment) deep() bool { return s.glob && s.text == "**" }

// matches also takes a glob as the name that it spells, since app/[id]/ is a real folder.
func (s segment) matches(name string) bool {
	return s.text == name || s.glob && doublestar.MatchUnvalidated(s.text, name)
}

// Compile reads a pattern. What is not a valid glob is taken literally.
func Compile(text string) *Pattern {
	p := &Pattern{text: text}
	choices, few := expand(norm.NFC.String(strings.ReplaceAll(text, `\`, "/")))
	if !few {
		choices = []string{text}
	}
	for i, choice := range choices {
		f := compileForm(choice)
		p.forms = append(p.forms, f)
		if i == 0 {
			p.stem = f
		}
		n := 0
		for n < min(len(f), len(p.stem)) && !f[n].glob && f[n] == p.stem[n] {
			n++
		}
		p.stem = p.stem[:n]
	}
	return p
}

func (p *Pattern) String() string { return p.text }

// Stem is the literal path at or below which every match lies. It is "" if that is the root.
func (p *Pattern) Stem() string {
	names := make([]string, len(p.stem))
	for i, s := range p.stem {
		names[i] = s.text
	}
	return strings.Join(names, "/")
}

func compileForm(text string) form {
	f, wild := make(form, 0, strings.Count(text, "/")+2), false
	for name := range strings.SplitSeq(text, "/") {
		if name == "" || name == "." || name == "**" && len(f) > 0 && f[len(f)-1].deep() {
			continue
		}
		glob := strings.ContainsAny(name, "*?[") && doublestar.ValidatePattern(name)
		wild = wild || glob && strings.ContainsAny(name, "*?")
		f = append(f, segment{name, glob})
	}
	deep := segment{"**", true}
	switch folder := strings.HasSuffix(text, "/"); {
	case len(f) == 0:
		return form{deep}
	case f[len(f)-1].deep():
		return f
	case folder && wild:
		return append(f, segment{"*", true}, deep)
	case folder, !wild && !namesFile(f[len(f)-1].text):
		return append(f, deep)
	}
	return f
}

// namesFile reports whether a name ends as only files do. Were every name taken for a possible
// folder, README.md would overlap **/*.go. Resolve marks the rare folder that is so named.
func namesFile(name string) bool {
	switch ext := path.Ext(name); ext {
	case ".c", ".cc", ".cfg", ".cpp", ".cs", ".css", ".csv", ".go", ".h", ".hpp", ".html", ".ini", ".java", ".json",
		".jsx", ".kt", ".lock", ".md", ".mod", ".php", ".png", ".proto", ".py", ".rb", ".rs", ".rst", ".sh", ".sql",
		".sum", ".svg", ".tf", ".toml", ".ts", ".tsx", ".txt", ".xml", ".yaml", ".yml":
		return ext != name
	}
	return false
}

// expand lists the choices among a pattern's braces. few is false if there are more than maxForms.
// Braces without a comma are part of a name, as in {{project}}/.
func expand(text string) (choices []string, few bool) {
	for pending := []string{text}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		cuts := firstChoice(next)
		if cuts == nil {
			choices = append(choices, next)
		}
		for i := 1; i < len(cuts); i++ {
			pending = append(pending, next[:cuts[0]]+next[cuts[i-1]+1:cuts[i]]+next[cuts[len(cuts)-1]+1:])
		}
		if len(choices)+len(pending) > maxForms {
			return nil, false
		}
	}
	return choices, true
}

// Choices counts the patterns that one stands for by its braces. Comparing two costs the product of theirs.
func Choices(pattern string) int {
	choices, _ := expand(pattern)
	return max(len(choices), 1)
}

// firstChoice returns where the first outermost {a,b} has its braces and commas, or nil.
func firstChoice(text string) []int {
	var cuts []int
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '{':
			depth++
			if depth == 1 {
				cuts = append(cuts[:0], i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 0:
			depth--
			if depth == 0 && len(cuts) > 1 {
				return append(cuts, i)
			}
		}
	}
	return nil
}

// IsGlob reports whether a pattern has wildcards or choices. Square brackets alone make none.
func IsGlob(pattern string) bool {
	return strings.ContainsAny(pattern, "*?") || firstChoice(pattern) != nil
}

// Match reports whether a pattern covers a file.
func Match(pattern, file string) bool { return Compile(pattern).match(fileForm(file)) }

func (p *Pattern) match(file form) bool {
	return slices.ContainsFunc(p.forms, func(f form) bool { return f.covers(file) })
}

func fileForm(file string) form {
	f := make(form, 0, strings.Count(file, "/")+1)
	for name := range strings.SplitSeq(norm.NFC.String(file), "/") {
		f = append(f, segment{text: name})
	}
	return f
}

// Covers reports whether p surely matches every file that inner does.
func (p *Pattern) Covers(inner *Pattern) bool {
	return !slices.ContainsFunc(inner.forms, func(f form) bool { return !p.match(f) })
}

// covers backtracks to the last ** only, which is enough and keeps it quadratic at worst.
func (f form) covers(inner form) bool {
	i, j, deep, resume := 0, 0, -1, 0
	for j < len(inner) {
		switch {
		case i < len(f) && f[i].deep():
			deep, resume = i, j
			i++
		case i < len(f) && f[i].covers(inner[j]):
			i, j = i+1, j+1
		case deep >= 0:
			resume++
			i, j = deep+1, resume
		default:
			return false
		}
	}
	return i == len(f) || i == len(f)-1 && f[i].deep()
}

func (s segment) covers(inner segment) bool {
	if !inner.glob {
		return s.matches(inner.text)
	}
	return !inner.deep() && (s == inner || s.text == "*")
}
