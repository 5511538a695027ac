package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"landfall/internal/markdown"
	"landfall/waves"
)

func (a *App) domainCommands() []*cobra.Command {
	var file string
	find := &cobra.Command{
		Use:     "find QUERY...",
		Short:   "Look a domain up by path, name, alias or symptom",
		Long:    "Look a domain up by path, name, alias or symptom, best match first. Exit 1 if none matches.",
		Example: "  landfall domain find src/proxy/serve.go\n  landfall domain find answer arrives all at once --json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.findDomain(cmd.Context(), file, strings.Join(args, " "))
		},
	}
	check := &cobra.Command{
		Use:     "check",
		Short:   "Find source that no domain covers, and entries that point at nothing",
		Example: "  landfall domain check\n  landfall domain check --file docs/domains.json --json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.checkDomains(cmd.Context(), file) },
	}
	for _, cmd := range []*cobra.Command{find, check} {
		cmd.Flags().StringVar(&file, "file", "", "the registry; by default the one that the config's \"domains\" names")
		a.JSONFlag(cmd)
	}
	return []*cobra.Command{
		Group("domain", "Use the domain registry", "  landfall domain find src/proxy\n  landfall domain check", find, check),
	}
}

func (a *App) findDomain(ctx context.Context, file, query string) error {
	if strings.TrimSpace(query) == "" {
		return Usagef("the query is empty: give a path, a name or a symptom")
	}
	source, err := a.domainSource(ctx, file)
	if err != nil {
		return err
	}
	matches := source.registry.Find(query)
	if path := a.fromRoot(source.root, query); path != "" && (len(matches) == 0 || matches[0].By != "name" && matches[0].By != "alias") {
		matches = source.registry.Find(path)
	}
	if err := Print(a, matches, func() string { return describeDomains(matches) }); err != nil || len(matches) > 0 {
		return err
	}
	names := markdown.Clip(strings.Join(source.registry.Names(), ", "), 500)
	return fmt.Errorf("no domain matches %.200q; the registry has: %s", query, cmp.Or(names, "none"))
}

// fromRoot renames a path that exists here as seen from the checkout's root. Otherwise it returns "".
func (a *App) fromRoot(root, typed string) string {
	path, err := filepath.Abs(a.Path(typed))
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		path, err = filepath.Rel(root, path)
	}
	if err != nil || root == "" || !filepath.IsLocal(path) {
		return ""
	}
	return filepath.ToSlash(path)
}

func describeDomains(matches []waves.DomainMatch) string {
	var b strings.Builder
	for _, m := range matches {
		fmt.Fprintf(&b, "%s\n", strings.TrimSuffix(markdown.Line(m.Name+": "+m.Summary), ":"))
		row := func(label, text string) { fmt.Fprintf(&b, "  %-9s %s\n", label, markdown.Line(text)) }
		row("matched", m.By+" "+m.On)
		row("paths", strings.Join(m.Paths, ", "))
		for _, key := range m.KeyFiles {
			row("key file", strings.TrimSuffix(key.Path+" ("+key.Why+")", " ()"))
		}
		for _, test := range m.Tests {
			row("test", test)
		}
		b.WriteString("\n")
	}
	return b.String()
}

type domainCheck struct {
	OK       bool                  `json:"ok"`
	Domains  int                   `json:"domains"`
	Findings []waves.DomainFinding `json:"findings"`
}

func (a *App) checkDomains(ctx context.Context, file string) error {
	source, err := a.domainSource(ctx, file)
	if err != nil {
		return err
	}
	files, err := source.files()
	if err != nil {
		return err
	}
	findings := source.registry.Check(files)
	result := domainCheck{OK: len(findings) == 0, Domains: len(source.registry.Domains), Findings: findings}
	err = Print(a, result, func() string {
		if result.OK {
			return "Every source file has a domain, and every entry points at a tracked file."
		}
		var b strings.Builder
		for _, f := range findings {
			b.WriteString(markdown.Line(f.String()) + "\n")
		}
		return b.String()
	})
	if err == nil && !result.OK {
		return ErrFinding
	}
	return err
}
