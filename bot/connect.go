package bot

import (
	"context"
	"time"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/forge/connect"
	"landfall/internal/view"
	"landfall/waves"
)

// Forge says which forge to talk to, and as whom.
type Forge struct {
	// URL is its web address, such as https://git.example.com.
	URL   string
	Token string
	// Kind is "gitea", "forgejo" or "github". When empty it is detected.
	Kind string
	// Extends, if set, is the "owner/name" of the repository whose config holds for those that extend none.
	Extends string
}

// Connect returns a Bot for a forge. It makes a request only to detect the forge's kind. The token is
// removed from whatever the bot quotes.
func Connect(ctx context.Context, f Forge, opts Options) (*Bot, error) {
	client, err := connect.Open(ctx, connect.Options{URL: f.URL, Token: f.Token, Kind: f.Kind})
	if err != nil {
		return nil, err
	}
	if f.Extends != "" {
		base, err := config.ExtendsName(f.Extends)
		if err != nil {
			return nil, err
		}
		client = view.Extending(client, base)
	}
	opts.Secrets = append([]string{f.Token}, opts.Secrets...)
	return New(client, opts), nil
}

// Pass runs every rule once on a repository, named as "owner/name".
func (b *Bot) Pass(ctx context.Context, repo string) (Outcome, error) {
	name, err := forge.ParseRepoName(repo)
	if err != nil {
		return Outcome{}, err
	}
	return b.Handle(ctx, name)
}

// answerWait is how long Give waits for another process's answer.
const answerWait = 2 * time.Minute

// Give runs a command on an issue's wave as the token's user. A *waves.Refusal says why it will not.
// If that user may not write the ledger, it comments the command and waits two minutes for the bot that may.
func (b *Bot) Give(ctx context.Context, repo string, issue int, command waves.Command) (waves.Reply, error) {
	name, err := forge.ParseRepoName(repo)
	if err != nil {
		return waves.Reply{}, err
	}
	v, err := b.reader.Open(ctx, name)
	if err != nil {
		return waves.Reply{}, err
	}
	log := b.opts.Logger.With("repo", repo)
	caller := waves.Caller{Wait: answerWait, Warn: func(text string) { log.WarnContext(ctx, text) }}
	return b.waves.Give(ctx, v, change.NewApplier(b.opts.DryRun, log), caller, issue, command)
}

// Board reads a repository's waves and routes.
func (b *Bot) Board(ctx context.Context, repo string) (waves.Board, error) {
	name, err := forge.ParseRepoName(repo)
	if err != nil {
		return waves.Board{}, err
	}
	v, err := b.reader.Open(ctx, name)
	if err != nil {
		return waves.Board{}, err
	}
	return b.waves.Board(ctx, v)
}
