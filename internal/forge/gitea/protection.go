package gitea

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/bmatcuk/doublestar/v4"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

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
		teams := convert(rule.PushWhitelistTeams, func(team string) string { return "team " + team })
		p.Pushers = slices.Concat(rule.PushWhitelistUsernames, teams)
		if rule.PushWhitelistDeployKeys {
			p.Pushers = append(p.Pushers, "deploy keys")
		}
	}
	return p, nil
}

// protections are paged in no version.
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
	}{
		Name: branch, Priority: 1, Push: true, PushList: true, Pushers: []string{login}, PushTeams: []string{},
		MergeList: true, Mergers: []string{login},
	}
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
