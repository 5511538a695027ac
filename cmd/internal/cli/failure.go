package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"landfall/failures"
	"landfall/internal/forge"
	"landfall/internal/textfile"
)

// maxMessageFile is the largest log, in bytes, that a report reads.
const maxMessageFile = 16 << 20

func (a *App) failureCommands() []*cobra.Command {
	var message, file string
	report := &cobra.Command{
		Use: "report", Short: "Open the issue for a cause of failure, or count a repeat in it",
		Long: "Open the issue for a cause of failure, or count a repeat in it. A closed one is reopened, unless it is\n" +
			"labelled wontfix. Secrets in the message are redacted.",
		Example: "  landfall failure report --subsystem backup --kind timeout --message \"no answer in 10m\"\n" +
			"  landfall failure report --subsystem deploy --kind smoke --message-file smoke.log",
	}
	report.Flags().StringVar(&message, "message", "", "what went wrong")
	report.Flags().StringVar(&file, "message-file", "", "a `file` to add to the message, such as a log; - is standard input")
	a.failureCommand(report, func() (failures.Sighting, error) {
		log, err := a.messageFile(file)
		return failures.Sighting{Failed: true, Message: message + "\n" + log}, err
	})
	resolve := &cobra.Command{
		Use: "resolve", Short: "Close the issue for a cause of failure, if one is open",
		Example: "  landfall failure resolve --subsystem backup --kind timeout",
	}
	a.failureCommand(resolve, func() (failures.Sighting, error) { return failures.Sighting{}, nil })
	return []*cobra.Command{Group("failure", "Keep one issue for each cause of failure",
		"  landfall failure report --subsystem backup --kind timeout\n"+
			"  landfall failure resolve --subsystem backup --kind timeout", report, resolve)}
}

func (a *App) failureCommand(cmd *cobra.Command, sighting func() (failures.Sighting, error)) {
	var subsystem, kind string
	cmd.Flags().StringVar(&subsystem, "subsystem", "", "the `name` of what fails, such as backup (required)")
	cmd.Flags().StringVar(&kind, "kind", "", "a `name` for how it fails, such as timeout (required)")
	_ = errors.Join(cmd.MarkFlagRequired("subsystem"), cmd.MarkFlagRequired("kind")) // both flags exist
	a.JSONFlag(cmd)
	a.DryRunFlag(cmd)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cause, err := failures.ParseCause(subsystem, kind)
		if err != nil {
			return usageError{err}
		}
		if a.step.active {
			if err := a.readInputs(); err != nil {
				return err
			}
		}
		seen, err := sighting()
		if err != nil {
			return err
		}
		v, err := a.View(cmd.Context(), true)
		if err != nil {
			return err
		}
		seen.Commit, seen.URL = a.jobRun(v.Repo.Links())
		result, err := failures.New(failures.Options{Secrets: a.Secrets()}).Record(cmd.Context(), v, a.Applier(), cause, seen)
		if err != nil {
			return err
		}
		issue := ""
		if result.Issue != 0 {
			issue = strconv.Itoa(result.Issue)
		}
		return errors.Join(a.Runner().SetOutput("issue", issue), a.Runner().SetOutput("action", string(result.Action)),
			Print(a, result, func() string { return a.failureLine(result) }))
	}
}

func (a *App) failureLine(r failures.Result) string {
	subject := "an issue for " + r.Marker
	if r.Issue != 0 {
		subject = fmt.Sprintf("#%d %s", r.Issue, r.Marker)
	}
	verbs, changed := map[failures.Action][2]string{
		failures.Opened: {"Opened", "Would open"}, failures.Counted: {"Counted in", "Would count in"},
		failures.Reopened: {"Reopened", "Would reopen"}, failures.Closed: {"Closed", "Would close"},
	}[r.Action]
	switch {
	case !changed:
		return fmt.Sprintf("Nothing to close or open for %s: %s.", r.Marker, r.Reason)
	case a.DryRun:
		return fmt.Sprintf("%s %s: %s.", verbs[1], subject, r.Reason)
	}
	return fmt.Sprintf("%s %s: %s.", verbs[0], subject, r.Reason)
}

// messageFile gives a file's fault as the text, since a missing log must not lose the report.
func (a *App) messageFile(name string) (string, error) {
	source := a.Stdin
	if name == "" {
		return "", nil
	}
	if name != "-" {
		file, err := os.Open(a.Path(name))
		if err != nil {
			a.warn("the report goes without its message file: " + err.Error())
			return "The message file could not be read: " + err.Error(), nil
		}
		defer func() { _ = file.Close() }() // it was only read
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, maxMessageFile+1))
	if len(data) > maxMessageFile {
		return "", Usagef("--message-file has more than %d MB: "+
			"give its end, as in `tail -n 200 LOG | landfall failure report --message-file - …`", maxMessageFile>>20)
	}
	return string(textfile.Clean(data)), err
}

// jobRun is the commit and the page of the CI run around this process, if it is one of this repository's.
func (a *App) jobRun(links forge.Links) (commit, url string) {
	if !a.Runner().InJob() || !strings.EqualFold(a.Env("GITHUB_REPOSITORY"), links.Repo.String()) {
		return "", ""
	}
	run := a.Env("GITHUB_RUN_ID")
	if links.Kind == forge.Gitea {
		run = cmp.Or(a.Env("GITHUB_RUN_NUMBER"), run)
	}
	if _, err := strconv.ParseUint(run, 10, 64); err == nil {
		url = links.Home() + "/actions/runs/" + run
	}
	return a.Env("GITHUB_SHA"), url
}
