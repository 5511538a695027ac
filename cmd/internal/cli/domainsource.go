package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"landfall/internal/checkout"
	"landfall/internal/forge"
	"landfall/internal/textfile"
	"landfall/waves"
)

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
		file = cfg.Domains
		if file == "" {
			return source, errNoRegistry
		}
		path = filepath.Join(cmp.Or(root, a.Dir), file)
	}
	data, err := textfile.ReadFile(path, waves.MaxDomainsSize)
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
