package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"landfall/internal/config"
)

// checkedConfig is the result of config check.
type checkedConfig struct {
	// File is empty where there is none.
	File     string           `json:"file"`
	Valid    bool             `json:"valid"`
	Problems []config.Problem `json:"problems"`
}

func (a *App) configCommands() []*cobra.Command {
	check := &cobra.Command{
		Use:     "check [FILE]",
		Short:   "Validate .landfall.yml, with no forge",
		Example: "  landfall config check\n  landfall config check draft.yml --json",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.checkConfig(cmd.Context(), args) },
	}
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

// LocalConfig reads the checkout's own .landfall.yml, for offline commands.
func (a *App) LocalConfig(ctx context.Context) (config.Config, error) {
	if path := a.configPath(ctx); path != "" {
		return config.Load(path)
	}
	return config.Default(), nil
}

func (a *App) checkConfig(ctx context.Context, args []string) error {
	result := checkedConfig{Valid: true, Problems: []config.Problem{}}
	if len(args) > 0 {
		result.File = a.Path(args[0])
	} else if result.File = a.configPath(ctx); result.File == "" {
		return Print(a, result, func() string { return "There is no .landfall.yml, so the defaults hold." })
	}
	_, err := config.Load(result.File)
	fault, broken := errors.AsType[*config.Error](err)
	switch {
	case broken:
		result.Valid, result.Problems = false, fault.Problems
		return errors.Join(Print(a, result, func() string { return "" }), fault)
	case err != nil:
		return err
	}
	return Print(a, result, func() string { return result.File + " is valid." })
}
