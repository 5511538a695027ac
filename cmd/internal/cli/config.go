package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/view"
)

// checkedConfig is the result of config check.
type checkedConfig struct {
	// File is empty where there is none.
	File     string           `json:"file"`
	Valid    bool             `json:"valid"`
	Problems []config.Problem `json:"problems"`
}

func (a *App) configCommands() []*cobra.Command {
	var resolved bool
	check := &cobra.Command{
		Use:     "check [FILE]",
		Short:   "Validate .landfall.yml, with no forge",
		Example: "  landfall config check\n  landfall config check draft.yml --json\n  landfall config check --resolved",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if resolved {
				return a.checkResolved(cmd.Context(), args)
			}
			return a.checkConfig(cmd.Context(), args)
		},
	}
	check.Flags().BoolVar(&resolved, "resolved", false, "read what it extends from the forge, and print each key with where it is set")
	a.JSONFlag(check)
	return []*cobra.Command{Group("config", "Work with .landfall.yml", "  landfall config check", check)}
}

// configPath is the checkout's config, or "".
func (a *App) configPath(ctx context.Context) string {
	root, err := a.Checkout().Root(ctx)
	if err != nil {
		root = a.Dir
	}
	return config.Find(root)
}

// LocalConfig reads the checkout's own .landfall.yml, for offline commands. It asks the forge only for what that extends.
func (a *App) LocalConfig(ctx context.Context) (config.Config, error) {
	resolved, base, err := a.resolveFile(ctx, a.configPath(ctx))
	if err != nil {
		return config.Default(), err
	}
	if base != nil {
		a.warnOfConfig("", &view.View{BaseFault: base.Fault})
	}
	return resolved.Config, nil
}

func (a *App) checkConfig(ctx context.Context, args []string) error {
	result := checkedConfig{Valid: true, Problems: []config.Problem{}}
	if len(args) > 0 {
		result.File = a.Path(args[0])
	} else if result.File = a.configPath(ctx); result.File == "" {
		return Print(a, result, func() string { return "There is no .landfall.yml, so the defaults hold." })
	}
	base, err := a.Extends()
	if err != nil {
		return err
	}
	file, err := config.Read(result.File)
	extends := false
	if err == nil {
		var part config.Resolved
		part, err = config.ResolvePart(file)
		extends = part.Config.Extends != "" || base != forge.RepoName{}
		for _, doubt := range part.Origins.Doubts() {
			a.warn(doubt)
		}
	}
	if !extends && file.Name != "" {
		_, err = config.Resolve(file)
	}
	fault, broken := errors.AsType[*config.Error](err)
	switch {
	case broken:
		result.Valid, result.Problems = false, fault.Problems
		return errors.Join(Print(a, result, func() string { return "" }), fault)
	case err != nil:
		return err
	}
	if extends {
		return Print(a, result, func() string { return result.File + " is valid. --resolved checks it together with what it extends." })
	}
	return Print(a, result, func() string { return result.File + " is valid." })
}
