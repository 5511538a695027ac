package domains

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"landfall/internal/lazy"
	"landfall/waves/internal/scope"
)

// MaxQuery is how much of a query is read.
const MaxQuery = 4096

// Match is a domain that answers a query.
type Match struct {
	Domain
	// By is what matched: name, alias, path, key file, endpoint, symptom or summary.
	By string `json:"matched_by"`
	// On is the registry's text that matched.
	On    string `json:"matched"`
	score int
}

// How much each kind of match weighs. Within a kind, up to 99 more go to the closer one.
const (
	byName     = 1000
	byAlias    = 900
	byKeyFile  = 800
	byPath     = 700
	byExact    = 600 // a whole endpoint or symptom
	byFolder   = 500 // a folder or glob that holds some of the domain
	byPhrase   = 400
	byPartName = 300
	byWords    = 200
	bySummary  = 100
)

var lineNumber = lazy.Compile(`(:\d+){1,2}:?$`)

// Find lists the domains that a path, name, alias or symptom points to, best first. It is never nil.
func (r *Registry) Find(typed string) []Match {
	typed = strings.TrimSpace(typed[:min(len(typed), MaxQuery)])
	q := query{text: strings.ToLower(typed), words: words(typed)}
	if clean, err := scope.Clean(lineNumber().ReplaceAllString(typed, "")); err == nil {
		q.path = scope.Compile(clean)
	}
	matches := []Match{}
	for _, d := range r.all() {
		m := Match{Domain: d}
		q.names(&m)
		q.paths(&m)
		q.prose(&m)
		if m.score > 0 && typed != "" {
			matches = append(matches, m)
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.score, a.score) })
	return matches
}

type query struct {
	text  string
	words []string
	// path is nil if the query cannot be one.
	path *scope.Pattern
}

func (m *Match) offer(score int, by, on string) {
	if score > m.score {
		m.score, m.By, m.On = score, by, on
	}
}

func (q query) names(m *Match) {
	typed := strings.TrimSpace(strings.TrimPrefix(q.text, "domain:"))
	for i, name := range append([]string{m.Name}, m.Aliases...) {
		by, exact, parts := "name", byName, words(name)
		if i > 0 {
			by, exact = "alias", byAlias
		}
		switch lower := strings.ToLower(name); {
		case lower == typed:
			m.offer(exact, by, name)
		case len(parts) > 0 && slices.Equal(parts, q.words):
			m.offer(byExact, by, name)
		case len(typed) >= 3 && strings.Contains(lower, typed):
			m.offer(byPartName+99*len(typed)/len(lower), by, name)
		case len(typed) >= 4 && len(typed) <= len(lower)+2 && levenshtein.ComputeDistance(typed, lower) <= min(2, (len(lower)+1)/3):
			m.offer(byPartName, by, name)
		case len(parts) > 0 && shared(parts, q.words) == len(parts) && !q.pathLike():
			m.offer(byWords+99*len(parts)/max(len(parts), len(q.words)), by, name)
		}
	}
}

func (q query) paths(m *Match) {
	if q.path == nil {
		return
	}
	for _, key := range m.KeyFiles {
		if key.Path == q.path.String() {
			m.offer(byKeyFile, "key file", key.Path)
		} else if strings.HasSuffix(key.Path, "/"+q.path.String()) {
			m.offer(byFolder+1, "key file", key.Path)
		}
	}
	for _, text := range m.Paths {
		switch p := scope.Compile(text); {
		case p.Covers(q.path):
			// The deepest package owns a file.
			m.offer(byPath+min(99, strings.Count(path.Clean(text), "/")-strings.Count(text, "**")+1), "path", text)
		case p.Overlaps(q.path) && (scope.IsGlob(q.path.String()) || !strings.HasPrefix(text, "*")):
			m.offer(byFolder, "path", text)
		}
	}
}

func (q query) prose(m *Match) {
	for _, endpoint := range m.Endpoints {
		if slices.Contains(strings.Fields(q.text), strings.ToLower(endpoint)) {
			m.offer(byExact, "endpoint", endpoint)
		}
	}
	for _, symptom := range m.Symptoms {
		own := words(symptom)
		switch common := shared(own, q.words); {
		case strings.ToLower(symptom) == q.text:
			m.offer(byExact+1, "symptom", symptom)
		case common > 0 && (common == len(own) || common == len(q.words)):
			m.offer(byPhrase+99*common/max(len(own), len(q.words)), "symptom", symptom)
		case len(q.text) >= 4 && strings.Contains(strings.ToLower(symptom), q.text):
			m.offer(byPartName, "symptom", symptom)
		case common > 0 && !q.pathLike():
			m.offer(byWords+99*common/len(q.words), "symptom", symptom)
		}
	}
	if common := shared(words(m.Summary), q.words); common > 0 && !q.pathLike() {
		m.offer(bySummary+99*common/len(q.words), "summary", m.Summary)
	}
}

// pathLike queries do not match on single words: src/core/a.go is not about "the core".
func (q query) pathLike() bool {
	return strings.ContainsAny(q.text, `/\`) && !strings.Contains(q.text, " ")
}

// words returns the words that carry meaning, without their endings, sorted and unique.
func words(text string) []string {
	var list []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
		switch word {
		case "a", "an", "and", "are", "at", "be", "by", "for", "from", "how", "i", "in", "is", "it", "my", "no", "not", "of", "on",
			"or", "s", "t", "that", "the", "this", "to", "was", "when", "why", "with":
			continue
		}
		for _, ending := range []string{"ing", "ed", "s", "e"} {
			if stem := strings.TrimSuffix(word, ending); len(stem) >= 3 {
				word = stem
			}
		}
		list = append(list, word)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func shared(a, sorted []string) int {
	n := 0
	for _, word := range a {
		if _, found := slices.BinarySearch(sorted, word); found {
			n++
		}
	}
	return n
}
