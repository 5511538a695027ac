package agent

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// Program is what an adapter runs.
type Program struct {
	// Default is the command line of a route that has no `run`.
	Default string
	// Install says how to get the default program.
	Install string
}

func (p Program) line(spec Spec) string { return cmp.Or(strings.TrimSpace(spec.Run), p.Default) }

// name is the line's first word that sets no variable, as it was typed.
func (p Program) name(spec Spec) string {
	var quote rune
	words := strings.FieldsFunc(p.line(spec), func(r rune) bool {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		}
		return quote == 0 && strings.ContainsRune(" \t\r\n;", r)
	})
	for _, word := range words {
		if !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}

// Check is Agent.Check. A line that only a shell can make sense of passes, as does a path in a checkout that is not at hand.
func (p Program) Check(ctx context.Context, spec Spec) error {
	name := p.name(spec)
	inCheckout := strings.Contains(name, "/") && !filepath.IsAbs(name) && !strings.ContainsAny(name[:1], `"'$~`)
	if name == "" || strings.ContainsAny(p.line(spec), "(`") || strings.ContainsAny(name, `#&|<>\`) || inCheckout && spec.Dir == "" {
		return nil
	}
	script := `found=$(command -v ` + name + `) && case $found in */*) test -f "$found" && test -x "$found"; esac`
	cmd := exec.CommandContext(ctx, "sh", "-c", script) //nolint:gosec // from the config
	cmd.Dir, cmd.Env = spec.Dir, append([]string{}, spec.Env...)
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case cmd.ProcessState == nil || ctx.Err() != nil:
		return fmt.Errorf("look for %s: %w", name, err)
	}
	return fmt.Errorf("%s is missing, or may not be run: %s", name, p.mend(spec))
}

func (p Program) mend(spec Spec) string {
	if strings.TrimSpace(spec.Run) == "" {
		return p.Install + ", on the worker's PATH, or name its place in the route's `run`"
	}
	return "install it where the worker runs and make it executable, or correct the route's `run`"
}

// command leaves finding the program to the shell, which uses the agent's PATH and not this process's.
func (p Program) command(spec Spec, args []string) *exec.Cmd {
	line := p.line(spec)
	if len(args) > 0 {
		line += ` "$@"`
	}
	cmd := exec.Command("sh", append([]string{"-c", line, "sh"}, args...)...) //nolint:gosec // from the config
	cmd.Dir, cmd.Env = spec.Dir, append([]string{}, spec.Env...)
	for name, value := range map[string]string{"PWD": spec.Dir, "WAVE_RESULT": spec.ResultFile, "WAVE_MODEL": spec.Model} {
		if value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}
