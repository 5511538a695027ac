// Package attempt runs one attempt of a wave, from its claim to its ending: the worktree, setup, the baseline, the
// agent's turns, the scope, the proofs and the push. It reads the ledger and never writes it.
package attempt

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/agent"
	"landfall/waves/internal/agent/adapters"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/homes"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/store"
	"landfall/waves/internal/workerlog"
	"landfall/waves/internal/workspace"
)

// Options says where attempts run, and as whom.
type Options struct {
	Client forge.Client
	// Token is the client's, for git.
	Token string
	Dir   string
	// Env is the process's environment, and Secrets are the forge's.
	Env, Secrets []string
	// RunID and RunNumber identify a CI run. Elsewhere the folder's name signs the claims.
	RunID, RunNumber int64
	// Poll is how often the ledger is read. While an attempt runs, it is read at least every LongestWatch.
	Poll   time.Duration
	Logger *slog.Logger
	// Echo, if set, gets the attempts' logs as they are written.
	Echo io.Writer
	// Show, if set, is told what each attempt is doing. It is called from several goroutines, and must not block.
	Show func(Progress)
}

// LongestWatch leaves an agent the time to stop within 15 seconds of a cancel.
const LongestWatch = 3 * time.Second

// Progress is what an attempt is doing now. Its texts are plain and redacted.
type Progress struct {
	Repo           string
	Issue, Attempt int
	Route          string
	// Step is Landfall's word for it, and Line the agent's, if it is the agent's turn.
	Step, Line string
	Began      time.Time
	Spend      contract.Spend
	// Over is set on the last that is told of an attempt.
	Over bool
}

// Host runs attempts on this machine. It is safe for concurrent use.
type Host struct {
	Options
	Home    Home
	Reader  *view.Reader
	objects *ledger.Cache
	homes   *homes.Homes

	mu    sync.Mutex
	files map[string]*store.Cache
	// spending holds what the attempts under way have spent, which no ledger shows yet.
	spending map[*attempt]contract.Spend
}

// NewHost makes the worker's folder, and no request.
func NewHost(opts Options) (*Host, error) {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	opts.Poll = cmp.Or(opts.Poll, LongestWatch)
	home, err := OpenHome(opts.Dir)
	objects := ledger.NewCache()
	return &Host{
		Options: opts, Home: home, Reader: view.NewReader(opts.Client), objects: objects, homes: homes.New(objects, time.Now),
		files: map[string]*store.Cache{}, spending: map[*attempt]contract.Spend{},
	}, err
}

// Ledger opens a view's ledger for reading. While that stands still, it costs no request.
func (h *Host) Ledger(v *view.View) *store.Ledger {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := v.Repo.Name().Key()
	if h.files[key] == nil {
		h.files[key] = &store.Cache{}
	}
	return store.Open(v, nil, h.objects, h.files[key])
}

func (h *Host) run() workerlog.Run {
	if h.RunID > 0 {
		return workerlog.Run{ID: h.RunID, Number: h.RunNumber}
	}
	return workerlog.Run{Worker: h.Home.Name}
}

func (h *Host) applier() *change.Applier { return change.NewApplier(false, h.Logger) }

// hidden lists all that is redacted: the forge's secrets, and the agent's.
func (h *Host) hidden() []string {
	return slices.Concat(workspace.ForgeSecrets(h.Env, h.Secrets), workspace.Secrets(h.Env))
}

func (h *Host) clone(v *view.View) *workspace.Clone {
	address, _ := v.Repo.Git()
	return workspace.NewClone(h.Home.Of(v.Repo).clone(), workspace.Remote{URL: address, Token: h.Token, AnyID: v.Head()}, h.Env)
}

// Warm fetches the default branch, so that an attempt need not wait for it.
func (h *Host) Warm(ctx context.Context, v *view.View) error {
	return h.clone(v).Fetch(ctx, workspace.Branch{Name: v.Refs.Default, Head: v.Head()})
}

func specOf(route config.Route, dir string, env []string) agent.Spec {
	return agent.Spec{Agent: route.Agent, Model: route.Model, Run: route.Run, Args: route.Args, Dir: dir, Env: env}
}

// CheckAgent says whether a route's program is on this machine, without running it. dir is a checkout, or "".
// The error names the mend.
func CheckAgent(ctx context.Context, route config.Route, dir string, env []string) error {
	a, err := adapters.New(specOf(route, dir, workspace.WithoutForge(env, nil)))
	if err != nil {
		return err
	}
	return a.Check(ctx)
}

// NeverReportsCost reports whether a route's agent gives no dollars of its own accord.
func NeverReportsCost(route config.Route) bool {
	a, err := adapters.New(specOf(route, "", nil))
	return err == nil && a.Traits().Cost == agent.CostNever
}
