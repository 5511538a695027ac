// Package server is `landfall serve`: the webhook, the catch-up, the metrics and the admin address.
// It stands apart from the other commands so that landfall-action links no database.
package server

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"landfall/cmd/internal/cli"
	"landfall/cmd/internal/inbox"
	"landfall/internal/forge"
	"landfall/internal/forge/connect"
)

// settings is a checked configuration.
type settings struct {
	forge                   connect.Options
	secret, adminPassword   string
	listen, admin, database string
	catchUp                 time.Duration
	snapshotURL             string
	allowed                 allowlist
	extends                 forge.RepoName
	dryRun                  bool
}

// adminOff is the admin address that opens none.
const adminOff = "off"

// Command returns `serve`.
func Command(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Receive webhooks, and catch up on what they missed",
		Long: "Receive webhooks at POST /webhook, and catch up on what they missed.\n\n" +
			"It needs LANDFALL_URL, LANDFALL_TOKEN and LANDFALL_WEBHOOK_SECRET. --repo may be repeated and may be\n" +
			"owner/*; when it is given, no other repository is served. The admin address has the status pages,\n" +
			"/metrics and /api/v1/state, and needs LANDFALL_ADMIN_PASSWORD unless it is on loopback.",
		Example: "  landfall serve --url https://git.example.com --repo 'acme/*'\n" +
			"  LANDFALL_DATABASE=postgres://landfall@db/landfall landfall serve",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := readSettings(app, cmd)
			if err != nil {
				return err
			}
			var handler slog.Handler = slog.NewJSONHandler(app.Stderr, app.LogOptions())
			if app.AtTerminal() {
				handler = app.Logger().Handler()
			}
			err = serve(cmd.Context(), s, slog.New(handler), app.Secrets())
			if errors.Is(err, inbox.ErrLocation) {
				return cli.Usagef("%w", err)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.String("listen", ":8080", "the `address` of /webhook, /healthz and /readyz (LANDFALL_LISTEN)")
	flags.String("admin-listen", "127.0.0.1:8081", "the `address` of the status pages and metrics, or off (LANDFALL_ADMIN_LISTEN)")
	flags.String("database", "landfall.db", "a SQLite `file`, or postgres://… for several replicas (LANDFALL_DATABASE)")
	flags.String("catch-up", "1m", "the `period` in which every repository is brought up to date (LANDFALL_CATCH_UP)")
	flags.String("snapshot-url", "", "the `URL` that says which routes are available (LANDFALL_SNAPSHOT_URL)")
	app.DryRunFlag(cmd)
	return cmd
}

func readSettings(app *cli.App, cmd *cobra.Command) (settings, error) {
	// setting is the flag, else its variable, else its default.
	setting := func(name string) string {
		flag := cmd.Flags().Lookup(name)
		if flag.Changed {
			return cmp.Or(strings.TrimSpace(flag.Value.String()), flag.DefValue)
		}
		return cmp.Or(app.Env("LANDFALL_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))), flag.DefValue)
	}
	s := settings{
		listen: setting("listen"), admin: setting("admin-listen"), database: setting("database"),
		snapshotURL: setting("snapshot-url"), dryRun: app.DryRun,
	}
	var err error
	s.catchUp, err = time.ParseDuration(setting("catch-up"))
	if err != nil || s.catchUp < 100*time.Millisecond {
		return s, cli.Usagef("--catch-up %.40q is not a period of 100ms or more: write it as 30s, 5m or 1h", setting("catch-up"))
	}
	if err := cli.CheckSnapshotURL(s.snapshotURL); err != nil {
		return s, err
	}
	s.allowed, err = parseAllowlist(app.RepoValues())
	if err != nil {
		return s, err
	}
	s.extends, err = app.Extends()
	if err != nil {
		return s, err
	}
	if err := s.readSecrets(app, cmd); err != nil {
		return s, err
	}
	if !strings.Contains(s.database, "://") {
		s.database = app.Path(s.database)
	}
	return s, s.checkAddresses()
}

func (s *settings) readSecrets(app *cli.App, cmd *cobra.Command) (err error) {
	s.secret, err = app.Secret("LANDFALL_WEBHOOK_SECRET")
	if err != nil {
		return err
	}
	if s.secret == "" {
		return cli.Usagef("no webhook secret is set, so anyone could send deliveries: make one with `openssl rand -hex 32`, " +
			"and put it in LANDFALL_WEBHOOK_SECRET or in a file named by LANDFALL_WEBHOOK_SECRET_FILE")
	}
	s.adminPassword, err = app.Secret("LANDFALL_ADMIN_PASSWORD")
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("database") && app.Env("LANDFALL_DATABASE") == "" && app.Env("LANDFALL_DATABASE_FILE") != "" {
		s.database, err = app.Secret("LANDFALL_DATABASE")
		if err != nil {
			return err
		}
		if !strings.Contains(s.database, "://") {
			return cli.Usagef("LANDFALL_DATABASE_FILE must name a file that holds a postgres:// address: " +
				"for a SQLite file set LANDFALL_DATABASE")
		}
	}
	if app.ForgeURL() == "" {
		return cli.Usagef("no forge is named: give --url https://git.example.com or set LANDFALL_URL")
	}
	s.forge, err = app.Forge(cmd.Context())
	if err == nil && !s.forge.Authorised() && !s.dryRun {
		return cli.Usagef("no token is set: put one in LANDFALL_TOKEN, or in a file named by LANDFALL_TOKEN_FILE")
	}
	return err
}

func (s *settings) checkAddresses() error {
	if _, err := hostOf("--listen", s.listen); err != nil || s.admin == adminOff {
		return err
	}
	host, err := hostOf("--admin-listen", s.admin)
	if err == nil && !isLoopback(host) && s.adminPassword == "" {
		return cli.Usagef("the admin address %s is not on loopback, so it needs a password: "+
			"set LANDFALL_ADMIN_PASSWORD or LANDFALL_ADMIN_PASSWORD_FILE, or use --admin-listen 127.0.0.1:8081", s.admin)
	}
	return err
}

func hostOf(flag, address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", cli.Usagef("%s %.80q is not an address: write it as 127.0.0.1:8080, or :8080 for every interface", flag, address)
	}
	return host, nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
