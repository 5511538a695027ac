package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/workerlog"
)

// Speaker says the entries of one attempt, in as few comments as it can. It is not safe for concurrent use.
type Speaker struct {
	View    *view.View
	Apply   *change.Applier
	Issue   int
	Attempt contract.Attempt
	Run     workerlog.Run
	// Secrets are removed from all that it says.
	Secrets []string
	// Report is as of the last Read.
	Report workerlog.Report

	// posted is the comment of its own claim, until that is known to have won.
	posted int64
}

// Read reads what has been said on the attempt.
func (s *Speaker) Read(ctx context.Context) error {
	report, err := workerlog.Read(ctx, s.View, s.Issue, s.Attempt)
	if err == nil {
		s.Report = report
	}
	return err
}

// Ended reports whether the attempt's end has been said for good.
func (s *Speaker) Ended() bool {
	return s.Report.End != nil && s.Report.End.Kind != workerlog.FailedProof
}

// Holds reports whether the claim is this speaker's own. A person is known by their account.
func (s *Speaker) Holds(ctx context.Context) (bool, error) {
	claim := s.Report.Claim
	if claim == nil || claim.Run != s.Run || s.Run != (workerlog.Run{}) {
		return claim != nil && claim.Run == s.Run, nil
	}
	me, err := s.View.Voice.Me(ctx)
	return err == nil && (me.Login == "" || me.Is(claim.Comment.Author.Login)), err
}

// Claim asks for the attempt, unless it is taken, and looks again: of two that both asked, the earlier wins, and the
// later takes its comment back. It can be repeated.
func (s *Speaker) Claim(ctx context.Context, used workerlog.Usage) error {
	if s.Report.Claim == nil && s.posted == 0 {
		posted, err := s.add(ctx, workerlog.Entry{Kind: workerlog.Claim, Usage: used})
		if err != nil {
			return err
		}
		s.posted = posted
	}
	if s.Report.Claim == nil {
		err := s.Read(ctx)
		if err != nil {
			return err
		}
	}
	if s.posted != 0 && s.Report.Claim != nil && s.Report.Claim.Comment.ID != s.posted {
		err := s.write(ctx, "delete comment", "another claim came first", func(ctx context.Context) error {
			return s.View.Repo.DeleteComment(ctx, s.posted)
		})
		if err != nil {
			return err
		}
	}
	s.posted = 0
	return nil
}

// Beat is a sign of life on the claim, with a line of progress. A figure that used lacks stays as it was.
func (s *Speaker) Beat(ctx context.Context, used workerlog.Usage, progress string) error {
	claim := s.Report.Claim
	if claim.Comment.ID == 0 {
		_, err := s.add(ctx, workerlog.Entry{Kind: workerlog.Claim})
		return err
	}
	lock, free := s.lockClaim(ctx)
	if !free {
		return nil // the process that holds it is writing a sign of life
	}
	defer func() { _ = lock.Unlock() }() // it ends with the process at the latest
	comment, err := s.View.Repo.Comment(ctx, claim.Comment.ID)
	if err != nil {
		return err
	}
	beat, _ := workerlog.Parse(comment)
	if beat.Claimed {
		return change.Refuse("Attempt %d of wave %d is over: stop work on it. Nothing was changed.", s.Attempt.Number, s.Issue)
	}
	beat = workerlog.Entry{Kind: workerlog.Claim, Beats: beat.Beats + 1, Usage: s.latest(used), Notes: progress}
	beat = s.sign(beat)
	beat.Run = claim.Run
	return s.edit(ctx, beat, "a heartbeat")
}

// Say says any entry but a claim. An ending takes the place of the speaker's own claim.
func (s *Speaker) Say(ctx context.Context, said workerlog.Entry) error {
	edited, err := s.replaceClaim(ctx, said)
	if edited || err != nil {
		return err
	}
	_, err = s.add(ctx, said)
	if _, isStatus := said.Status(); err != nil || isStatus || s.Report.Claim == nil || s.Report.Claim.Comment.ID != 0 {
		return err
	}
	// A claim that stayed pending could keep the head from being merged. The proofs' own statuses say how they went.
	return s.setStatus(ctx, forge.Status{Context: workerlog.Context, State: forge.Success, Description: "the run is over"})
}

