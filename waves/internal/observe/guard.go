package observe

import (
	"context"
	"fmt"
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/render"
	"landfall/waves/internal/wave"
)

// Guard holds diffs against scopes. Anyone who can push can post a status, so none is ever believed.
type Guard struct {
	*source
	pulls    *Pulls
	statuses *Statuses
	comments *Comments
	memory   *Memory
}

// Judgement is the status that a commit should have.
type Judgement struct {
	SHA     string
	Status  forge.Status
	Verdict guard.Verdict
	// Tell, if set, is the wave whose issue hears of the verdict, for which a status has little room.
	Tell int
}

// head is a commit that would come to a base, and the waves that it answers to.
type head struct {
	sha, base string
	issues    []int
	// branch is the wave whose branch it is, or 0.
	branch int
}

// heads lists what is to be judged for a wave: its pull requests, and its branch if that has none.
func (g *Guard) heads(ctx context.Context, w *contract.Contract) ([]head, error) {
	refs, issue := g.view.Refs, w.Issue()
	pulls, err := g.pulls.all(ctx)
	if err != nil {
		return nil, err
	}
	own := wave.OwnPull(refs, w, pulls)
	var heads []head
	for _, p := range pulls {
		// A commit has one status, so of several pull requests from the wave's branch only one is judged.
		if !p.Open || wave.FromBranch(p, issue) && p.Number != own.Number {
			continue
		}
		issues, err := g.pulls.heldTo(ctx, p)
		if err != nil {
			return nil, err
		}
		if slices.Contains(issues, issue) {
			heads = append(heads, head{sha: g.pulls.headOf(p), base: p.Base, issues: issues, branch: branchWave(p)})
		}
	}
	tip := wave.Tip(refs, w)
	if own.Number == 0 && tip != "" && tip == refs.Branch(contract.Branch(issue)) && !slices.Contains(wave.Starts(w), tip) {
		heads = append(heads, head{sha: tip, base: wave.Base(refs, w), issues: []int{issue}, branch: issue})
	}
	return heads, nil
}

// Fingerprint sums up all that the verdicts on an open wave rest on. It is "" if there is nothing to judge.
// The status comment records it once they have all passed, so that a process with no memory need not judge them again.
func (g *Guard) Fingerprint(ctx context.Context, w *contract.Contract) (string, error) {
	heads, err := g.heads(ctx, w)
	amendments := len(w.Wave().Amendments)
	if err != nil || len(heads) == 0 && amendments == 0 {
		return "", err
	}
	return render.Fingerprint(fmt.Sprint(heads, w.Wave().Generation, amendments, guard.Rules(g.view.Config, w.Identities.Scope))), nil
}

// Remembered reports whether this process has yet to look at an open wave, whose status comment says that all is well.
func (g *Guard) Remembered(ctx context.Context, w *contract.Contract) (bool, error) {
	if record := g.memory.Wave(w.Issue()); record.File != "" || len(record.pushes) > 0 || w.Phase.Finished() {
		return false, nil
	}
	fingerprint, err := g.Fingerprint(ctx, w)
	if fingerprint == "" {
		return false, err
	}
	note, err := g.comments.Note(ctx, w)
	return note.Checked == fingerprint, err
}

// Verdict judges the pull request or the branch by which a wave would land.
func (g *Guard) Verdict(ctx context.Context, w *contract.Contract, mayRemember bool) (decide.Verdict, error) {
	passed := decide.Verdict{Verdict: guard.Verdict{OK: true}}
	if mayRemember {
		remembered, err := g.Remembered(ctx, w)
		if remembered || err != nil {
			passed.Remembered = true
			return passed, err
		}
	}
	heads, err := g.heads(ctx, w)
	i := slices.IndexFunc(heads, func(h head) bool { return h.branch == w.Issue() })
	if i < 0 {
		return passed, err
	}
	judged, err := g.judgeHead(ctx, w, heads[i])
	if len(judged) == 0 {
		return passed, err
	}
	return decide.Verdict{Verdict: judged[0].Verdict}, err
}

