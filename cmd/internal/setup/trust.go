package setup

import (
	"context"
	"strings"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/lazy"
)

const advisory = ", so enforcement is advisory: a worker could change its own contract"

// ledger checks that the bot, and nobody else, can write the ledger.
func (e *exam) ledger(ctx context.Context) error {
	const ledger = config.LedgerBranch
	if e.v.Refs.Branch("landfall") != "" {
		e.add(Problem, "ledger", "the branch landfall keeps git from creating "+ledger, "rename that branch")
	}
	p, err := e.v.Repo.Protection(ctx, ledger)
	if err != nil {
		return err
	}
	pushers := strings.Join(p.Pushers, ", ")
	open, ciOnly := p.Access == forge.AccessWriters || p.Access == forge.AccessUnknown, e.workflow != "" && !e.hooked
	switch {
	case open && ciOnly:
		e.add(Warning, "ledger", "with CI steps alone "+ledger+" is open to every writer and every job's token"+advisory,
			"if that matters, run `landfall serve` under the bot's own account, and "+protectMend)
	case p.Access == forge.AccessWriters:
		e.add(Warning, "ledger", ledger+" is not protected: it is open to every writer and every job's token"+advisory, protectMend)
	case p.Access == forge.AccessUnknown:
		e.add(Warning, "ledger", ledger+
			" does not exist yet, and only an admin can see whether a rule will protect it. If none does it is open"+advisory, protectMend)
	case p.Access == forge.AccessRestricted && len(p.Pushers) == 0:
		e.add(Problem, "ledger", "nobody may push to "+ledger+", so no wave can be admitted", protectMend)
	case len(p.Pushers) > 1 || strings.Contains(pushers, " "):
		e.add(Warning, "ledger", ledger+" is open to more than the bot ("+pushers+")"+advisory, protectMend)
	case ciOnly:
		e.add(Warning, "ledger", ledger+" is protected, which shuts out the token of "+e.workflow,
			"unless a server runs too, remove the branch's rule")
	case p.Access == forge.AccessRestricted && !e.me.Is(pushers):
		e.Note("ledger", "only "+pushers+" may push to "+ledger+", so the server must run as that user", "if it does not, "+protectMend)
	case p.ShutOut && e.HasToken:
		e.add(Problem, "ledger", e.user()+" may not push to "+ledger+", so a server with this token can admit no wave",
			"if this is the bot's token, "+protectMend)
	case p.Access == forge.AccessRestricted:
		e.add(OK, "ledger", "only "+pushers+" may push to "+ledger, "")
	default:
		e.add(OK, "ledger", ledger+" is protected; only an admin can see who may push", "")
	}
	return nil
}

// botSecret finds the bot's token among a repository's secrets, by its likely names.
var botSecret = lazy.Compile(`(?i)secrets\.(\w*(?:landfall|bot)\w*token\w*)`)

// exposure looks for ways in which a worker could act as the bot.
func (e *exam) exposure(ctx context.Context) error {
	for _, route := range e.v.Config.Waves.Routes {
		if e.me.Is(route.Assignee) {
			e.add(Warning, "enforcement", e.user()+" is both the token's user and the worker of the route "+route.Name+advisory,
				"give the bot an account of its own")
		}
	}
	for _, name := range e.workflowNames() {
		path := e.workflows.live(name)
		if path == "" {
			continue
		}
		text, err := e.v.Repo.File(ctx, e.v.Head(), path)
		if err != nil {
			return err
		}
		if m := botSecret().FindSubmatch(text); m != nil {
			e.add(Warning, "enforcement",
				path+" uses the secret "+string(m[1])+", which any workflow can read. If it is the bot's token, workers hold it"+advisory,
				"keep the bot's token on the server alone, and give workflows the job's own")
		}
	}
	return nil
}
