package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// ruleset is read without the SDK, whose type fails on every rule that is newer than it.
type ruleset struct {
	ID          int64  `json:"id,omitempty"`
	Name        string `json:"name"`
	Target      string `json:"target"`
	Enforcement string `json:"enforcement"`
	// Bypass is left out for a token that may not change the ruleset.
	Bypass     *[]actor `json:"bypass_actors"`
	CanBypass  string   `json:"current_user_can_bypass,omitempty"`
	Rules      []rule   `json:"rules"`
	Conditions struct {
		RefName struct {
			Include []string `json:"include"`
			Exclude []string `json:"exclude"`
		} `json:"ref_name"`
	} `json:"conditions"`
}

type rule struct {
	Type    string `json:"type"`
	Ruleset int64  `json:"ruleset_id,omitempty"`
}

type actor struct {
	ID   int64  `json:"actor_id"`
	Type string `json:"actor_type"`
	Mode string `json:"bypass_mode"`
}

// writtenBy parts the branch from the login in the name of a ruleset that Protect made.
const writtenBy = " is written by "

func (r *repo) Protection(ctx context.Context, branch string) (forge.Protection, error) {
	p, err := r.protection(ctx, branch)
	return p, forge.Wrap(err, "read the protection of %s in %s", branch, r.Name())
}

func (r *repo) protection(ctx context.Context, branch string) (forge.Protection, error) {
	rules, err := r.branchRules(ctx, branch)
	if err != nil {
		return forge.Protection{}, err
	}
	if i := slices.IndexFunc(rules, func(r branchRule) bool { return r.Type == "update" }); i >= 0 {
		return r.restriction(ctx, rules[i].Ruleset)
	}
	var seen struct{ Protected bool }
	err = r.get(ctx, r.path("/branches/%s", url.PathEscape(branch)), &seen)
	if seen.Protected || len(rules) > 0 {
		return forge.Protection{Access: forge.AccessProtected}, nil
	}
	if forge.Says(err, http.StatusNotFound, "branch not found") {
		err = nil
	}
	return forge.Protection{Access: forge.AccessWriters}, err
}

// restriction tells who may bypass a ruleset that lets nobody else push.
func (r *repo) restriction(ctx context.Context, id int64) (forge.Protection, error) {
	var set ruleset
	err := r.get(ctx, r.path("/rulesets/%d", id), &set)
	p := forge.Protection{Access: forge.AccessProtected, ShutOut: set.CanBypass == "never" || set.CanBypass == "pull_requests_only"}
	if withheld(err) {
		return p, nil
	}
	if err != nil || set.Bypass == nil {
		return p, r.dropIfNoEndpoint(ctx, err, r.path("/rulesets/%d", id))
	}
	// A ruleset holds only ids, and no API turns an app's into its name.
	var named actor
	_, login, ours := strings.Cut(set.Name, writtenBy)
	if ours {
		named, err = r.actor(ctx, login)
		if forge.Passing(err) {
			return p, err
		}
	}
	p.Access = forge.AccessRestricted
	for _, a := range *set.Bypass {
		name := fmt.Sprintf("%s %d", a.Type, a.ID)
		if a.ID == named.ID && a.Type == named.Type {
			name = login
		} else if a.Type == "User" {
			var account struct{ Login string }
			err := r.get(ctx, fmt.Sprint("user/", a.ID), &account)
			if forge.Ignore(err, forge.ErrNotFound) != nil {
				return p, err
			}
			name = cmp.Or(account.Login, name)
		}
		p.Pushers = append(p.Pushers, name)
	}
	return p, nil
}

func (r *repo) actor(ctx context.Context, login string) (actor, error) {
	a, path := actor{Type: "User", Mode: "always"}, "users/"+url.PathEscape(login)
	if slug, isApp := strings.CutSuffix(login, botSuffix); isApp {
		a.Type, path = "Integration", "apps/"+url.PathEscape(slug)
	}
	var found struct{ ID int64 }
	err := r.get(ctx, path, &found)
	a.ID = found.ID
	return a, err
}

const byHand = "where a ruleset cannot name a user, make one by hand that only a team of the bot alone may bypass"

// Protect uses a ruleset, since classic protection needs the branch to exist and lets administrators by.
func (r *repo) Protect(ctx context.Context, branch, login string) error {
	err := r.protect(ctx, branch, login)
	if errors.Is(err, forge.ErrInvalid) && forge.StatusOf(err) != 0 {
		err = forge.Reclassify(err, forge.ErrInvalid, byHand)
	}
	return forge.Wrap(err, "protect %s in %s", branch, r.Name())
}

func (r *repo) protect(ctx context.Context, branch, login string) error {
	pusher, err := r.actor(ctx, login)
	if err != nil {
		return err
	}
	set := ruleset{
		Name: branch + writtenBy + login, Target: "branch", Enforcement: "active", Bypass: &[]actor{pusher},
		Rules: []rule{{Type: "creation"}, {Type: "update"}, {Type: "deletion"}, {Type: "non_fast_forward"}},
	}
	set.Conditions.RefName.Include, set.Conditions.RefName.Exclude = []string{"refs/heads/" + branch}, []string{}
	var id int64
	exists := func() (bool, error) {
		sets, err := list[ruleset](ctx, r.session, r.path("/rulesets"), url.Values{"includes_parents": {"false"}})
		if i := slices.IndexFunc(sets, func(s ruleset) bool { return strings.HasPrefix(s.Name, branch+writtenBy) }); i >= 0 {
			id = sets[i].ID
		}
		return id != 0, err
	}
	var before ruleset
	found, err := exists()
	if found {
		err = r.get(ctx, r.path("/rulesets/%d", id), &before)
	}
	switch {
	case err != nil:
		return err
	case found:
		_, err = r.call(ctx, http.MethodPut, r.path("/rulesets/%d", id), set, nil)
	default:
		err = transport.OnceDone(ctx, r.retry, func() error {
			var made ruleset
			err := r.post(ctx, r.path("/rulesets"), set, &made)
			id = made.ID
			return err
		}, exists)
	}
	if err != nil {
		return err
	}
	var saved ruleset
	err = r.get(ctx, r.path("/rulesets/%d", id), &saved)
	if err != nil || saved.Bypass != nil && slices.Contains(*saved.Bypass, pusher) {
		return err
	}
	return r.undoRuleset(ctx, id, set, before, login)
}

// undoRuleset undoes a ruleset from which the server has dropped the pusher, since it shuts everybody out.
func (r *repo) undoRuleset(ctx context.Context, id int64, set, before ruleset, login string) error {
	var err error
	if before.Bypass != nil && len(*before.Bypass) > 0 {
		set.Name, set.Bypass, set.Enforcement = before.Name, before.Bypass, before.Enforcement
		_, err = r.call(ctx, http.MethodPut, r.path("/rulesets/%d", id), set, nil)
	} else {
		_, err = r.call(ctx, http.MethodDelete, r.path("/rulesets/%d", id), nil, nil)
	}
	dropped := "GitHub saved the ruleset without " + login + ", which would shut the bot out"
	if err != nil {
		return &forge.Error{
			Kind: forge.ErrInvalid, Cause: dropped + ", and it could not be taken back: " + forge.Wrap(err, "ruleset %d", id).Error(),
			Mend: "delete it under Settings, Rules; " + byHand,
		}
	}
	return &forge.Error{Kind: forge.ErrInvalid, Cause: dropped + ", so it was taken back", Mend: byHand}
}
