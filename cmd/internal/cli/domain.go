package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"landfall/internal/checkout"
	"landfall/internal/forge"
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
	return []*cobra.Command{Group("domain", "Use the domain registry", "  landfall domain find src/proxy\n  landfall domain check", find, check)}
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

// domainSource is a registry and the tree that it describes.
type domainSource struct {
	registry *waves.Domains
	// root is the checkout's top folder, or "".
	root  string
	files func() ([]string, error)
}

var errNoRegistry = Usagef(`no domain registry is named: give --file, or add "domains: docs/domains.json" to .landfall.yml`)

// domainSource prefers the checkout, which has the change that is being made. The forge's default
// branch serves where there is no checkout, or --repo names a repository.
func (a *App) domainSource(ctx context.Context, file string) (domainSource, error) {
	root, noCheckout := a.Checkout().Root(ctx)
	if file == "" && a.ForgeURL() != "" && (noCheckout != nil || len(a.RepoFlags()) > 0) {
		return a.domainsOnForge(ctx)
	}
	source := domainSource{root: root, files: func() ([]string, error) {
		if noCheckout != nil {
			return nil, noCheckout
		}
		out, err := checkout.Checkout{Dir: root}.Git(ctx, "ls-files", "-z")
		return slices.Compact(strings.FieldsFunc(out, func(r rune) bool { return r == 0 })), err
	}}
	path := a.Path(file)
	if file == "" {
		cfg, err := a.LocalConfig(ctx)
		if err != nil {
			return source, err
		}
		if file = cfg.Domains; file == "" {
			return source, errNoRegistry
		}
		path = filepath.Join(cmp.Or(root, a.Dir), file)
	}
	data, err := readRegistry(path)
	if err == nil {
		source.registry, err = waves.ParseDomains(data)
	}
	return source, registryError(file, err)
}

func (a *App) domainsOnForge(ctx context.Context) (domainSource, error) {
	v, err := a.View(ctx, false)
	if err != nil {
		return domainSource{}, err
	}
	if v.Config.Domains == "" {
		return domainSource{}, errNoRegistry
	}
	source := domainSource{files: func() ([]string, error) { return forge.Files(ctx, v.Repo, v.Head()) }}
	data, err := v.Repo.File(ctx, v.Head(), v.Config.Domains)
	if err == nil {
		source.registry, err = waves.ParseDomains(data)
	}
	return source, registryError(v.Config.Domains, err)
}

func registryError(name string, err error) error {
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, forge.ErrNotFound) {
		return fmt.Errorf("the domain registry %s does not exist: create it, or name another", name)
	}
	return forge.Wrap(err, "read the domain registry %s", name)
}

func readRegistry(path string) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // the operator names it
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, waves.MaxDomainsSize+1))
	return data, errors.Join(err, file.Close())
}
