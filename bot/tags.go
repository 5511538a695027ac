package bot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/tags"
)

func tagRules() []rule {
	keeper := new(tags.Keeper)
	return []rule{{
		name: "tags", wakes: []forge.EventKind{forge.EventPush, forge.EventTag},
		inputs: func(p *pass) string { return tags.Fingerprint(p.View) },
		run: func(ctx context.Context, p *pass) error {
			warnings, err := keeper.Keep(ctx, p.View, p.apply, p.events)
			p.outcome.Warnings = append(p.outcome.Warnings, warnings...)
			p.owes = keeper.Owes()
			return err
		},
	}}
}

const tagUsage = "[latest|audit] [NAMESPACE]"

func tagCommands() []command {
	return []command{{
		name: "tag", usage: tagUsage, help: "Show the latest release tags, or compare the tags with the version history.",
		onPulls: true, run: answerTag,
	}}
}

func answerTag(ctx context.Context, p *pass, c call) (string, error) {
	verb, namespace, prerelease := "latest", "", false
	for i, arg := range c.args {
		word := strings.TrimPrefix(strings.Trim(arg, "`"), "--")
		switch lower := strings.ToLower(word); {
		case i == 0:
			verb = lower
		case lower == "namespace":
		case lower == "prerelease":
			prerelease = true
		case namespace == "":
			namespace = strings.TrimPrefix(word, "namespace=")
		default:
			verb = ""
		}
	}
	var reply string
	var err error
	repo := tags.OnForge(p.View, tags.Options{})
	switch verb {
	case "latest":
		reply, err = answerLatest(ctx, p, repo, namespace, prerelease)
	case "audit":
		reply, err = answerAudit(ctx, repo, namespace)
	default:
		err = change.Refuse("Nothing was done: write `/tag %s`. "+
			"To create or move a tag, run `landfall tag ensure` or `landfall tag repair` at a terminal.", tagUsage)
	}
	if errors.Is(err, tags.ErrUsage) {
		err = change.Refuse("Nothing was done.\n\n%s", markdown.Block(err.Error()))
	}
	if warnings := repo.Warnings(); err == nil && len(warnings) > 0 {
		reply += "\n\n" + markdown.Block(markdown.Clip(strings.Join(warnings, "\n"), 4000))
	}
	return reply, err
}

func answerLatest(ctx context.Context, p *pass, repo *tags.Repository, namespace string, prerelease bool) (string, error) {
	names := []string{namespace}
	if namespace == "" {
		var err error
		names, err = repo.Namespaces(ctx)
		if err != nil {
			return "", err
		}
	}
	var lines []string
	for _, name := range names {
		latest, err := repo.Latest(ctx, name, prerelease)
		switch {
		case err != nil:
			return "", err
		case latest.Tag == "":
			lines = append(lines, fmt.Sprintf("%s has no release tag yet.", markdown.Code(latest.Namespace)))
		default:
			lines = append(lines, fmt.Sprintf("The latest tag of %s is [%s](<%s>).",
				markdown.Code(latest.Namespace), markdown.Code(latest.Tag), p.Repo.Links().Tag(latest.Tag)))
		}
	}
	return strings.Join(firstLines(lines), "\n\n"), nil
}

func answerAudit(ctx context.Context, repo *tags.Repository, namespace string) (string, error) {
	report, err := repo.Audit(ctx, namespace)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, f := range report.Findings {
		lines = append(lines, markdown.Clip(fmt.Sprintf("%s: %s", f.Kind, f.Message), 400))
	}
	if len(lines) > 0 {
		return fmt.Sprintf("The tags do not agree with the version history.\n\n%s\n\n`landfall tag repair --dry-run` shows what can be mended.",
			markdown.Block(strings.Join(firstLines(lines), "\n"))), nil
	}
	for _, ns := range report.Namespaces {
		switch {
		case ns.VersionFile == "":
			lines = append(lines,
				fmt.Sprintf("- %s has no `version_file`, so only its tags' names and reach were checked.", markdown.Code(ns.Name)))
		case !ns.Follows:
			lines = append(lines, fmt.Sprintf("- Of %s, only the tags' names and reach were checked.", markdown.Code(ns.Name)))
		default:
			lines = append(lines, fmt.Sprintf("- The tags of %s agree with %s.", markdown.Code(ns.Name), markdown.Code(ns.VersionFile)))
		}
	}
	return "The tag audit has no findings.\n\n" + strings.Join(firstLines(lines), "\n"), nil
}

// firstLines keeps a list within one comment.
func firstLines(lines []string) []string {
	const most = 50
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
}
