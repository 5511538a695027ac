package githubtest

import (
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
}

type bypass struct {
	ID   int64  `json:"actor_id"`
	Type string `json:"actor_type"`
}

func (set *ruleset) has(ref, kind string) bool {
	return slices.Contains(set.Conditions.RefName.Include, ref) && slices.Contains(set.Rules, rule{kind})
}

// lets knows an app by its own id, not by its user's. An administrator has no way past (assumed).
func (set *ruleset) lets(who *account) bool {
	if who.isApp() {
		return slices.Contains(set.Bypass, bypass{who.id + 100, "Integration"})
	}
	return slices.Contains(set.Bypass, bypass{who.id, "User"})
}

func (r *Repo) forbids(who *account, ref string) bool {
	return slices.ContainsFunc(r.rulesets, func(set *ruleset) bool { return set.has(ref, "update") && !set.lets(who) })
}

func (r *Repo) needsReview(branch string) bool {
	return slices.ContainsFunc(r.rulesets, func(set *ruleset) bool { return set.has("refs/heads/"+branch, "pull_request") })
}

// Restrict puts a rule on a ref: "update" lets nobody write it, and "pull_request" wants a review before a merge.
func (r *Repo) Restrict(ref, kind string) {
	set := &ruleset{Name: kind + " " + ref, Bypass: []bypass{}, Rules: []rule{{kind}}}
	set.Conditions.RefName.Include = []string{ref}
	r.Server.locked(func() { set.ID, r.rulesets = r.Server.id(), append(r.rulesets, set) })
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
	brief := func(set *ruleset) object { return object{"id": set.ID, "name": set.Name} }
	// The branch need not exist (repos/get-branch-rules).
	rules := func(c *call) []object {
		found := []object{}
		for _, set := range c.repo.rulesets {
			for _, r := range set.Rules {
				if set.has("refs/heads/"+c.PathValue("branch"), r.Type) {
					found = append(found, object{"type": r.Type, "ruleset_id": set.ID})
				}
			}
		}
		return found
	}
	s.route("GET ~/rules/branches/{branch}", "", func(c *call) reply { return ok(page(c, rules(c))) })
	s.route("GET ~/branches/{branch}", "", func(c *call) reply {
		if c.repo.tip(c.PathValue("branch")) == "" {
			return notFound()
		}
		return ok(object{"protected": len(rules(c)) > 0})
	})
	s.route("GET ~/rulesets", "", func(c *call) reply { return ok(each(page(c, c.repo.rulesets), brief)) })
	s.route("POST ~/rulesets", needs, func(c *call) reply {
		set := decode[ruleset](c)
		set.ID, c.repo.rulesets = s.id(), append(c.repo.rulesets, &set)
		return created(brief(&set))
	})
	s.route("PUT ~/rulesets/{id}", needs, withRuleset(func(c *call, set *ruleset) reply {
		*set = decode[ruleset](c)
		set.ID = c.number("id")
		return ok(brief(set))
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
