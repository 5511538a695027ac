// Package guard holds a diff against contracts, and words the verdict. It is pure.
package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/scope"
)

// Context names the guard's commit status.
const Context = "landfall/scope"

// Workflows lists the folders that runners take workflows from.
func Workflows() []string {
	return []string{".gitea/workflows/", ".forgejo/workflows/", ".github/workflows/"}
}

// agentSettings lists what coding agents load from a checkout without asking: hooks, tools and servers.
func agentSettings() []string {
	return []string{".claude/", ".mcp.json", ".codex/", ".opencode/", "opencode.json", "opencode.jsonc", ".gemini/"}
}

// Machinery lists what is always protected: the config, the domain registry, workflows and agents' settings.
func Machinery(cfg config.Config) []string {
	paths := slices.Concat(config.Paths(), Workflows(), agentSettings())
	if cfg.Domains != "" {
		paths = append(paths, cfg.Domains)
	}
	return paths
}

// Rules is what a scope allows under a config.
func Rules(cfg config.Config, patterns []string) scope.Rules {
	return scope.Rules{Scope: patterns, Shared: cfg.Waves.Shared, Protected: slices.Concat(cfg.Waves.Protected, Machinery(cfg))}
}

// Verdict is the guard's word on one diff. No list in it is nil.
type Verdict struct {
	OK    bool  `json:"ok"`
	Waves []int `json:"waves"`
	// Files counts the changed paths.
	Files     int      `json:"files"`
	Outside   []string `json:"outside"`
	Protected []string `json:"protected"`
	// Cancelled lists those of the waves that are.
	Cancelled []int `json:"cancelled"`
}

// Judge holds changed paths against the waves that they belong to. A path may be in any of their scopes.
func Judge(cfg config.Config, changed []string, waves ...*contract.Contract) Verdict {
	v := Verdict{Waves: []int{}, Cancelled: []int{}, Files: len(changed)}
	var patterns []string
	for _, c := range waves {
		v.Waves, patterns = append(v.Waves, c.Issue()), append(patterns, c.Identities.Scope...)
		if c.Phase == contract.Cancelled {
			v.Cancelled = append(v.Cancelled, c.Issue())
		}
	}
	j := scope.Judge(changed, Rules(cfg, patterns))
	v.Outside, v.Protected, v.OK = j.Outside, j.Protected, j.OK() && len(v.Cancelled) == 0
	return v
}

// And is the verdict on two diffs together.
func (v Verdict) And(other Verdict) Verdict {
	return Verdict{
		OK: v.OK && other.OK, Waves: union(v.Waves, other.Waves), Files: v.Files + other.Files,
		Outside: union(v.Outside, other.Outside), Protected: union(v.Protected, other.Protected),
		Cancelled: union(v.Cancelled, other.Cancelled),
	}
}

func union[T cmp.Ordered](a, b []T) []T {
	all := append(append([]T{}, a...), b...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Status words the verdict as a commit status, naming as many files as fit in room characters.
func (v Verdict) Status(room int) forge.Status {
	name := "wave " + numbers(v.Waves)
	if v.OK {
		return forge.Status{
			Context: Context, State: forge.Success, Description: fmt.Sprintf("%s: within the scope (files changed: %d)", name, v.Files),
		}
	}
	var parts []string
	if len(v.Cancelled) > 0 {
		parts = append(parts, "wave "+numbers(v.Cancelled)+" is cancelled")
	}
	const wording = 70
	share := room - wording
	if len(v.Outside) > 0 && len(v.Protected) > 0 {
		share /= 2
	}
	if len(v.Protected) > 0 {
		parts = append(parts, "protected: "+fit(v.Protected, share))
	}
	if len(v.Outside) > 0 {
		parts = append(parts, "outside the scope: "+fit(v.Outside, share))
	}
	return forge.Status{
		Context: Context, State: forge.Failure, Description: markdown.Clip(markdown.Line(name+": "+strings.Join(parts, "; ")), room),
	}
}

// Concerns reports whether a status is a verdict on a wave.
func Concerns(status forge.Status, issue int) bool {
	names, _, _ := strings.Cut(strings.TrimPrefix(status.Description, "wave "), ":")
	return slices.Contains(strings.Split(names, ", "), strconv.Itoa(issue))
}

// Explain says in Markdown what is wrong and what to do, naming at most so many files of each kind.
func (v Verdict) Explain(most int) string {
	var lines []string
	list := func(files []string) string {
		text := markdown.Codes(files[:min(most, len(files))])
		if len(files) > most {
			text += fmt.Sprintf(" and %d more", len(files)-most)
		}
		return text
	}
	if len(v.Cancelled) > 0 {
		lines = append(lines, "Wave "+numbers(v.Cancelled)+" is cancelled: admit it again with `/admit`, or drop the work.")
	}
	if len(v.Outside) > 0 {
		lines = append(lines, "Outside the scope: "+list(v.Outside)+".")
	}
	if len(v.Protected) > 0 {
		lines = append(lines, "Protected, and not named literally in the scope: "+list(v.Protected)+".")
	}
	if len(v.Outside)+len(v.Protected) > 0 {
		lines = append(lines, "Take these changes out, or add the paths to the issue's scope and give `/amend`.")
	}
	return strings.Join(lines, " ")
}

func numbers(issues []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(issues), "[]"), " ", ", ")
}

// fit names the first file, and further ones while there is room.
func fit(files []string, room int) string {
	text := files[0]
	for i, file := range files[1:] {
		if len(text)+len(file)+2 > room {
			return fmt.Sprintf("%s (+%d more)", text, len(files)-1-i)
		}
		text += ", " + file
	}
	return text
}
