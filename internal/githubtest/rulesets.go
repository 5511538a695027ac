package githubtest

import (
	"net/http"
	"slices"
)

// ruleset is the schema "repository-ruleset". The stand-in takes whole ref names only, not patterns.
type ruleset struct {
	ID         int64    `json:"id"`
	Name       string   `json:"name"`
	Bypass     []bypass `json:"bypass_actors"`
	Rules      []rule   `json:"rules"`
	Conditions struct {
		RefName struct{ Include []string } `json:"ref_name"`
	} `json:"conditions"`
}

type rule struct {
	Type string `json:"type"`
	// checks and strict are the parameters of "required_status_checks".
	checks []string
	strict bool
}

func (r rule) json(set *ruleset) object {
	out := object{"type": r.Type, "ruleset_id": set.ID}
	switch r.Type {
	case "pull_request":
		out["parameters"] = object{"required_approving_review_count": 1}
	case "required_status_checks":
		checks := each(r.checks, func(name string) object { return object{"context": name} })
		out["parameters"] = object{"required_status_checks": checks, "strict_required_status_checks_policy": r.strict}
	}
	return out
}

type bypass struct {
	ID   int64  `json:"actor_id"`
	Type string `json:"actor_type"`
	Mode string `json:"bypass_mode"`
}

func (set *ruleset) has(ref, kind string) bool {
	return slices.Contains(set.Conditions.RefName.Include, ref) &&
		slices.ContainsFunc(set.Rules, func(r rule) bool { return r.Type == kind })
}

// lets knows an app by its own id, not by its user's. An administrator has no way past (assumed).
func (set *ruleset) lets(who *account) bool {
	if who.isApp() {
		return slices.Contains(set.Bypass, bypass{who.id + 100, "Integration", "always"})
	}
	return slices.Contains(set.Bypass, bypass{who.id, "User", "always"})
}

func (r *Repo) forbids(who *account, ref string) bool {
	return slices.ContainsFunc(r.rulesets, func(set *ruleset) bool { return set.has(ref, "update") && !set.lets(who) })
}

func (r *Repo) needsReview(branch string) bool {
	return slices.ContainsFunc(r.rulesets, func(set *ruleset) bool { return set.has("refs/heads/"+branch, "pull_request") })
}

// Restrict puts a rule on a ref: "update" lets nobody write it, and "pull_request" wants a review before a merge.
func (r *Repo) Restrict(ref, kind string) { r.addRule(ref, rule{Type: kind}) }

// RequireChecks has a merge into a branch need these checks, and with upToDate the branch's tip too.
func (r *Repo) RequireChecks(branch string, upToDate bool, checks ...string) {
	r.addRule("refs/heads/"+branch, rule{Type: "required_status_checks", checks: checks, strict: upToDate})
}

// required joins a branch's rules on checks.
func (r *Repo) required(branch string) (all rule) {
	for _, set := range r.rulesets {
		if set.has("refs/heads/"+branch, "required_status_checks") {
			all.checks, all.strict = append(all.checks, set.Rules[0].checks...), all.strict || set.Rules[0].strict
		}
	}
	return all
}

func (r *Repo) mustCatchUp(p *pull) bool {
	return r.required(p.base).strict && r.line("merge-base", r.tip(p.base), p.headSHA) != r.tip(p.base)
}

func (r *Repo) addRule(ref string, one rule) {
	set := &ruleset{Name: one.Type + " " + ref, Bypass: []bypass{}, Rules: []rule{one}}
	set.Conditions.RefName.Include = []string{ref}
	r.Server.locked(func() { set.ID, r.rulesets = r.Server.id(), append(r.rulesets, set) })
}

func (s *Server) readRuleset(c *call) ruleset {
	set := decode[ruleset](c)
	set.Bypass = slices.DeleteFunc(set.Bypass, func(b bypass) bool { return s.faults.dropsUsers && b.Type == "User" })
	return set
}

func withRuleset(handle func(*call, *ruleset) reply) func(*call) reply {
	return func(c *call) reply {
		if i := slices.IndexFunc(c.repo.rulesets, func(set *ruleset) bool { return set.ID == c.number("id") }); i >= 0 {
			return handle(c, c.repo.rulesets[i])
		}
		return notFound()
	}
}

func (s *Server) rulesetRoutes() {
	const needs = "administration=write"
	brief := func(set *ruleset) object { return object{"id": set.ID, "name": set.Name, "enforcement": "active"} }
	// The branch need not exist (repos/get-branch-rules).
	rules := func(c *call) []object {
		found := []object{}
		for _, set := range c.repo.rulesets {
			for _, r := range set.Rules {
				if set.has("refs/heads/"+c.PathValue("branch"), r.Type) {
					found = append(found, r.json(set))
				}
			}
		}
		return found
	}
	s.route("GET ~/rules/branches/{branch}", "", func(c *call) reply {
		if s.faults.noRulesets { // reported
			return refuse(http.StatusForbidden, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
		}
		return ok(page(c, rules(c)))
	})
	s.route("GET ~/branches/{branch}", "", func(c *call) reply {
		if c.repo.tip(c.PathValue("branch")) == "" {
			return refuse(http.StatusNotFound, "Branch not found") // reported
		}
		return ok(object{"protected": len(rules(c)) > 0})
	})
	s.route("GET ~/rulesets", "", func(c *call) reply { return ok(each(page(c, c.repo.rulesets), brief)) })
	s.route("POST ~/rulesets", needs, func(c *call) reply {
		set := s.readRuleset(c)
		set.ID, c.repo.rulesets = s.id(), append(c.repo.rulesets, &set)
		return created(brief(&set))
	})
	s.route("PUT ~/rulesets/{id}", needs, withRuleset(func(c *call, set *ruleset) reply {
		*set = s.readRuleset(c)
		set.ID = c.number("id")
		return ok(brief(set))
	}))
	s.route("DELETE ~/rulesets/{id}", needs, withRuleset(func(c *call, set *ruleset) reply {
		c.repo.rulesets = slices.DeleteFunc(c.repo.rulesets, func(other *ruleset) bool { return other == set })
		return noContent()
	}))
	// Only one who may change it sees who bypasses it (repos/get-repo-ruleset).
	s.route("GET ~/rulesets/{id}", "", withRuleset(func(c *call, set *ruleset) reply {
		out := brief(set)
		if out["current_user_can_bypass"] = map[bool]string{true: "always", false: "never"}[set.lets(c.who)]; c.who.may(needs) {
			out["bypass_actors"] = set.Bypass
		}
		return ok(out)
	}))
}
