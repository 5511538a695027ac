package cli

import (
	"context"
	"log/slog"
	"slices"
	"strings"
)

// workerLogger logs in the form of a worker's other lines. With --verbose it keeps the times and keys.
func (a *App) workerLogger() *slog.Logger {
	if a.verbose {
		return a.Logger()
	}
	return slog.New(plainHandler{app: a})
}

// plainHandler writes a record as "warning: acme/app: a heartbeat failed (wave 3): no answer".
type plainHandler struct {
	app   *App
	attrs []slog.Attr
}

func (plainHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h plainHandler) WithGroup(string) slog.Handler { return h }

func (h plainHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return plainHandler{app: h.app, attrs: slices.Concat(h.attrs, attrs)}
}

func (h plainHandler) Handle(_ context.Context, record slog.Record) error {
	var repo, cause string
	var details []string
	for _, attr := range slices.AppendSeq(slices.Clone(h.attrs), record.Attrs) {
		switch attr.Key {
		case "repo":
			repo = attr.Value.String() + ": "
		case "error":
			cause = ": " + attr.Value.String()
		default:
			details = append(details, attr.Key+" "+attr.Value.String())
		}
	}
	text := repo + record.Message
	if len(details) > 0 {
		text += " (" + strings.Join(details, ", ") + ")"
	}
	if record.Level >= slog.LevelWarn {
		text = "warning: " + text
	}
	h.app.Notef("%s", text+cause)
	return nil
}
