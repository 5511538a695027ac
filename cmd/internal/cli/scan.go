package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"landfall/internal/forge"
	"landfall/internal/forge/connect"
	"landfall/internal/markdown"
	"landfall/internal/references"
)

// scanned is what one commit refers to.
type scanned struct {
	SHA      string `json:"sha"`
	Closes   []int  `json:"closes"`
	Reopens  []int  `json:"reopens"`
	Mentions []int  `json:"mentions"`
	subject  string
}

func (a *App) scanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan [RANGE]",
		Short: "Show what each commit in this checkout closes, reopens and mentions",
		Long: "Show what each commit in this checkout closes, reopens and mentions, oldest first.\n\n" +
			"It needs no forge. RANGE is as for git log, and is all of HEAD's history by default.\n" +
			"The text leaves out commits that refer to nothing; --json lists every commit.",
		Example: "  landfall scan origin/master..HEAD\n  landfall scan v1.0.0.. --json",
		RunE: func(cmd *cobra.Command, revisions []string) error {
			commits, err := a.scan(cmd.Context(), revisions)
			if err != nil {
				return err
			}
			return Print(a, commits, func() string { return scanText(commits) })
		},
	}
	a.JSONFlag(cmd)
	return cmd
}

func (a *App) scan(ctx context.Context, revisions []string) ([]scanned, error) {
	parser, err := a.localParser(ctx)
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"--end-of-options"}, revisions, []string{"--"})
	if len(revisions) == 0 {
		args = []string{"--ignore-missing", "HEAD", "--"} // a new repository has no HEAD yet
	}
	commits, none := []scanned{}, []int{}
	err = a.Checkout().Log(ctx, args, func(c forge.Commit) {
		refs := parser.Parse(c.Message)
		if refs.Refused != "" {
			a.warn(fmt.Sprintf("commit %s is left out: %s", forge.Short(c.SHA), refs.Refused))
		}
		s := scanned{
			SHA: strings.Clone(c.SHA), Closes: append(none, refs.Closes...), Reopens: append(none, refs.Reopens...),
			Mentions: append(none, refs.Mentions...),
		}
		if !a.JSON && s.refers() {
			s.subject = strings.Clone(c.Subject())
		}
		commits = append(commits, s)
	})
	if err != nil && strings.Contains(err.Error(), "revision") {
		err = fmt.Errorf("%w; give a range that git log takes here, such as origin/master..HEAD", err)
	}
	slices.Reverse(commits)
	return commits, err
}

// localParser knows this repository by name and address, where the settings or the remote tell them.
func (a *App) localParser(ctx context.Context) (*references.Parser, error) {
	origin := a.Checkout().Origin(ctx)
	var err error
	if len(a.repos) > 0 || a.RepoVariable() != "" {
		origin.Repo, err = a.RepoName(ctx)
		if err != nil {
			return nil, err
		}
	}
	if given := cmp.Or(a.ForgeURL(), origin.URL); given != "" {
		origin.URL, err = connect.CleanURL(given)
		if err != nil {
			return nil, usageError{err}
		}
	}
	cfg, err := a.LocalConfig(ctx)
	if err != nil {
		a.warn(fmt.Sprintf("only the built-in keywords are read, because of: %v", err))
	}
	words := cfg.Converge.Keywords
	return references.NewParser(origin.URL, origin.Repo).WithKeywords(words.Close, words.Reopen), nil
}

func (s scanned) refers() bool { return len(s.Closes)+len(s.Reopens)+len(s.Mentions) > 0 }

func scanText(commits []scanned) string {
	var b strings.Builder
	for _, c := range commits {
		if !c.refers() {
			continue
		}
		b.WriteString(forge.Short(c.SHA))
		for i, issues := range [][]int{c.Closes, c.Reopens, c.Mentions} {
			if len(issues) > 0 {
				b.WriteString([]string{"  closes #", "  reopens #", "  mentions #"}[i] + joinNumbers(issues, " #"))
			}
		}
		b.WriteString("  | " + markdown.Line(c.subject) + "\n")
	}
	return cmp.Or(b.String(), fmt.Sprintf("No commit refers to an issue. Commits read: %d.", len(commits)))
}
