package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/config"
	"landfall/internal/view"
	"landfall/waves"
)

// sharedPools checks that lanes can be recorded where the repository's shared pools are kept, and says who has them.
func (e *exam) sharedPools(ctx context.Context) error {
	base := e.v.Base
	if base == nil || !slices.ContainsFunc(e.v.Config.Waves.Routes, func(r config.Route) bool {
		_, shared := base.Config.Waves.Pools[r.Pool]
		return shared
	}) {
		return e.poolLoads(ctx)
	}
	home, ledger := e.v.OpenBase(), config.LedgerBranch+" of "+base.Name.String()
	const stops = ", so no wave starts on a shared pool"
	mend := "let the bot's account push to " + ledger
	mayPush, err := mayWriteLedger(ctx, home)
	if err != nil {
		return err
	}
	switch {
	case e.me.Actions:
		e.add(Problem, "pools", "a job's token cannot write "+ledger+stops, "run the bot with an account's token, and "+mend)
	case !mayPush:
		e.add(Problem, "pools", e.user()+" may not push to "+ledger+stops+" with this token", "if this is the bot's token, "+mend)
	case home.Refs.Branch("landfall") != "":
		e.add(Problem, "pools", "the branch landfall keeps git from creating "+ledger+stops, "rename that branch")
	case e.workflow != "" && !e.hooked:
		e.add(Warning, "pools", "the job's own token in "+e.workflow+" cannot write "+ledger+stops+" by it",
			"give that step an account's token, or run `landfall serve` or `landfall worker --with-bot`")
	default:
		e.add(OK, "pools", e.user()+" may record shared lanes on "+ledger, "")
	}
	return e.poolLoads(ctx)
}

// mayWriteLedger asks for the user's rights first, since Gitea lets a reader begin a push.
func mayWriteLedger(ctx context.Context, v *view.View) (bool, error) {
	info, err := v.Repo.Info(ctx)
	if err != nil || !info.CanPush || info.Archived || info.Mirror {
		return false, err
	}
	mayPush, err := v.Git.MayPush(ctx)
	if err != nil || !mayPush {
		return false, err
	}
	rule, err := v.Repo.Protection(ctx, config.LedgerBranch)
	return !rule.ShutOut, err
}

func (e *exam) poolLoads(ctx context.Context) error {
	if len(e.v.Config.Waves.Pools) == 0 {
		return nil
	}
	board, err := waves.New(waves.Options{}).Board(ctx, e.v)
	for _, pool := range board.Pools {
		if len(pool.Holders) > 0 {
			e.add(OK, "pools", fmt.Sprintf("the lanes of the shared pool %s are with %s", pool.Name, strings.Join(pool.Holders, ", ")), "")
		}
	}
	for _, row := range board.Waves {
		if row.Needs != nil && row.Needs.Why == "shared_ledger" {
			e.add(Problem, "pools", fmt.Sprintf("wave #%d waits for %s", row.Issue, row.WaitingFor), "see which token the bot runs with")
			break
		}
	}
	return err
}
