package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/redact"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/store"
	"landfall/waves/internal/word"
)

// remark is the free text that follows a command.
func (s *session) remark(words []string) string {
	return markdown.Clip(markdown.Line(redact.Text(strings.Join(words, " "), s.opts.Secrets...)), 500)
}

func (s *session) amend(ctx context.Context, e store.Entry, req Request) (string, error) {
	if err := needOpen(e, req); err != nil {
		return "", err
	}
	issue, err := s.readIssue(ctx, req.Issue)
	if err != nil {
		return "", err
	}
	draft, err := s.vetted(ctx, issue, req)
	if err != nil {
		return "", err
	}
	changes := admission.Changes(e.Contract, draft)
	switch {
	case len(changes) == 0:
		return "Nothing to amend: the issue asks for what the contract says. Edit the issue first.", nil
	case draft.Wave().Base != s.base(e.Contract) && e.Contract.Phase.HoldsLocks():
		return "", change.Refuse("Nothing was amended: the base cannot change while the work is under way. Give `/cancel`, then `/dispatch`.")
	}
	err = s.order(ctx, e, req, func(c *contract.Contract, b books) error {
		live, err := s.shelf.Live(ctx, b)
		if err = cmp.Or(err, refuseProblems(cycle(draft, live))); err != nil {
			return err
		}
		admission.Amend(c, draft, req.By, s.now())
		if !c.Phase.HoldsLocks() {
			return nil
		}
		return s.checkLocks(ctx, c, b, "Nothing was amended")
	})
	return "**Amended.**\n\n" + admission.DescribeChanges(changes), err
}

// checkLocks refuses to let a wave hold locks that overlap another's.
func (s *session) checkLocks(ctx context.Context, c *contract.Contract, b books, result string) error {
	live, err := s.shelf.Live(ctx, b)
	if err != nil {
		return err
	}
	board, err := s.board(ctx, live, b.state, b.routes)
	var holders []string
	for _, conflict := range board.Conflicts(c.Issue(), c.Identities.Scope) {
		holders = append(holders, fmt.Sprintf("wave #%d on %s", conflict.Issue, some(conflict.Paths)))
	}
	if len(holders) == 0 {
		return err
	}
	return change.Refuse("%s: the scope overlaps the locks of %s. Give the command again once those are free, or narrow the scope.", result, strings.Join(holders, "; "))
}

func (s *session) hold(ctx context.Context, e store.Entry, req Request) (string, error) {
	if err := needOpen(e, req); err != nil {
		return "", err
	}
	held := len(req.Args) == 0 || !slices.Contains([]string{"cancel", "off", "release"}, strings.ToLower(strings.TrimRight(req.Args[0], ".,:")))
	lead := "The hold is lifted."
	if held {
		lead = "On hold."
	}
	if held == e.Contract.Wave().Held && req.ID == "" {
		return lead, nil
	}
	return lead, s.order(ctx, e, req, func(c *contract.Contract, _ books) error {
		c.Wave().Held = held
		return nil
	})
}

func (s *session) cancelByCommand(ctx context.Context, e store.Entry, req Request) (string, error) {
	evidence, why := "user:"+req.By, strings.TrimSuffix("by "+req.By+": "+s.remark(req.Args), ": ")
	switch {
	case errors.Is(e.Fault, ledger.ErrNewer), e.Fault != nil && !e.Open():
		return "", change.Refuse("Wave %d cannot be changed: %s.", req.Issue, markdown.Code(e.Fault.Error()))
	case e.Fault != nil:
		s.changed[e.Issue] = true
		return "", s.transact(ctx, func(b books) error {
			if now, err := s.shelf.Find(ctx, b, e.Issue); err != nil || !slices.Equal(now.Data, e.Data) {
				return cmp.Or(err, errMoved)
			}
			c := salvage(e)
			note(c, req)
			s.cancel(c, b, evidence, why)
			return b.save(e, c, req.Command, why)
		})
	case e.Sound() && e.Contract.Phase == contract.Cancelled:
		return "", nil
	}
	if err := needOpen(e, req); err != nil {
		return "", err
	}
	return "", s.order(ctx, e, req, func(c *contract.Contract, b books) error {
		s.cancel(c, b, evidence, why)
		return nil
	})
}

