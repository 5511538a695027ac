//go:build unix

package cli_test

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"landfall/cmd/internal/cli"
	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
)

// atTerminal runs a command whose standard error is a terminal, and returns what that was sent.
func atTerminal(t *testing.T, env []string, args ...string) string {
	t.Helper()
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = screen.Close() }()
	sent := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(screen) // on Linux it ends with an error
		sent <- text
	}()
	app := &cli.App{Stdout: io.Discard, Stderr: terminal, Getenv: clitest.Getenv(env), Dir: t.TempDir()}
	code := app.Run(t.Context(), app.Root("landfall"), args)
	_ = terminal.Close()
	text := string(<-sent)
	if code != 0 {
		t.Fatalf("exit %d: %q", code, text)
	}
	return text
}

func TestProgressOverRepositoriesIsOneLineThatIsWipedAndOnlyAtATerminal(t *testing.T) {
	t.Parallel()
	server := giteatest.Shared(t)
	org := server.NewOrg(t)
	org.NewRepo("app")
	org.NewRepo("web")
	env := []string{"LANDFALL_URL=" + server.URL, "LANDFALL_TOKEN=" + server.Token(giteatest.Bot), "LANDFALL_REPO=" + org.Name + "/*"}

	const wipe = "\r\x1b[K"
	want := strings.Join([]string{"", "listing the repositories of " + org.Name, "", "1 of 2 repositories", "2 of 2 repositories", ""}, wipe)
	if got := atTerminal(t, env, "wave", "list", "--json"); got != want {
		t.Errorf("a terminal got %q, want %q", got, want)
	}
	dumb := atTerminal(t, append(env, "TERM=dumb"), "wave", "list", "--json")
	if piped := clitest.Run(t, t.TempDir(), env, "wave", "list", "--json").Want(t, 0).Stderr; dumb != "" || piped != "" {
		t.Errorf("a dumb terminal got %q, and a pipe %q", dumb, piped)
	}
}
