package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"landfall/cmd/internal/cli"
	"landfall/internal/golden"
)

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		walk(sub, visit)
	}
}

func TestEveryHelpHasAnExample(t *testing.T) {
	walk(root(&cli.App{}), func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()+" ") && !strings.Contains(cmd.Example+"\n", cmd.CommandPath()+"\n") {
			t.Errorf("%s has no example of itself: %q", cmd.CommandPath(), cmd.Example)
		}
	})
}

func TestVersionAndCompletions(t *testing.T) {
	for line, want := range map[string]string{
		"--version": "landfall version ", "completion bash": "__start_landfall", "completion zsh": "#compdef landfall",
		"completion fish": "complete -c landfall", "__complete tag la": "latest", "completion --help": "Examples:",
	} {
		var out strings.Builder
		app := &cli.App{Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }}
		if code := app.Run(t.Context(), root(app), strings.Fields(line)); code != 0 || !strings.Contains(out.String(), want) {
			t.Errorf("%s: exit %d: %.200s", line, code, &out)
		}
	}
}

// Every command pays for every package's start, and `tag latest` has 20 ms to spare in all.
func TestNoPackageAllocatesAMegabyteAtStart(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$")
	cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	starts := regexp.MustCompile(`(?m)^init (landfall/\S+) .* (\d+) bytes`).FindAllStringSubmatch(string(trace), -1)
	if err != nil || len(starts) == 0 {
		t.Fatalf("%v: %s", err, trace)
	}
	for _, start := range starts {
		if bytes, _ := strconv.Atoi(start[2]); bytes > 1e6 {
			t.Errorf("%s allocates %d bytes: look for a regular expression with a counted repeat", start[1], bytes)
		}
	}
}

func TestTheStepLinksNoDatabaseAndNoServer(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../landfall-action").Output()
	if err != nil || !strings.Contains(string(linked), "landfall/bot\n") {
		t.Fatalf("go list: %v", err)
	}
	for _, part := range []string{"database/sql\n", "sqlite", "pgx", "riverqueue", "prometheus", "cmd/internal/server", "cmd/internal/web"} {
		if strings.Contains(string(linked), part) {
			t.Errorf("landfall-action links %q", part)
		}
	}
}

func TestDocsListEveryCommand(t *testing.T) {
	rows := "| Command | Does | Flags |\n|---|---|---|\n"
	walk(root(&cli.App{}), func(cmd *cobra.Command) {
		if cmd.HasSubCommands() || cmd.Parent().Name() == "completion" {
			return
		}
		var flags []string
		cmd.LocalNonPersistentFlags().VisitAll(func(f *pflag.Flag) { flags = append(flags, "`--"+f.Name+"`") })
		use := strings.TrimPrefix(cmd.Parent().CommandPath()+" "+cmd.Use, "landfall ")
		rows += fmt.Sprintf("| `%s` | %s | %s |\n", strings.ReplaceAll(use, "|", `\|`), cmd.Short, strings.Join(flags, " "))
	})
	golden.Section(t, "../../docs/commands.md", "terminal", rows)
}