// salvage is a copy of a damaged file's last readable version, or else the least that is a contract.
func salvage(e store.Entry) *contract.Contract {
	if e.Contract != nil {
		if data, err := json.Marshal(e.Contract); err == nil {
			if c, err := store.Parse(data, e.Issue); err == nil {
				return c
			}
		}
	}
	c := &contract.Contract{ID: "contract:" + contract.Name(e.Issue), Identities: contract.Identities{Scope: []string{e.Path}}}
	c.Ext.Wave = contract.Wave{Issue: e.Issue, Generation: 1}
	return c
}

func (s *session) done(ctx context.Context, e store.Entry, req Request) (string, error) {
	if e.Sound() && (e.Contract.Phase == contract.Landed || e.Contract.Phase == contract.Review) {
		s.changed[e.Issue] = e.Open()
		return "", nil
	}
	if err := needOpen(e, req); err != nil {
		return "", err
	}
	if err := s.refresh(ctx); err != nil { // the command may be newer than the refs
		return "", err
	}
	work, err := s.own(ctx, e.Contract, true)
	if err != nil {
		return "", err
	}
	var heard word.Heard
	if a := e.Contract.Wave().Running(); a != nil {
		if heard, err = word.Listen(ctx, s.v, e.Issue, a.Number); err != nil {
			return "", err
		}
	}
	return "", s.order(ctx, e, req, func(c *contract.Contract, b books) (err error) {
		switch landed := len(work.Landed) > 0 && len(work.Pending) == 0; {
		case c.Wave().Running() != nil:
			err = s.endAttempt(ctx, c, b, heard, contract.Succeeded, req.By+" called it done")
		case !c.Phase.HoldsLocks() && !landed: // work that has all arrived needs no locks
			err = s.checkLocks(ctx, c, b, "It cannot go to review yet")
		}
		s.enterReview(c, work, "user:"+req.By, "called done")
		return err
	})
}

func (s *session) attest(ctx context.Context, e store.Entry, req Request) (string, error) {
	if !e.Exists() || e.Contract.Phase == contract.Cancelled {
		return "", needOpen(e, req)
	}
	obligations := e.Contract.Identities.Obligations
	numbers, rest := leadingNumbers(req.Args)
	if len(obligations) == 0 {
		return "", change.Refuse("There is nothing to attest: the contract has no verification. Add some to the issue and give `/amend`.")
	}
	if len(numbers) == 0 || slices.Min(numbers) < 1 || slices.Max(numbers) > len(obligations) {
		var list strings.Builder
		for i, obligation := range obligations[:min(len(obligations), 100)] {
			fmt.Fprintf(&list, "\n%d. %s", i+1, markdown.Code(markdown.Clip(obligation, 200)))
		}
		return "", change.Refuse("Nothing was attested. Name one of the contract's obligations by its number, as in `/attest %d`:\n%s", len(obligations), &list)
	}
	var attested []string
	for _, n := range numbers {
		attested = append(attested, obligations[n-1])
	}
	return "Attested by " + markdown.Name(req.By) + ": " + some(attested) + ".", s.order(ctx, e, req, func(c *contract.Contract, _ books) error {
		w := c.Wave()
		for _, obligation := range attested {
			if !slices.ContainsFunc(w.Attestations, func(a contract.Attestation) bool {
				return a.Obligation == obligation && (forge.User{Login: a.By}).Is(req.By)
			}) {
				w.Attestations = append(w.Attestations, contract.Attestation{Obligation: obligation, By: req.By, At: s.now(), Note: s.remark(rest)})
			}
		}
		return nil
	})
}

// leadingNumbers reads "1 2", "1,2" or "#1, 2", and returns the words that follow.
func leadingNumbers(args []string) (numbers []int, rest []string) {
	for i, arg := range args {
		var found []int
		for field := range strings.FieldsFuncSeq(arg, func(r rune) bool { return strings.ContainsRune(",#:.", r) }) {
			n, err := strconv.Atoi(field)
			if err != nil {
				return numbers, args[i:]
			}
			found = append(found, n)
		}
		numbers = append(numbers, found...)
	}
	return numbers, nil
}
