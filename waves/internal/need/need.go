// Package need reads what an issue asks for, as people type it. It is pure, and judges nothing.
package need

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"landfall/internal/lazy"
	"landfall/internal/textfile"
)

// MaxSize is the longest issue, in bytes, that is read.
const MaxSize = 256 << 10

// Need is an issue's sections. Lists hold one item a line, with no bullet.
type Need struct {
	Objective    string
	Scope        []string
	Verification []string
	Acceptance   []string
	Evidence     []string
	Entities     []string
	Effects      []string
	NonGoals     []string
	After        []string
	Base         string
	Difficulty   string
}

// Parse reads an issue's body. A section that is given twice has the items of both.
func Parse(body string) Need {
	found := sections(clean(body))
	first := func(name section) string {
		if all := items(found[name], false); len(all) > 0 {
			return strings.Trim(all[0], "`*_\"' ")
		}
		return ""
	}
	n := Need{
		Objective: prose(found[objective]), Scope: items(found[scope], false), Acceptance: items(found[acceptance], true),
		Evidence: items(found[evidence], true), Entities: items(found[entities], true), Effects: items(found[effects], true),
		NonGoals: items(found[nonGoals], true), After: items(found[after], false), Base: first(base),
		Difficulty: strings.ToLower(first(difficulty)),
	}
	for _, item := range items(found[verification], true) {
		n.Verification = append(n.Verification, obligations(item)...)
	}
	return n
}

// Digest identifies an issue's text. Line ends and space around the text do not count.
func Digest(title, body string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(title) + "\x00" + strings.TrimSpace(string(textfile.Clean([]byte(body))))))
	return "sha256:" + hex.EncodeToString(sum[:])
}

func clean(body string) string {
	return strings.NewReplacer("\u00a0", " ", "\u200b", "", "\ufeff", "").Replace(string(textfile.Clean([]byte(body))))
}

var (
	bullet  = lazy.Compile(`^(?:•\s*|(?:[-*+–]|\d{1,4}[.)]|\(\d{1,4}\))(?:\s+|$))?(?:\[[ xX]?\](?:\s+|$))?`)
	nothing = lazy.Compile(`(?i)^[_*]*(no response|none|n/a|tbd|-|)\.?[_*]*$`)
	ruler   = lazy.Compile(`^([-*_] *){3,}$`)
)

// items reads a section as a list. With wrapped, an indented line goes on with the item above it.
// A line such as "These files:" introduces a list and is no item of it.
func items(lines []line, wrapped bool) []string {
	var all []string
	open := false
	for _, l := range lines {
		text := strings.TrimSpace(l.text)
		marker := bullet().FindString(text)
		switch item := text[len(marker):]; {
		case l.fence, l.heading, l.fenced && strings.HasPrefix(text, "# "), nothing().MatchString(item), ruler().MatchString(text),
			strings.HasSuffix(strings.TrimRight(item, "*_"), ":") && !isProof(item) && (marker == "" || !wrapped):
			open = false
		case wrapped && open && marker == "" && strings.TrimLeft(l.text, " \t") != l.text && !isProof(item):
			all[len(all)-1] += " " + item
		default:
			all, open = append(all, item), marker != "" && !isProof(item)
		}
	}
	return all
}

// prose reads a section as text. Of one that is a single block, it takes what is in the block.
func prose(lines []line) string {
	var b strings.Builder
	fences := slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return l.fenced || strings.TrimSpace(l.text) == "" })
	quoted := len(fences) == 2 && fences[0].fence && fences[1].fence
	for _, l := range lines {
		if !quoted || l.fenced {
			b.WriteString(strings.TrimRight(l.text, " \t") + "\n")
		}
	}
	text := strings.TrimSpace(b.String())
	text = strings.TrimSpace(strings.TrimSuffix(text, "\n---"))
	if nothing().MatchString(text) {
		return ""
	}
	return text
}

var (
	tightProof = lazy.Compile(`(?i)^proof:([^\s,;]*)(?:\s.*)?$`)
	// A space after the colon is taken only before a single word, so that "Proof: it boots" stays prose.
	spacedProof = lazy.Compile(`(?i)^proof:\s+([^\s,;]+)(?:\s+[-–—(#].*)?$`)
	// proofList is "proofs: unit, lint", and proofThen "proof:unit, it idles out".
	proofList = lazy.Compile(`(?i)^proofs? ?:\s*([\w./-]+(?:\s*,\s*[\w./-]+)*)$`)
	listComma = lazy.Compile(`\s*,\s*`)
	proofThen = lazy.Compile("(?i)^(`?proof:[^\\s,;]+)(?:\\s*[,;]\\s*(?:and\\s+)?|\\s+and\\s+)([^\\s,;].*)$")
	nextProof = lazy.Compile("(?i)(?:\\s*[,;]\\s*|\\s+)(?:and\\s+)?(`?proof:)")
)

func proofName(item string) (string, bool) {
	item = strings.TrimRight(strings.NewReplacer("`", "", "*", "").Replace(item), ",; ")
	m := spacedProof().FindStringSubmatch(item)
	if m == nil {
		m = tightProof().FindStringSubmatch(item)
		if m == nil || m[1] == "" && strings.Contains(item, " ") {
			return "", false
		}
	}
	return strings.TrimRight(m[1], ".:"), true
}

func isProof(item string) bool {
	_, ok := proofName(item)
	return ok
}

// longestList is the longest line that is read as a list of proofs.
const longestList = 2000

// obligations gives each proof of an item its plain form, "proof:NAME". Prose stays one obligation.
func obligations(item string) []string {
	if len(item) > longestList {
		return mixed(item)
	} else if m := proofList().FindStringSubmatch(item); m != nil {
		item = "proof:" + listComma().ReplaceAllString(m[1], " proof:")
	} else if m := proofThen().FindStringSubmatch(item); m != nil {
		return append(obligations(m[1]), obligations(m[2])...)
	}
	var all []string
	for part := range strings.SplitSeq(nextProof().ReplaceAllString(item, "\n$1"), "\n") {
		name, ok := proofName(part)
		if !ok {
			return mixed(item)
		}
		all = append(all, "proof:"+name)
	}
	return all
}

var namedProof = lazy.Compile("(?i)(?:^|[\\s`(])proof:([A-Za-z0-9][\\w./-]*)")

// mixed keeps a sentence, and beside it each proof that it names, so that none goes unrun.
func mixed(item string) []string {
	all := []string{item}
	if strings.HasPrefix(item, "proof:") { // it must not pass for a proof itself
		all[0] = "P" + item[1:]
	}
	for _, m := range namedProof().FindAllStringSubmatch(item, -1) {
		all = append(all, "proof:"+strings.TrimRight(m[1], "."))
	}
	return all
}
