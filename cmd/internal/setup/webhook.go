package setup

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"landfall/internal/forge"
)

// WebhookURL checks the address that the forge is to call. A bare origin gets the server's route.
func WebhookURL(typed string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(typed))
	switch {
	case err != nil, u.Hostname() == "", u.Scheme != "http" && u.Scheme != "https":
		return "", errors.New("--webhook-url is not a web address: write it as https://landfall.example.com/webhook")
	case u.User != nil:
		return "", errors.New("--webhook-url holds a user name or password: take it out, since the signature is what the server checks")
	case u.Path == "" || u.Path == "/":
		u.Path = "/webhook"
	}
	return u.String(), nil
}

// shown leaves out the parts of a hook's address that may hold someone's secret.
func shown(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "an unreadable address"
	}
	return u.Scheme + "://" + u.Host + u.EscapedPath()
}

func sameAddress(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

// findHook picks the hook that calls an address, else one that init made, and the soundest of several.
// With no address it also takes one that calls a /webhook.
func findHook(hooks []forge.Hook, address string) (forge.Hook, bool) {
	for _, fits := range []func(forge.Hook) bool{
		func(h forge.Hook) bool { return address != "" && sameAddress(h.URL, address) },
		func(h forge.Hook) bool { return h.Ours },
		func(h forge.Hook) bool {
			return address == "" && strings.HasSuffix(strings.TrimRight(shown(h.URL), "/"), "/webhook")
		},
	} {
		if found := slices.DeleteFunc(slices.Clone(hooks), func(h forge.Hook) bool { return !fits(h) }); len(found) > 0 {
			return slices.MinFunc(found, func(a, b forge.Hook) int { return len(hookFaults(a, address)) - len(hookFaults(b, address)) }), true
		}
	}
	return forge.Hook{}, false
}

// hookFaults lists what is wrong with a hook, each as the rest of a sentence about it.
func hookFaults(h forge.Hook, address string) []string {
	var faults []string
	if address != "" && !sameAddress(h.URL, address) {
		faults = append(faults, "does not call "+shown(address))
	}
	if !h.Active {
		faults = append(faults, "is inactive (not active), so it sends nothing")
	}
	if len(h.Missing) > 0 {
		faults = append(faults, "lacks the events "+strings.Join(h.Missing, ", "))
	}
	if h.BranchFilter != "" {
		faults = append(faults, fmt.Sprintf("has the branch filter %q, which may hide pushes", h.BranchFilter))
	}
	if h.Secret == forge.SecretDifferent {
		faults = append(faults, "has another secret than LANDFALL_WEBHOOK_SECRET")
	}
	return faults
}

const (
	secretUnknown    = "the forge does not tell whether it has LANDFALL_WEBHOOK_SECRET"
	hiddenHeaderMend = "correct it under Settings, Webhooks, which keeps its Authorization header, and clear its name there if you " +
		"change the secret. If you gave it no such header, run `landfall init --webhook-url URL --new-secret` with an admin's token"
)

func secretMend(h forge.Hook) string {
	if h.HeaderHidden {
		return hiddenHeaderMend
	}
	return "run init with --new-secret"
}

// Resolver looks a host up, as net.Resolver does.
type Resolver func(ctx context.Context, network, host string) ([]netip.Addr, error)

// noteAllowList warns that Gitea, as installed, calls only public addresses and says so only in the
// hook's own history. No API shows that setting, so this cannot be more than a note.
func (r *Report) noteAllowList(ctx context.Context, kind forge.Kind, address string, resolve Resolver) {
	u, err := url.Parse(address)
	if err != nil || !isPrivate(ctx, u.Hostname(), resolve) {
		return
	}
	if kind == forge.GitHub {
		r.Note("webhook", u.Hostname()+" is a private address, which github.com cannot call",
			"give the server a public address, or rely on its catch-up")
		return
	}
	r.Note("webhook", u.Hostname()+" is a private address, which Gitea calls only if webhook.ALLOWED_HOST_LIST names it",
		"unless it does, put `ALLOWED_HOST_LIST = external,"+u.Hostname()+"` under [webhook] in app.ini and restart Gitea")
}

func isPrivate(ctx context.Context, host string, resolve Resolver) bool {
	private := func(a netip.Addr) bool {
		a = a.Unmap()
		return !a.IsGlobalUnicast() || a.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(a)
	}
	if a, err := netip.ParseAddr(host); err == nil {
		return private(a)
	}
	// Such a name may resolve only where the forge runs, as a container's does.
	labels := strings.Split(strings.ToLower(strings.TrimSuffix(host, ".")), ".")
	local := []string{"localhost", "local", "localdomain", "internal", "lan", "home", "corp", "arpa", "svc"}
	if len(labels) == 1 || slices.Contains(local, labels[len(labels)-1]) {
		return true
	}
	addresses, _ := resolve(ctx, "ip", host)
	return slices.ContainsFunc(addresses, private)
}
