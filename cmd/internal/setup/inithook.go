package setup

import (
	"context"
	"errors"
	"slices"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
)

// RunOwner sets the webhook of the organisation Repo.Owner up. It reports whether the token may, even if that has failed just now.
func (i Init) RunOwner(ctx context.Context) bool {
	if i.WebhookURL == "" {
		return false
	}
	list := i.Client.OwnerHooks(i.Repo.Owner)
	hooks, err := list.Hooks(ctx, i.Secret)
	if err == nil {
		err = i.saveHook(ctx, list, hooks)
	}
	if !errors.Is(err, forge.ErrForbidden) && !errors.Is(err, forge.ErrNotFound) {
		i.Report.fail("webhook", err)
		return true
	}
	scope := "write:organization"
	if i.Client.Kind() == forge.GitHub {
		scope = "admin:org_hook"
	}
	i.Report.Note("webhook",
		"the token may not set one webhook for all of "+i.Repo.Owner+", so each repository has its own, and a new one needs init again",
		"if "+i.Repo.Owner+" is an organisation, run init with the token of one of its owners that has the scope "+scope)
	return false
}

func (i Init) webhook(ctx context.Context, repo forge.Repo, info forge.RepoInfo) error {
	switch {
	case i.WebhookURL == "" && i.CIOnly:
		return nil
	case i.WebhookURL == "":
		i.Report.Note("webhook", "no --webhook-url was given, so webhooks were left alone. "+
			"`landfall serve --repo "+i.Repo.String()+"` works without one, a catch-up period later", "")
		return nil
	case !info.IsAdmin:
		i.Report.add(Problem, "webhook", "only an admin of "+i.Repo.String()+" may manage its webhooks, and the token's user is none",
			"run init once with an admin's token and --bot NAME, or add the webhook by hand under Settings, Webhooks")
		return nil
	}
	hooks, err := repo.Hooks(ctx, i.Secret)
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(slices.Clone(hooks), func(h forge.Hook) bool { return h.Inherited })
	_, hasOwn := findHook(own, i.WebhookURL)
	best, _ := findHook(hooks, i.WebhookURL)
	switch {
	case i.ByOwnerHook && !hasOwn:
		return nil
	case i.ByOwnerHook:
		i.Report.Note("webhook", "it has a webhook of its own beside that of "+i.Repo.Owner+", so events come twice, which does no harm",
			"delete it under Settings, Webhooks. Until then init keeps it up to date")
	case best.Inherited && len(hookFaults(best, i.WebhookURL)) == 0:
		i.Report.noteAllowList(ctx, i.Client.Kind(), i.WebhookURL, i.Resolve)
		i.Report.Note("webhook", i.Repo.Owner+"'s own webhook already calls that address", "")
		return nil
	}
	return i.saveHook(ctx, repo, own)
}

// saveHook makes or mends Landfall's webhook, of which hooks are those that the list has now.
func (i Init) saveHook(ctx context.Context, list forge.Webhooks, hooks []forge.Hook) error {
	i.Report.noteAllowList(ctx, i.Client.Kind(), i.WebhookURL, i.Resolve)
	hook, found := findHook(hooks, i.WebhookURL)
	save := change.Change{
		Action: "update webhook", Subject: shown(i.WebhookURL), Reason: "it " + strings.Join(hookFaults(hook, i.WebhookURL), "; it "),
		Do: func(ctx context.Context) error { return list.SaveHook(ctx, hook.ID, i.WebhookURL, i.Secret) },
	}
	switch {
	case !found:
		save.Action, save.Reason = "create webhook", "tells the server of each event at once"
	case len(hookFaults(hook, i.WebhookURL)) > 0:
	case i.NewSecret, hook.Secret == forge.SecretUnrecorded:
		save.Reason = "gives it LANDFALL_WEBHOOK_SECRET"
	case hook.Secret == forge.SecretUnknown:
		i.Report.Note("webhook", "the forge does not tell which secret the webhook has", "if deliveries get 401, "+secretMend(hook))
		return nil
	default:
		return nil
	}
	if hook.HeaderHidden && !i.NewSecret {
		i.Report.add(Problem, "webhook",
			save.Reason+". It was left as it is: the forge hides its Authorization header, and any change by init drops that",
			hiddenHeaderMend)
		return nil
	}
	if hook.HeaderHidden {
		i.Report.add(Warning, "webhook", "the forge hides its Authorization header, so one of your own cannot be carried over",
			"if it had one, enter it again under Settings, Webhooks")
	}
	if err := i.Apply.Apply(ctx, save); err != nil || i.Apply.DryRun() {
		return err
	}
	return i.checkSaved(ctx, list)
}

// checkSaved reads the hook back, since a forge silently drops the events that its API does not know.
func (i Init) checkSaved(ctx context.Context, list forge.Webhooks) error {
	hooks, err := list.Hooks(ctx, i.Secret)
	if hook, _ := findHook(hooks, i.WebhookURL); len(hook.Missing) > 0 {
		i.Report.add(Warning, "webhook", "the forge did not take the events "+strings.Join(hook.Missing, ", "),
			"tick them under Settings, Webhooks")
	}
	return err
}
