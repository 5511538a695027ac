package gitea

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/bmatcuk/doublestar/v4"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// MissingScopes tries each scope, since no API lists a token's own. Gitea checks the scope before the
// body, and a list is the body of no write, so nothing is made.
func (r *repo) MissingScopes(ctx context.Context) ([]string, error) {
	under := "/repos/" + r.Name().String()
	var missing []string
	for _, probe := range []struct{ scope, method, path string }{
		{"write:issue", http.MethodPost, under + "/issues"},
		{"write:repository", http.MethodPost, under + "/tags"},
		{"read:user", http.MethodGet, "/user"},
	} {
		_, err := r.client.call(transport.Repeatable(ctx), probe.method, probe.path, []int{0}, nil)
		switch {
		case errors.Is(err, forge.ErrForbidden) && strings.Contains(err.Error(), "lacks the scope"):
			missing = append(missing, probe.scope)
		case forge.Passing(err), errors.Is(err, forge.ErrUnauthorized), err != nil && forge.StatusOf(err) == 0:
			return nil, forge.Wrap(err, "try the token on %s", r.Name())
		}
	}
	return missing, nil
}

func (r *repo) Protection(ctx context.Context, branch string) (forge.Protection, error) {
	var p forge.Protection
	seen, _, err := r.sdk(ctx).GetRepoBranch(r.owner, r.name, branch)
	switch {
	case err == nil && seen.Protected:
		p = forge.Protection{Access: forge.AccessProtected, ShutOut: !seen.UserCanPush}
	case err == nil:
		return forge.Protection{Access: forge.AccessWriters}, nil
	case !errors.Is(err, forge.ErrNotFound):
		return p, forge.Wrap(err, "read the branch %s of %s", branch, r.Name())
	}
	rules, err := r.protections(ctx)
	if err != nil {
		return p, forge.Wrap(forge.Ignore(err, forge.ErrForbidden), "list the protected branches of %s", r.Name())
	}
	// The rules come in the order in which they apply.
	i := slices.IndexFunc(rules, func(rule *sdk.BranchProtection) bool { return doublestar.MatchUnvalidated(rule.RuleName, branch) })
	if i < 0 || rules[i].EnablePush && !rules[i].EnablePushWhitelist {
		return forge.Protection{Access: forge.AccessWriters}, nil
	}
	p.Access = forge.AccessRestricted
	if rule := rules[i]; rule.EnablePush {
		p.Pushers = slices.Concat(rule.PushWhitelistUsernames, convert(rule.PushWhitelistTeams, func(team string) string { return "team " + team }))
		if rule.PushWhitelistDeployKeys {
			p.Pushers = append(p.Pushers, "deploy keys")
		}
	}
	return p, nil
}

func (r *repo) protections(ctx context.Context) (rules []*sdk.BranchProtection, err error) {
	err = r.get(ctx, "/branch_protections", &rules)
	return rules, err
}

// Protect also restricts merging, or a pull request would be a way in.
func (r *repo) Protect(ctx context.Context, branch, login string) error {
	rule := struct {
		Name       string   `json:"rule_name"`
		Priority   int      `json:"priority,omitempty"`
		Push       bool     `json:"enable_push"`
		PushList   bool     `json:"enable_push_whitelist"`
		Pushers    []string `json:"push_whitelist_usernames"`
		PushTeams  []string `json:"push_whitelist_teams"`
		DeployKeys bool     `json:"push_whitelist_deploy_keys"`
		MergeList  bool     `json:"enable_merge_whitelist"`
		Mergers    []string `json:"merge_whitelist_usernames"`
	}{Name: branch, Priority: 1, Push: true, PushList: true, Pushers: []string{login}, PushTeams: []string{}, MergeList: true, Mergers: []string{login}}
	exists := func() (bool, error) {
		rules, err := r.protections(ctx)
		return slices.ContainsFunc(rules, func(p *sdk.BranchProtection) bool { return p.RuleName == branch }), err
	}
	found, err := exists()
	if found {
		_, err = r.call(ctx, http.MethodPatch, "/branch_protections/"+url.PathEscape(branch), rule, nil)
	} else if err == nil {
		err = transport.OnceDone(ctx, r.client.retry, func() error {
			_, err := r.call(ctx, http.MethodPost, "/branch_protections", rule, nil)
			return err
		}, exists)
	}
	return forge.Wrap(err, "protect %s in %s", branch, r.Name())
}
