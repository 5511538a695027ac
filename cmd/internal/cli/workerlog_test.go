package cli

import (
	"errors"
	"strings"
	"testing"
)

func TestAWorkersLogIsPlainAndRedacted(t *testing.T) {
	var out strings.Builder
	app := &App{Stderr: &out, Getenv: func(string) string { return "" }, secrets: []string{"the-forges-token"}}
	log := app.workerLogger().With("repo", "acme/app")
	log.Debug("request")
	log.Info("serving", "routes", "opus, codex")
	log.Warn("a heartbeat failed", "wave", 3, "error", errors.New("\x1b refused the-forges-token"))
	want := "acme/app: serving (routes opus, codex)\nwarning: acme/app: a heartbeat failed (wave 3):  refused "
	if got := out.String(); !strings.HasPrefix(got, want) || strings.Contains(got, "the-forges-token") {
		t.Errorf("got %q", got)
	}
}
