package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"landfall/internal/giteatest"
)

// AppID is the id of the app of NewApp.
const AppID = "150"

// asApp stands for a permission where a route takes the app's own token.
const asApp = "app"

type app struct {
	key     *rsa.PublicKey
	account account
	minted  []string
}

// NewApp makes an app, installs it for the organisation and for the member, and returns its private key as GitHub hands it out.
func (s *Server) NewApp() string {
	key := giteatest.Must(rsa.GenerateKey(rand.Reader, 2048))(s.t)
	s.locked(func() {
		s.app = &app{key: &key.PublicKey, account: account{login: App, id: 50, role: writer, permissions: botPermissions()}}
	})
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

// Minted lists the tokens that the app has been given.
func (s *Server) Minted() (tokens []string) {
	s.locked(func() { tokens = append(tokens, s.app.minted...) })
	return tokens
}

// Revoke ends all of the app's tokens.
func (s *Server) Revoke() {
	s.locked(func() { maps.DeleteFunc(s.accounts, func(_ string, a *account) bool { return a.login == App }) })
}

// signed checks what docs: Generating a JSON Web Token (JWT) for a GitHub App asks.
func (a *app) signed(token string) bool {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) {
		if a == nil {
			return nil, jwt.ErrInvalidKey
		}
		return a.key, nil
	}, jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(AppID), jwt.WithIssuedAt(), jwt.WithExpirationRequired())
	return err == nil && claims.IssuedAt != nil && time.Until(claims.ExpiresAt.Time) <= 10*time.Minute
}

func (s *Server) appRoutes() {
	s.route("GET /app", asApp, func(*call) reply { return ok(s.app.account.via()) })
	s.route("GET /apps/{slug}", "", func(c *call) reply {
		if s.app == nil || c.PathValue("slug")+"[bot]" != App {
			return notFound()
		}
		return ok(s.app.account.via())
	})
	for kind, owner := range map[string]string{"orgs": giteatest.Org, "users": giteatest.Member} {
		s.route("GET /"+kind+"/{owner}/installation", asApp, func(c *call) reply {
			if !strings.EqualFold(c.PathValue("owner"), owner) {
				return notFound()
			}
			return ok(object{"id": 7})
		})
	}
	s.route("POST /app/installations/7/access_tokens", asApp, func(*call) reply {
		// The form is ghs_APPID_JWT (apps/create-installation-access-token).
		token, holder := fmt.Sprintf("ghs_%s_eyJ%s.%s.%s", AppID, rand.Text(), rand.Text(), rand.Text()), s.app.account
		holder.expires = now().Add(s.limits.TokenLife)
		s.accounts[token], s.app.minted = &holder, append(s.app.minted, token)
		return created(object{"token": token, "expires_at": holder.expires, "permissions": holder.permissions})
	})
}