// Branches judges a wave's branch and pull requests, and the pushes to its branch that another has followed.
func (g *Guard) Branches(ctx context.Context, w *contract.Contract) ([]Judgement, error) {
	heads, err := g.heads(ctx, w)
	if err != nil {
		return nil, err
	}
	overtaken, err := g.overtaken(ctx, w)
	if err != nil {
		return nil, err
	}
	var all []Judgement
	for _, h := range append(overtaken, heads...) {
		judged, err := g.judgeHead(ctx, w, h)
		if err != nil {
			return nil, err
		}
		all = append(all, judged...)
	}
	return all, nil
}

// overtaken lists the heads that events have named, which the refs no longer show and which have no verdict.
func (g *Guard) overtaken(ctx context.Context, w *contract.Contract) ([]head, error) {
	var heads []head
	for _, sha := range g.memory.Wave(w.Issue()).pushes {
		if sha == g.view.Refs.Branch(contract.Branch(w.Issue())) || slices.Contains(wave.Starts(w), sha) {
			continue
		}
		statuses, err := g.statuses.On(ctx, sha)
		if err != nil {
			return nil, err
		}
		if _, judged := forge.LatestStatus(statuses, guard.Context); !judged {
			heads = append(heads, head{sha: sha, base: wave.Base(g.view.Refs, w), issues: []int{w.Issue()}})
		}
	}
	return heads, nil
}

// Judged notes that the pushes to a wave's branch have their statuses.
func (g *Guard) Judged(issue int) { g.memory.Wave(issue).pushes = nil }

// judgeHead judges what a head would bring to its base: nothing, if that has it all.
func (g *Guard) judgeHead(ctx context.Context, w *contract.Contract, h head) ([]Judgement, error) {
	base := g.view.Refs.Branch(h.base)
	waves, err := g.contracts(ctx, w, h.issues, h.branch)
	if err != nil || len(waves) == 0 {
		return nil, err
	}
	ahead, err := g.history.Range(ctx, h.sha, base)
	if err != nil || len(ahead) == 0 {
		return nil, err
	}
	changed, err := g.history.Changed(ctx, h.sha, base)
	if err != nil {
		return nil, err
	}
	j := g.judge(h.sha, changed, waves)
	if h.branch == w.Issue() && !w.Phase.Finished() {
		j.Tell = w.Issue()
	}
	return []Judgement{j}, nil
}

func (g *Guard) judge(sha string, changed []string, waves []*contract.Contract) Judgement {
	room := 1000 // the longest description that the forge keeps whole
	if g.view.Repo.Links().Kind == forge.GitHub {
		room = forge.MaxDescription
	}
	verdict := guard.Judge(g.view.Config, changed, waves...)
	return Judgement{SHA: sha, Status: verdict.Status(room), Verdict: verdict}
}

// contracts returns those that work naming these issues is held to: open and cancelled ones, and that of
// the branch it comes from. newer, unless it is nil, stands in for its own file.
func (g *Guard) contracts(ctx context.Context, newer *contract.Contract, issues []int, branch int) ([]*contract.Contract, error) {
	var waves []*contract.Contract
	for _, issue := range issues {
		w := newer
		if w == nil || w.Issue() != issue {
			e, err := g.ledger.Find(ctx, issue)
			if err != nil {
				return nil, err
			}
			w = e.Contract
		}
		if w != nil && w.Builds() && (w.Phase != contract.Landed || issue == branch) {
			waves = append(waves, w)
		}
	}
	return waves, nil
}

// Unadmitted fails a branch that is named for a wave which has no contract.
func (g *Guard) Unadmitted(ctx context.Context, issue int) ([]Judgement, error) {
	tip := g.view.Refs.Branch(contract.Branch(issue))
	ahead, err := g.history.Range(ctx, tip, g.view.Head())
	if err != nil || len(ahead) == 0 {
		return nil, err
	}
	description := fmt.Sprintf("wave %d has no contract: give /admit on its issue", issue)
	return []Judgement{{SHA: tip, Status: forge.Status{Context: guard.Context, State: forge.Failure, Description: description}}}, nil
}
