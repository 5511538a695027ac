// Package webhooks receives deliveries from Gitea, Forgejo and GitHub: it verifies one, hands it to a
// store, and answers. Gitea waits five seconds and never sends again, so no work is done here.
package webhooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"landfall/internal/forge"
	"landfall/internal/payload"
)

// storeTimeout leaves time to say 503 before Gitea hangs up.
const storeTimeout = 4 * time.Second

// Delivery is all that is kept of a verified request. It holds no address and no text of a user's.
type Delivery struct {
	// ID is the forge's, or a made-up one if it sent none.
	ID string
	// Name is the forge's word for the event, such as "issue_comment".
	Name string
	Repo forge.RepoName
	// Event has no Kind if the delivery only shows that the repository exists, as a ping does.
	Event forge.Event
}

// Store keeps deliveries. Once it has returned nil, the delivery must survive a crash.
type Store interface {
	Store(ctx context.Context, d Delivery) error
}

// Options configures a handler. Secret and Store are required.
type Options struct {
	Secret string
	Store  Store
	// Allows reports whether a repository is served. The default serves all.
	Allows func(forge.RepoName) bool
	// Logger defaults to one that discards.
	Logger *slog.Logger
	// Observe, if set, is told the result of each POST.
	Observe func(Result)
}

type handler struct {
	Options
	large chan struct{}
}

// NewHandler returns the handler of the webhook's route. It reads a body for at most ten seconds;
// cutting off a client that is slow with its headers is left to the http.Server.
func NewHandler(opts Options) (http.Handler, error) {
	if opts.Secret == "" || opts.Store == nil {
		return nil, errors.New("a webhook handler needs a secret and a store")
	}
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	return &handler{Options: opts, large: make(chan struct{}, largeAtOnce)}, nil
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "a webhook must use POST", http.StatusMethodNotAllowed)
		return
	}
	// A writer that lacks these controls, such as a test's, does without them.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout))
	_ = control.EnableFullDuplex()

	d := Delivery{ID: cmp.Or(printable(header(r.Header, "Delivery")), rand.Text()), Name: printable(header(r.Header, "Event"))}
	a := h.receive(r, &d)
	h.record(r.Context(), d, a)

	text := fmt.Sprintf("%s: %s\n", a.result, a.text)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Length", fmt.Sprint(len(text)))
	if a.result.refused() {
		w.Header().Set("Connection", "close")
	}
	w.WriteHeader(a.result.status())
	_, _ = io.WriteString(w, text)
	if a.result.refused() && control.Flush() == nil {
		// A client that reads only after it has sent everything would see a reset, not the answer.
		_, _ = io.CopyN(io.Discard, r.Body, 2*MaxBody)
	}
}

func (h *handler) receive(r *http.Request, d *Delivery) answer {
	if r.ContentLength > MaxBody {
		return unreadable(errTooLarge)
	}
	signature := signatureOf(r.Header)
	if signature == "" {
		return answer{result: Unauthorized, text: "there is no signature: give the webhook the server's secret"}
	}
	body, release, err := h.read(r)
	defer release()
	if err != nil {
		return unreadable(err)
	}
	data, ok := verify(h.Secret, signature, r.Header.Get("Content-Type"), body)
	if !ok {
		return answer{
			result: Unauthorized,
			text:   "the signature is wrong: the webhook's secret must be the server's LANDFALL_WEBHOOK_SECRET",
		}
	}
	if d.Name == "" {
		return answer{result: Malformed, text: "no X-Gitea-Event, X-Forgejo-Event or X-GitHub-Event header names the event"}
	}
	d.Repo, d.Event, err = payload.Parse(d.Name, data)
	if err != nil && !errors.Is(err, payload.ErrNoInterest) {
		return answer{result: Malformed, text: err.Error()}
	}
	return h.store(r.Context(), *d)
}

func (h *handler) store(ctx context.Context, d Delivery) answer {
	noInterest := answer{result: Ignored, text: payload.ErrNoInterest.Error()}
	if d.Repo == (forge.RepoName{}) {
		return noInterest
	}
	if h.Allows != nil && !h.Allows(d.Repo) {
		return answer{result: Ignored, text: d.Repo.String() + " is not among the server's --repo"}
	}
	// The forge will not send it again, so it is stored even if the forge has hung up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	switch err := h.Store.Store(ctx, d); {
	case d.Event.Kind == "":
		noInterest.cause = err
		return noInterest
	case err != nil:
		return answer{result: Unavailable, text: "it could not be stored: see the server's log", cause: err}
	}
	return answer{result: Accepted, text: d.ID}
}

func (h *handler) record(ctx context.Context, d Delivery, a answer) {
	if h.Observe != nil {
		h.Observe(a.result)
	}
	level := slog.LevelInfo
	attrs := []slog.Attr{slog.String("delivery", d.ID), slog.String("event", d.Name), slog.String("result", string(a.result))}
	if d.Repo != (forge.RepoName{}) {
		attrs = append(attrs, slog.String("repo", d.Repo.String()))
	}
	if a.result != Accepted {
		attrs = append(attrs, slog.String("reason", a.text))
	}
	if a.result.refused() {
		level = slog.LevelWarn
	}
	if a.cause != nil {
		level = slog.LevelError
		attrs = append(attrs, slog.Any("error", a.cause))
	}
	h.Logger.LogAttrs(ctx, level, "delivery", attrs...)
}
