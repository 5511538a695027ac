package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/view"
)

// Extends is the repository that holds for configs which name none, or zero.
func (a *App) Extends() (forge.RepoName, error) {
	typed := strings.TrimSpace(a.extends)
	if a.step.active {
		typed = cmp.Or(typed, a.input("extends"))
	}
	typed = cmp.Or(typed, a.Env("LANDFALL_EXTENDS"))
	if typed == "" {
		return forge.RepoName{}, nil
	}
	name, err := config.ExtendsName(typed)
	if err != nil {
		return name, Usagef("--extends (LANDFALL_EXTENDS): %w", err)
	}
	return name, nil
}

// resolveFile lays a local file over what it extends. It asks the forge only if that is something.
func (a *App) resolveFile(ctx context.Context, path string) (config.Resolved, *view.Base, error) {
	file, err := config.Read(path)
	if err != nil {
		return config.Resolved{}, nil, err
	}
	part, _ := config.ParsePart(file)
	given, err := a.Extends()
	if err != nil {
		return config.Resolved{}, nil, err
	}
	if part.Extends == "" && given == (forge.RepoName{}) {
		resolved, err := config.Resolve(file)
		return resolved, nil, err
	}
	client, err := a.Client(ctx, false)
	if err != nil {
		return config.Resolved{}, nil, fmt.Errorf("the config extends %s, which is on the forge: %w", cmp.Or(part.Extends, given.String()), err)
	}
	self, _ := a.RepoName(ctx) // it only keeps a repository from extending itself
	return view.NewReader(client).Resolve(ctx, self, file)
}

// resolvedConfig is the result of config check --resolved.
type resolvedConfig struct {
	checkedConfig
	// Extends is "" where the config extends nothing.
	Extends  string           `json:"extends"`
	Settings []config.Setting `json:"settings"`
}

// checkResolved resolves the given file, else the default branch's of --repo, else the checkout's, else the named repository's.
func (a *App) checkResolved(ctx context.Context, args []string) error {
	result := resolvedConfig{checkedConfig: checkedConfig{Problems: []config.Problem{}}, Settings: []config.Setting{}}
	if len(args) > 0 {
		result.File = a.Path(args[0])
	} else if len(a.repos) == 0 {
		result.File = a.configPath(ctx)
	}
	resolve := a.resolveLocal
	if result.File == "" && (len(a.repos) > 0 || a.RepoVariable() != "") {
		resolve = a.resolveOnForge
	}
	resolved, faults, err := resolve(ctx, result.File)
	if err != nil {
		return err
	}
	if fault, broken := errors.AsType[*config.Error](faults); broken {
		result.Problems = fault.Problems
	} else if faults != nil {
		result.Problems = []config.Problem{{Message: faults.Error()}}
	}
	result.Valid, result.Extends = faults == nil, resolved.Config.Extends
	if resolved.Origins != nil {
		result.Settings = resolved.Settings()
	}
	for i, s := range result.Settings {
		if s.Key == "extends" && s.Line == 0 {
			result.Settings[i].From = "--extends"
		}
	}
	return errors.Join(Print(a, result, func() string { return settingsTable(result.Settings) }), faults)
}

func (a *App) resolveLocal(ctx context.Context, path string) (resolved config.Resolved, faults, err error) {
	resolved, base, err := a.resolveFile(ctx, path)
	_, broken := errors.AsType[*config.Error](err)
	if _, lost := errors.AsType[*view.BaseError](err); broken || lost {
		return config.Resolved{}, err, nil
	}
	if base != nil {
		faults = base.Fault
	}
	return resolved, faults, err
}

func (a *App) resolveOnForge(ctx context.Context, _ string) (resolved config.Resolved, faults, err error) {
	v, err := a.openView(ctx, false)
	if _, lost := errors.AsType[view.NoConfigError](err); lost {
		return resolved, err, nil
	}
	if err != nil {
		return resolved, nil, err
	}
	if v.ConfigFault != nil {
		faults = v.ConfigFault
	}
	return config.Resolved{Config: v.Config, Origins: v.Origins}, errors.Join(faults, v.BaseFault), nil
}

func settingsTable(settings []config.Setting) string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, s := range settings {
		from := s.From
		if s.Line > 0 {
			from += fmt.Sprint(":", s.Line)
		}
		_, _ = fmt.Fprintf(table, "%s: %s\t# %s\n", s.Key, s.Value, from)
	}
	_ = table.Flush() // into memory
	return b.String()
}
