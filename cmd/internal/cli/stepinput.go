package cli

import (
	"context"
	"errors"
	"strings"

	"landfall/internal/config"
	"landfall/internal/forge"
)

// input reads a step's input under either spelling of its variable.
func (a *App) input(name string) string {
	name = "INPUT_" + strings.ToUpper(name)
	return a.Env(name, strings.ReplaceAll(name, "-", "_"))
}

func (a *App) boolInput(name string) (bool, error) {
	switch value := a.input(name); strings.ToLower(value) {
	case "true", "yes", "on", "1":
		return true, nil
	case "", "false", "no", "off", "0":
		return false, nil
	default:
		return false, Usagef("the input %s is %.40q: write true or false", name, value)
	}
}

func (a *App) readInputs() error {
	strict, strictErr := a.boolInput("strict")
	dryRun, dryErr := a.boolInput("dry-run")
	a.step.soft, a.DryRun = !strict, a.DryRun || dryRun
	var err error
	// A list is also taken as YAML writes one.
	listed := strings.NewReplacer(`"`, "", "'", "", "- ", " ").Replace(a.input("branches"))
	if inner, ok := strings.CutPrefix(listed, "["); ok && strings.HasSuffix(inner, "]") {
		listed = strings.TrimSuffix(inner, "]")
	}
	a.step.branches, err = config.Branches(listed)
	if err != nil {
		return Usagef("the input branches: %v", err)
	}
	return errors.Join(strictErr, dryErr)
}

func (a *App) missingSetting() string {
	if a.ForgeURL() == "" {
		return "no forge is named in LANDFALL_URL or GITHUB_SERVER_URL"
	}
	if opts, err := a.Forge(context.Background()); err == nil && !opts.Authorised() {
		return "no token is given in the input token or in LANDFALL_TOKEN"
	}
	return ""
}

// jobEvent is what started the job. If that cannot be read, everything is looked at.
func (a *App) jobEvent() forge.Event {
	event, err := a.Runner().Event()
	if err != nil {
		a.warn(err.Error())
	}
	return event
}
