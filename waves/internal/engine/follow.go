package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/history"
	"landfall/waves/internal/scope"
	"landfall/waves/internal/store"
)

// cursorPrefix holds, for each branch, how far its commits have been held against the waves.
const cursorPrefix = "refs/landfall/waves/"

func cursorRef(branch string) string {
	return cursorPrefix + strings.NewReplacer("%", "%25", "/", "%2F").Replace(branch)
}

// arrival is what has come to a branch since its cursor.
type arrival struct {
	branch, from, head string
	commits            []forge.Commit
}

// watched lists the branches on which commits count as landed: the config's, and the given bases.
func (s *session) watched(bases ...string) []string {
	var names []string
	for _, name := range slices.Concat(bases, s.v.Watched()) {
		if !slices.Contains(names, name) && (slices.Contains(bases, name) || contract.OfBranch(name) == 0) {
			names = append(names, name)
		}
	}
	return names
}

// arrivals reads the branches that are ahead of their cursors. Without follow it only notes those that are not.
func (s *session) arrivals(ctx context.Context, follow bool) ([]arrival, error) {
	live, err := s.live(ctx)
	if err != nil || s.ledger.Head() == "" {
		return nil, err
	}
	var bases []string
	var oldest *contract.Wave
	for _, e := range live {
		if !e.Sound() {
			continue
		}
		if base := s.base(e.Contract); !slices.Contains(bases, base) {
			bases = append(bases, base)
		}
		if w := e.Contract.Wave(); w.BaseCommit != "" && (oldest == nil || w.AdmittedAt.Before(oldest.AdmittedAt)) {
			oldest = w
		}
	}
	var found []arrival
	for _, branch := range s.watched(bases...) {
		a := arrival{branch: branch, from: cmp.Or(s.mem.cursors[branch], s.v.Refs.Targets[cursorRef(branch)]), head: s.v.Refs.Branch(branch)}
		if s.followed[branch] = a.from; !follow || a.head == "" || a.from == a.head {
			continue
		}
		if a.from == "" && oldest != nil {
			a.from = oldest.Since(branch)
		}
		if a.commits, err = s.history.Range(ctx, a.head, a.from); err != nil {
			return nil, err
		}
		s.followed[branch], found = a.head, append(found, a)
	}
	return found, nil
}

// concerned returns the open waves that arrivals may have brought commits of.
func (s *session) concerned(ctx context.Context, arrivals []arrival) (map[int]bool, error) {
	named, ids := map[int]bool{}, map[string]bool{}
	for _, a := range arrivals {
		for _, c := range a.commits {
			ids[c.SHA], named[history.Merges(c)] = true, true
			for _, issue := range history.Named(s.parser, c.Message) {
				named[issue] = true
			}
		}
	}
	live, err := s.live(ctx)
	if err != nil || len(ids) == 0 || len(live) == 0 {
		return nil, err
	}
	if _, err := s.readPulls(ctx); err != nil {
		return nil, err
	}
	for _, p := range s.mem.pulls {
		for _, issue := range s.namedBy(p) {
			named[issue] = named[issue] || ids[p.MergeSHA]
		}
	}
	concerned := map[int]bool{}
	for _, e := range live {
		if named[e.Issue] || ids[s.v.Refs.Branch(contract.Branch(e.Issue))] {
			concerned[e.Issue] = true
		}
	}
	return concerned, nil
}

func (s *session) moveCursors(ctx context.Context, arrivals []arrival) error {
	for _, a := range arrivals {
		ref := cursorRef(a.branch)
		err := s.do(ctx, "move cursor", ref, "the waves have seen "+forge.Short(a.head), func(ctx context.Context) error {
			return s.v.Git.Push(ctx, gitremote.Update{Ref: ref, Old: s.v.Refs.Targets[ref], New: a.head}, nil)
		})
		switch {
		case errors.Is(err, gitremote.ErrRefused):
			s.mem.cursors[a.branch] = a.head
		case err == nil:
			s.v.Refs.Targets[ref] = a.head
			delete(s.mem.cursors, a.branch)
		case !errors.Is(err, gitremote.ErrStale): // another pass has moved it
			return err
		}
	}
	return nil
}

// mostListed bounds a list of commits or files in a comment.
const mostListed = 20

// reportTrespass tells each wave of the commits that have landed on its locks and are not its own.
func (s *session) reportTrespass(ctx context.Context, arrivals []arrival) error {
	live, err := s.live(ctx)
	if err != nil {
		return err
	}
	holders := slices.DeleteFunc(slices.Clone(live), func(e store.Entry) bool { return !e.Sound() || !e.Contract.Phase.HoldsLocks() })
	for _, a := range arrivals {
		if len(holders) == 0 || len(a.commits) == 0 {
			continue
		}
		changed, err := s.history.Changed(ctx, a.head, a.from)
		for _, e := range holders {
			if err == nil && len(s.locked(e.Contract, changed)) > 0 {
				err = s.trespass(ctx, e.Contract, a)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// locked returns the files that a wave's locks cover.
func (s *session) locked(c *contract.Contract, files []string) []string {
	shared := scope.NewSet(s.settings().Shared...)
	return slices.DeleteFunc(scope.NewSet(s.locks(c)...).Filter(files), shared.Match)
}

func (s *session) trespass(ctx context.Context, c *contract.Contract, a arrival) error {
	work, err := s.own(ctx, c, c.Phase == contract.Review)
	if err != nil {
		return err
	}
	since := cmp.Or(c.Wave().Since(a.branch), a.from)
	for _, attempt := range c.Wave().Attempts {
		if attempt.Task == contract.Build && a.branch == s.base(c) {
			since = attempt.BaseCommit
		}
	}
	whileHeld, err := s.history.Range(ctx, a.head, since)
	if err != nil {
		return err
	}
	held, own := history.IDs(whileHeld), history.IDs(work.Landed)
	var lines []string
	last := ""
	for _, commit := range a.commits {
		if len(commit.Parents) > 1 || !slices.Contains(held, commit.SHA) || slices.Contains(own, commit.SHA) ||
			slices.Contains(history.Named(s.parser, commit.Message), c.Issue()) || len(lines) == mostListed {
			continue
		}
		paths, err := s.history.Paths(ctx, commit.SHA)
		if err != nil {
			return err
		}
		if files := s.locked(c, paths); len(files) > 0 {
			last = commit.SHA
			lines = append(lines, fmt.Sprintf("- [%s](%s) changes %s", forge.Short(last), s.v.Repo.Links().Commit(last), some(files)))
		}
	}
	if last == "" {
		return nil
	}
	text := fmt.Sprintf("**Other work has landed on %s inside this wave's locks.**\n\n%s\n\nMerge %[1]s into the wave's work before it lands.",
		markdown.Code(a.branch), strings.Join(lines, "\n"))
	return forge.Ignore(s.say(ctx, c.Issue(), voice.Mark{Kind: "trespass", Key: last}, text, forge.Short(last)+" touches the wave's locks"), forge.ErrNotFound)
}

// some quotes the first of many paths.
func some(paths []string) string {
	if len(paths) > mostListed {
		return fmt.Sprintf("%s and %d more", markdown.Codes(paths[:mostListed]), len(paths)-mostListed)
	}
	return markdown.Codes(paths)
}
