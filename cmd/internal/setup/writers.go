package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
)

const indent = "         "

// writers says who counts as a writer, and who cannot be placed.
func (e *exam) writers(ctx context.Context) error {
	if !e.HasToken {
		return nil
	}
	roster, err := e.v.Voice.Roster(ctx)
	if err != nil {
		return err
	}
	named := e.v.Config.Maintainers
	certain, unplaced := slices.Concat(roster.Writers, named), []string{}
	// What a forge tells this token alone, it may not tell the bot's or a job's.
	var confirmed []string
	for _, login := range without(roster.Unplaced, named) {
		writer, err := e.v.Voice.IsWriter(ctx, forge.User{Login: login})
		switch {
		case err != nil:
			return err
		case writer:
			confirmed = append(confirmed, login)
		default:
			unplaced = append(unplaced, login)
		}
	}
	certain = sortedLogins(certain, confirmed)
	e.add(OK, "writers", "these count as writers: "+cmp.Or(strings.Join(certain, ", "), "nobody"), "")
	if !roster.Mixed {
		e.strayMaintainers(roster)
		return nil
	}
	line := func(logins ...[]string) string {
		return fmt.Sprintf("maintainers: [%s]", strings.Join(sortedLogins(logins...), ", "))
	}
	switch onlyHere := without(certain, named); {
	case len(unplaced) > 0:
		e.add(Warning, "writers",
			"the forge does not tell this token whether these may write, "+
				"so their commands are refused and their marks do not count: "+strings.Join(unplaced, ", "),
			"add this line to .landfall.yml, and add to it each of those who does write, workers' accounts and the server's bot too:\n"+
				indent+line(certain))
	case len(onlyHere) > 0:
		e.Note("writers",
			"a team here may not write code, so another token, such as a CI job's, may be unable to place "+strings.Join(onlyHere, ", "),
			"add this line to .landfall.yml:\n"+indent+line(certain))
	}
	e.strayMaintainers(roster)
	return nil
}

// strayMaintainers finds the names in the config that the forge does not list, such as of those who have left.
func (e *exam) strayMaintainers(roster forge.Roster) {
	stray := without(e.v.Config.Maintainers, slices.Concat(roster.Writers, roster.Unplaced))
	if len(stray) > 0 && !roster.Partial {
		e.add(Warning, "writers",
			"maintainers names "+strings.Join(stray, ", ")+", whom the forge does not list for this repository, and they count all the same",
			"check the spelling, and take off whoever has left")
	}
}

func without(logins, others []string) []string {
	return slices.DeleteFunc(slices.Clone(logins), func(login string) bool { return slices.ContainsFunc(others, forge.User{Login: login}.Is) })
}

func sortedLogins(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return slices.CompactFunc(all, strings.EqualFold)
}