func (s *Speaker) replaceClaim(ctx context.Context, said workerlog.Entry) (edited bool, err error) {
	claim := s.Report.Claim
	ends := said.Kind != workerlog.FailedProof && said.Kind != workerlog.Proved && said.Kind != workerlog.Ready
	if !ends || claim == nil || claim.Comment.ID == 0 || claim.Claimed {
		return false, nil
	}
	own, err := s.Holds(ctx)
	if !own {
		return false, err
	}
	lock, free := s.lockClaim(ctx)
	if !free { // a heartbeat is on its way, and could undo an edit
		return false, nil
	}
	defer func() { _, _ = lock.Unlock(), os.Remove(lock.Path()) }() // no heartbeat follows an ending
	said.Claimed, said.Usage = true, s.latest(said.Usage)
	err = s.edit(ctx, s.sign(said), fmt.Sprintf("%s, attempt %d", said.Kind, s.Attempt.Number))
	if errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrForbidden) {
		return false, nil
	}
	return true, err
}

// lockClaim keeps this machine's other processes from editing the claim, since no forge edits on a condition.
// It is not free if one of them holds on to it.
func (s *Speaker) lockClaim(ctx context.Context) (lock *flock.Flock, free bool) {
	const patience = 5 * time.Second
	key := sha256.Sum256(fmt.Append(nil, s.View.Repo.Links().Home(), s.Report.Claim.Comment.ID))
	lock = flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("landfall-claim-%x.lock", key[:8])), flock.SetPermissions(0o644))
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	return lock, !errors.Is(err, context.DeadlineExceeded)
}

// latest fills in what was reported earlier, which an edit would otherwise wipe out.
func (s *Speaker) latest(used workerlog.Usage) workerlog.Usage {
	if used.Units == 0 {
		used.Units, used.Measured = s.Report.Units, s.Report.Measured
	}
	used.Spend = contract.Spend{USD: cmp.Or(used.Spend.USD, s.Report.Spend.USD), Tokens: cmp.Or(used.Spend.Tokens, s.Report.Spend.Tokens)}
	return used
}

func (s *Speaker) sign(said workerlog.Entry) workerlog.Entry {
	said.Wave, said.Attempt, said.Run = s.Issue, s.Attempt.Number, s.Run
	said.Notes = workerlog.Redact(&s.Attempt, said.Notes, s.Secrets...)
	return said
}

func (s *Speaker) write(ctx context.Context, action, reason string, do func(context.Context) error) error {
	return s.Apply.Apply(ctx, change.Change{Action: action, Subject: voice.Subject(s.Issue), Reason: reason, Do: do})
}

func (s *Speaker) edit(ctx context.Context, said workerlog.Entry, reason string) error {
	return s.write(ctx, "edit comment", reason, func(ctx context.Context) error {
		return s.View.Repo.EditComment(ctx, s.Report.Claim.Comment.ID, said.Body())
	})
}

// add posts a new comment and returns its id, or for a proving attempt, a status where that will do.
func (s *Speaker) add(ctx context.Context, said workerlog.Entry) (id int64, err error) {
	said = s.sign(said)
	if status, fits := said.Status(); fits && s.Attempt.Task == contract.Prove && s.Attempt.Head != "" {
		return 0, s.setStatus(ctx, status)
	}
	err = s.write(ctx, "comment", fmt.Sprintf("%s, attempt %d", said.Kind, said.Attempt), func(ctx context.Context) error {
		comment, err := s.View.Voice.Post(ctx, s.Issue, said.Body())
		id = comment.ID
		return err
	})
	return id, err
}

func (s *Speaker) setStatus(ctx context.Context, status forge.Status) error {
	return s.write(ctx, "set status", status.Description, func(ctx context.Context) error {
		return s.View.Repo.SetStatus(ctx, s.Attempt.Head, status)
	})
}
