package setup

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// RepoReport is the report on one of several repositories, or on an "owner/*".
type RepoReport struct {
	Repo string
	*Report
}

// Unvisited is the report on a repository that was left out for a reason, or else could not be read.
func Unvisited(level Level, reason string, err error) *Report {
	r := NewReport()
	r.fail("repository", err)
	if reason != "" {
		r.add(level, "repository", "left out, since "+reason, "")
	}
	return r
}

// Reports is those of several repositories.
type Reports []RepoReport

// Joined is one report, in which each finding names its repository.
func (all Reports) Joined() *Report {
	extended := map[string]bool{}
	for _, r := range all {
		extended[r.extends.Key()] = true
	}
	joined := NewReport()
	for _, r := range all {
		if extended[strings.ToLower(r.Repo)] {
			r.asExtended()
		}
		for _, f := range r.Findings {
			f.Repo = r.Repo
			joined.Findings = append(joined.Findings, f)
		}
	}
	return joined
}

// Grouped is the text of a joined report: the gravest findings first, each once with its repositories. It leaves out what is ok.
func (r *Report) Grouped() string {
	var order []Finding
	groups := map[Finding][]Finding{}
	for _, f := range r.Findings {
		if f.Level == OK {
			continue
		}
		kind := f.anywhere()
		if groups[kind] == nil {
			order = append(order, kind)
		}
		groups[kind] = append(groups[kind], f)
	}
	gravity := func(f Finding) int { return slices.Index([]Level{Problem, Warning, Note}, f.Level) }
	slices.SortStableFunc(order, func(a, b Finding) int { return cmp.Compare(gravity(a), gravity(b)) })
	var b strings.Builder
	for _, kind := range order {
		var repos []string
		for _, f := range groups[kind] {
			repos = append(repos, f.Repo)
		}
		repos = slices.Compact(repos)
		if len(repos) == 1 {
			kind = groups[kind][0]
		}
		const fewest = 5
		if more := len(repos) - fewest; kind.Level == Note && more > 1 {
			repos = append(repos[:fewest], fmt.Sprintf("and %d more", more))
		}
		fmt.Fprintf(&b, "%s         in: %s\n", &Report{Findings: []Finding{kind}}, strings.Join(repos, ", "))
	}
	return b.String()
}

// anywhere is a finding as it would read in any repository.
func (f Finding) anywhere() Finding {
	name := regexp.MustCompile(regexp.QuoteMeta(f.Repo) + `($|[^\w.-]|\.(?:$|\s))`)
	const standIn = "OWNER/NAME$1"
	return Finding{
		Level: f.Level, Check: f.Check, Message: name.ReplaceAllString(f.Message, standIn), Mend: name.ReplaceAllString(f.Mend, standIn),
	}
}
