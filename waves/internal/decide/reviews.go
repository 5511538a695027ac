package decide

import (
	"fmt"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/slash"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/history"
	"landfall/waves/internal/wave"
)

// gatherReviews is how long a request for changes waits for others, so that they make one correction.
const gatherReviews = time.Minute

// ReviewID is the id under which a wave records that a review has been acted on.
func ReviewID(r forge.Review) string { return fmt.Sprint("review:", r.ID) }

// standing lists each writer's last verdict, if it is of one state.
func standing(reviews []Review, state forge.ReviewState) []forge.Review {
	var all []forge.Review
	for _, r := range reviews {
		all = append(all, r.Review)
	}
	return slices.DeleteFunc(forge.Standing(all), func(r forge.Review) bool { return r.State != state })
}

// Unheeded lists the reviews that the next correction is to have. First come the requests for changes that have not been
// acted on, and whose authors still stand by them. Then come the reviews that only comment, of all who ask for that
// correction: a single line comment is such a review, and the pull request's own author can give no other.
func Unheeded(w *contract.Wave, reviews []Review) []Review {
	rejections := standing(reviews, forge.ChangesRequested)
	var requests, comments []Review
	for _, r := range reviews {
		stands := slices.ContainsFunc(rejections, func(last forge.Review) bool { return last.Author.Is(r.Author.Login) })
		switch {
		case r.Dismissed || w.Handled(ReviewID(r.Review)):
		case r.State == forge.ChangesRequested && stands, r.State == forge.CommentOnly && saysRevise(r.Body):
			requests = append(requests, r)
		case r.State == forge.CommentOnly:
			comments = append(comments, r)
		}
	}
	comments = slices.DeleteFunc(comments, func(r Review) bool {
		requested := func(request Review) bool { return r.Author.Is(request.Author.Login) }
		revised := func(m contract.Remark) bool { return m.SendsBack() && m.After == w.LastNumber() && r.Author.Is(m.By) }
		return !slices.ContainsFunc(requests, requested) && !slices.ContainsFunc(w.Exchange, revised)
	})
	return append(requests, comments...)
}

// saysRevise is for a review's text, which is no comment, and so is not searched for commands.
func saysRevise(text string) bool {
	return len(slash.Parse(text, func(name string) bool { return name == command.Revise{}.Name() })) > 0
}

func (t *turn) takeIn(reviews []Review) {
	for _, r := range reviews {
		remark := contract.Remark{
			Kind: contract.Reviewed, By: r.Author.Login, Text: markdown.Clip(r.Body, command.MaxText), Lines: r.Lines, Head: r.Commit,
		}
		if r.State == forge.CommentOnly {
			remark.Kind = contract.Revised
		}
		t.apply(wave.Remark{Remark: remark, Aside: r.State == forge.CommentOnly && !saysRevise(r.Body)}, r.Author.Login+" has requested changes")
		t.c.Wave().Obeyed(ReviewID(r.Review), 0)
	}
}

// noteReviews puts requests for changes into the brief of a correction that has yet to start. A blocked
// wave leaves them be, since it may go straight back to review.
func noteReviews(t *turn) bool {
	if t.c.Phase != contract.Queued || !t.correctable() {
		return false
	}
	reviews, known := t.reviews(wave.OwnPull(t.Refs, t.c, t.Pulls[t.issue]))
	news := Unheeded(t.c.Wave(), reviews)
	t.takeIn(news)
	return !known || len(news) > 0
}

// noNewReviews sends the work back a minute after the first new request for changes.
func noNewReviews(t *turn, work candidate) bool {
	reviews, known := t.reviews(work.pull)
	news := Unheeded(t.c.Wave(), reviews)
	// A person who built the wave is only told of a request for changes. A /revise sends their work back, as it does in a comment.
	revises := slices.ContainsFunc(news, func(r Review) bool { return saysRevise(r.Body) })
	if !known || len(news) == 0 || !t.correctable() && !revises {
		return !known
	}
	until := slices.MinFunc([]time.Time{news[0].Submitted, t.Now}, time.Time.Compare).Add(gatherReviews)
	t.wait(contract.Wait{Kind: contract.ForReviews, Until: until, Pull: work.pull.Number})
	if !t.Now.Before(t.waiting.Until) && !t.noteChecks(work) {
		t.takeIn(news)
		t.sendBack(news[0].Author.Login)
	}
	return true
}

// noRejection leaves the last word to whoever has requested changes.
func noRejection(t *turn, work candidate) bool {
	rejections := standing(t.Reviews[t.issue], forge.ChangesRequested)
	if len(rejections) == 0 {
		return false
	}
	t.poll() // Gitea tells nobody of a dismissal
	reviewer := rejections[0].Author.Login
	wait := contract.Wait{Kind: contract.ForApproval, Who: reviewer, Pull: work.pull.Number, Detail: reviewer}
	if !t.correctable() { // the next step is the builder's
		wait.Who = responsible(t.c)
	}
	return t.wait(wait)
}

// revisionMade leaves the merge to a writer who has sent work back without a review that stands, if its agent has added nothing since.
func revisionMade(t *turn, work candidate) bool {
	for _, r := range t.c.Wave().Exchange {
		approves := func(a forge.Review) bool { return a.Author.Is(r.By) && a.Submitted.After(r.At) }
		if r.Kind == contract.Revised && t.correctable() && work.unchangedSince(r.Head) &&
			!slices.ContainsFunc(standing(t.Reviews[t.issue], forge.Approved), approves) {
			t.poll()
			return t.wait(contract.Wait{Kind: contract.ForMerge, Who: r.By, Pull: work.pull.Number, Head: work.head, Detail: r.By})
		}
	}
	return false
}

// unchangedSince reports whether only plain merges, and commits that start CI, follow one of the branch's commits.
// A merge with a trailer holds an agent's work.
func (work candidate) unchangedSince(commit string) bool {
	at := slices.IndexFunc(work.ahead, func(c forge.Commit) bool { return c.SHA == commit })
	isWork := func(c forge.Commit) bool {
		return (len(c.Parents) < 2 || len(history.Trailers(c.Message)) > 0) && !startsCI(c)
	}
	return at >= 0 && !slices.ContainsFunc(work.ahead[at+1:], isWork)
}

// approved spares a wave the proving runs while its base's protection lacks approvals.
func approved(t *turn, work candidate) bool {
	rules, known := t.mergeRules()
	if !known || work.pull.Number == 0 || len(standing(t.Reviews[t.issue], forge.Approved)) >= rules.Approvals {
		return !known
	}
	return t.awaitApproval(work)
}

func (t *turn) awaitApproval(work candidate) bool {
	t.poll()
	return t.wait(contract.Wait{Kind: contract.ForApproval, Who: responsible(t.c), Pull: work.pull.Number})
}
