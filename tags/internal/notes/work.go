package notes

import (
	"slices"
	"strconv"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/references"
	"landfall/tags/internal/version"
)

// Work is one thing that landed: a pull request, a wave or a commit.
type Work struct {
	// Title is a pull request's or a wave's, or else the commit's subject.
	Title version.Note
	// Pull and Wave are 0 where there is none.
	Pull, Wave int
	// Commits are oldest first, with a merge after what it brought in.
	Commits []forge.Commit
	// Says holds the references of its pull request's text and then of its commits, as far as they speak for the repository.
	Says []references.Refs
	// Closes is set by Close.
	Closes []int
}

var (
	waveTrailer = lazy.Compile(`(?im)^Wave:[ \t]*#?(\d{1,9})[ \t]*\r?$`)
	waveBranch  = lazy.Compile(`^Merge .*(?:'|from |/)wave/(\d{1,9})\b`)
	waveTitle   = lazy.Compile(`^Wave (\d{1,9}): (.+)$`)
)

// Gather groups a span's commits, oldest first, and leaves out the reverted pairs. landed maps a commit
// to the pull request that it came from, where its message does not say so.
func Gather(commits []forge.Commit, landed map[string]int) []Work {
	stands := map[string]bool{}
	for _, c := range Standing(commits) {
		stands[c.SHA] = true
	}
	g := gathering{graph: newGraph(commits), stands: stands, landed: landed}
	g.addLine(g.line, 0)
	return g.work
}

type gathering struct {
	*graph
	stands map[string]bool
	landed map[string]int
	work   []Work
}

func (g *gathering) noteOf(c forge.Commit) version.Note {
	note := version.NoteOf(c)
	if pull := g.landed[c.SHA]; pull > 0 {
		note.Pull = pull
	}
	return note
}

// addLine takes commits that belong to a wave, if that is not 0.
func (g *gathering) addLine(line []forge.Commit, wave int) {
	for _, c := range line {
		note := g.noteOf(c)
		w := Work{Title: note, Pull: note.Pull, Wave: waveOf(c, wave)}
		merge, nested := len(c.Parents) > 1, false
		if merge && (note.Pull > 0 || note.IsTyped()) && !merging().MatchString(note.Subject) {
			g.each(c, func(inner forge.Commit) {
				nested = nested || inner.SHA != c.SHA && g.noteOf(inner).Pull > 0
				if g.stands[inner.SHA] {
					w.Commits = append(w.Commits, inner)
				}
			})
		}
		switch {
		case merge && (w.Commits == nil || nested): // it has no title, or brings in pull requests that have their own
			g.addLine(g.brought[c.SHA], w.Wave)
			w.Title, w.Wave, w.Commits = version.Note{}, 0, []forge.Commit{c}
		case !merge:
			w.Commits = []forge.Commit{c}
		}
		if g.stands[c.SHA] {
			g.add(w)
		}
	}
}

// add joins the commits of one wave, and of one pull request that was rebased.
func (g *gathering) add(w Work) {
	w.Retitle(w.Title)
	if w.Pull > 0 || w.Wave > 0 {
		same := func(other Work) bool { return other.Pull == w.Pull && (w.Pull > 0 || other.Wave == w.Wave) }
		if i := slices.IndexFunc(g.work, same); i >= 0 && (w.Pull == 0 || g.landed[w.Commits[0].SHA] > 0) {
			g.work[i].Commits = append(g.work[i].Commits, w.Commits...)
			return
		}
	}
	g.work = append(g.work, w)
}

func waveOf(c forge.Commit, inherited int) int {
	m := waveBranch().FindStringSubmatch(c.Subject())
	if m == nil && strings.Contains(strings.ToLower(c.Message), "wave:") {
		m = waveTrailer().FindStringSubmatch(references.OwnWords(c.Message))
	}
	if m == nil {
		return inherited
	}
	wave, _ := strconv.Atoi(m[1]) // it has nine digits at most
	return wave
}

// Retitle sets the title. That of a wave's pull request loses the wave's number.
func (w *Work) Retitle(title version.Note) {
	w.Title = title
	if m := waveTitle().FindStringSubmatch(title.Subject); m != nil {
		w.Title = version.ReadSubject(m[2])
		w.Wave, _ = strconv.Atoi(m[1]) // it has nine digits at most
	}
}

// Apart gives each commit as work of its own, for a wave whose title is not known.
func (w Work) Apart() (work []Work) {
	for _, c := range w.Commits {
		work = append(work, Work{Title: version.NoteOf(c), Commits: []forge.Commit{c}})
	}
	return work
}

// Close gives each issue to the work that closed it, unless later work reopened it.
func Close(work []Work) {
	closer := map[int]int{}
	for i, w := range work {
		for _, refs := range w.Says {
			for _, issue := range refs.Closes {
				closer[issue] = i
			}
			for _, issue := range refs.Reopens {
				delete(closer, issue)
			}
		}
	}
	for issue, i := range closer {
		if issue != work[i].Pull {
			work[i].Closes = append(work[i].Closes, issue)
		}
	}
	for _, w := range work {
		slices.Sort(w.Closes)
	}
}
