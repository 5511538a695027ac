package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// App is a GitHub App's identity.
type App struct {
	// ID is the app's id or its client id.
	ID  string
	Key *rsa.PrivateKey
}

// ParseKey reads an app's private key, also as a one-line variable holds it, with \n for each line break.
func ParseKey(pem string) (*rsa.PrivateKey, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(strings.NewReplacer(`\r`, "", `\n`, "\n").Replace(strings.Trim(pem, `"'`))))
	if err != nil { // the cause is left out, since it may quote the key
		return nil, errors.New("the app's key is not an RSA private key: give the whole .pem file that GitHub made for the app")
	}
	return key, nil
}

type app struct {
	App

	mu            sync.Mutex
	installations map[string]*installation
}

// NewApp is New for an app, which gets a token of its own for each owner. opts.Token is not used.
func NewApp(webURL string, identity App, opts transport.Options) *Client {
	a := &app{App: identity, installations: map[string]*installation{}}
	opts.Token = a.sign
	c := New(webURL, opts)
	c.app = a
	return c
}

// sign makes the app's own token. GitHub takes one of ten minutes at most, and its clock may differ.
func (a *app) sign(context.Context) (string, error) {
	now := time.Now()
	return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: a.ID, IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(8 * time.Minute)),
	}).SignedString(a.Key)
}

// renewBefore is how long before its end an installation's token is replaced.
const renewBefore = 5 * time.Minute

// installation is the app as one owner has installed it.
type installation struct {
	session *session
	issuer  *session
	owner   string

	mu      sync.Mutex
	token   string
	expires time.Time
	isAdmin bool
}

func (c *Client) installation(owner string) *installation {
	c.app.mu.Lock()
	defer c.app.mu.Unlock()
	in := c.app.installations[strings.ToLower(owner)]
	if in == nil {
		in = &installation{issuer: c.own, owner: owner}
		in.session = c.newSession(in.current, in.forget)
		c.app.installations[strings.ToLower(owner)] = in
	}
	return in
}

func (in *installation) current(ctx context.Context) (string, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if time.Until(in.expires) > renewBefore {
		return in.token, nil
	}
	// The id is looked up each time, since installing the app anew changes it.
	apps := in.issuer.sdk().Apps
	found, _, err := apps.FindOrganizationInstallation(ctx, in.owner)
	if errors.Is(err, forge.ErrNotFound) {
		found, _, err = apps.FindUserInstallation(ctx, in.owner)
	}
	if errors.Is(err, forge.ErrNotFound) {
		return "", &forge.Error{
			Kind: forge.ErrUnauthorized, Cause: fmt.Sprintf("the app is not installed for %s", in.owner),
			Mend: "install it there from the app's settings, and check LANDFALL_APP_ID",
		}
	}
	if err != nil {
		return "", appFailure(err)
	}
	minted, _, err := apps.CreateInstallationToken(transport.Repeatable(ctx), found.GetID(), &sdk.InstallationTokenOptions{})
	if err != nil {
		return "", appFailure(err)
	}
	in.token, in.expires = minted.GetToken(), minted.GetExpiresAt().Time
	in.isAdmin = minted.GetPermissions().GetAdministration() == "write"
	return in.token, nil
}

func (in *installation) forget(token string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.token == token {
		in.expires = time.Time{}
	}
}

func (in *installation) administers() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.isAdmin
}

// appFailure keeps a refusal of the app itself from being taken for one of the request that needed its token.
func appFailure(err error) error {
	if forge.Passing(err) || forge.StatusOf(err) == 0 {
		return err
	}
	return forge.Reclassify(err, forge.ErrUnauthorized,
		"check LANDFALL_APP_ID, LANDFALL_APP_KEY and this machine's clock, and that the app is not suspended")
}
