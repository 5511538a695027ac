package inbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/pgtest"
	"landfall/webhooks"
)

// open starts an inbox that ends with the test, or when stop is called.
func open(t *testing.T, opts Options) (in *Inbox, stop func(context.Context)) {
	t.Helper()
	opts.Logger, opts.Done = slog.New(slog.NewTextHandler(t.Output(), nil)), func(time.Duration) {}
	if opts.CatchUp == 0 {
		opts.CatchUp = time.Hour
	}
	if opts.Allows == nil {
		opts.Allows = func(forge.RepoName) bool { return true }
	}
	in = giteatest.Must(Open(t.Context(), opts))(t)
	if err := in.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	var once sync.Once
	stop = func(ctx context.Context) { once.Do(func() { in.Close(ctx) }) }
	t.Cleanup(func() { stop(t.Context()) })
	return in, stop
}

func delivery(repo string, n int) webhooks.Delivery {
	return webhooks.Delivery{
		ID: fmt.Sprint(repo, "-", n), Name: "issues", Repo: repoName("acme/" + repo), Event: forge.Event{Kind: forge.EventIssue, Number: n},
	}
}

func store(t *testing.T, in *Inbox, repo string, n int) {
	t.Helper()
	if err := in.Store(t.Context(), delivery(repo, n)); err != nil {
		t.Error(err)
	}
}

func awaitEmpty(t *testing.T, in *Inbox) {
	t.Helper()
	giteatest.Await(t, "nothing waits", func() bool {
		queue, err := in.Queue(t.Context())
		return err == nil && queue.Depth == 0
	})
}

func newest(t *testing.T, in *Inbox, repo string) Delivery {
	t.Helper()
	return giteatest.Must(in.Deliveries(t.Context(), "acme/"+repo, 1))(t)[0]
}

func TestBothDatabases(t *testing.T) {
	t.Parallel()
	suite := func(t *testing.T, database func(testing.TB) string) {
		for name, test := range map[string]func(*testing.T, string){
			"a burst coalesces and holds up no other repository": burstCoalesces,
			"a failure is retried and holds up nobody":           failureIsRetried,
			"hopeless deliveries are given up":                   hopelessIsGivenUp,
			"closing drains":                                     closingDrains,
			"an interrupted pass is resumed":                     interruptedIsResumed,
			"a full inbox refuses, and history is pruned":        fullAndPruned,
			"a newer schema is refused":                          newerSchemaIsRefused,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, database(t))
			})
		}
	}
	t.Run("SQLite", func(t *testing.T) {
		suite(t, func(t testing.TB) string { return filepath.Join(t.TempDir(), "new folder", "a?b#c%20.db") })
	})
	t.Run("PostgreSQL", func(t *testing.T) { suite(t, pgtest.Start(t).NewDatabase) })
}

func burstCoalesces(t *testing.T, database string) {
	batches, release := make(chan Batch, 10), make(chan struct{})
	in, _ := open(t, Options{Database: database, Work: func(_ context.Context, b Batch) Result {
		batches <- b
		if b.Repo.Name == "busy" {
			<-release
		}
		return Result{Report: Report{Changes: []change.Change{{Action: "close", Subject: "#1", Reason: "with \x00 in it"}}}}
	}})
	store(t, in, "busy", 1)
	<-batches
	for i := range 30 {
		store(t, in, "BUSY", 2+i%3)
	}
	store(t, in, "other", 1)
	if b := <-batches; b.Repo.Name != "other" {
		t.Fatalf("a second pass began on %s", b.Repo)
	}
	close(release)
	if b := <-batches; len(b.Deliveries) != 30 || len(b.Events) != 3 {
		t.Errorf("the burst became %+v", b)
	}
	awaitEmpty(t, in)
	if d := newest(t, in, "busy"); d.Status != "done" || d.Pass.Deliveries != 30 || d.Pass.Changes[0].Action != "close" || len(batches) > 0 {
		t.Errorf("history: %+v, with %d more passes", d, len(batches))
	}
}

func failureIsRetried(t *testing.T, database string) {
	var mended atomic.Bool
	in, _ := open(t, Options{Database: database, Work: func(_ context.Context, b Batch) Result {
		if b.Repo.Name == "down" && !mended.Load() {
			return Result{Verdict: Unavailable, Report: Report{Error: "503 \x00\xff"}}
		}
		return Result{}
	}})
	store(t, in, "down", 1)
	store(t, in, "up", 1)
	giteatest.Await(t, "one is done and one is retried", func() bool {
		return newest(t, in, "up").Status == "done" && newest(t, in, "down").Status == "retrying"
	})
	if down := giteatest.Must(in.Repos(t.Context()))(t)[0]; down.Status != "failing" || down.Error != "503 " || down.Pending != 1 {
		t.Errorf("%+v", down)
	}
	mended.Store(true)
	awaitEmpty(t, in)
	if down := giteatest.Must(in.Repos(t.Context()))(t)[0]; down.Status != "current" || newest(t, in, "down").Status != "done" {
		t.Errorf("%+v", down)
	}
}

func hopelessIsGivenUp(t *testing.T, database string) {
	var tries atomic.Int64
	in, _ := open(t, Options{Database: database, Work: func(_ context.Context, b Batch) Result {
		if b.Repo.Name == "gone" {
			return Result{Verdict: Gone, Report: Report{Error: "404"}}
		}
		if slices.Contains(b.Deliveries, "refused-0") {
			tries.Add(1)
			return Result{Verdict: Refused, Report: Report{Error: "403"}}
		}
		return Result{}
	}})
	for i := range maxGonePasses { // each fresh delivery cuts the back-off short
		for _, repo := range []string{"gone", "refused"} {
			store(t, in, repo, i)
			giteatest.Await(t, "it was tried", func() bool { return newest(t, in, repo).Pass != nil })
		}
	}
	awaitEmpty(t, in)
	if repos := giteatest.Must(in.Repos(t.Context()))(t); tries.Load() != maxRefusals || len(repos) != 1 || newest(t, in, "gone").Status != "failed" {
		t.Errorf("%d tries; known: %+v", tries.Load(), repos)
	}
}

func closingDrains(t *testing.T, database string) {
	var in *Inbox
	var done atomic.Int64
	in, stop := open(t, Options{Database: database, Work: func(_ context.Context, b Batch) Result {
		giteatest.Await(t, "the drain begins", in.draining.Load)
		done.Add(int64(len(b.Deliveries)))
		return Result{}
	}})
	for i := range 5 {
		store(t, in, "app", i)
	}
	if stop(t.Context()); done.Load() != 5 {
		t.Errorf("%d of 5 were done", done.Load())
	}
}

func interruptedIsResumed(t *testing.T, database string) {
	batches := make(chan Batch, 10)
	in, stop := open(t, Options{Database: database, Work: func(ctx context.Context, b Batch) Result {
		batches <- b
		<-ctx.Done()
		return Result{Verdict: Unavailable}
	}})
	store(t, in, "app", 1)
	store(t, in, "delisted", 1)
	<-batches
	<-batches
	over, cancel := context.WithCancel(t.Context())
	cancel()
	stop(over)

	in, _ = open(t, Options{Database: database, Allows: func(r forge.RepoName) bool { return r.Name == "app" }, Work: func(_ context.Context, b Batch) Result {
		batches <- b
		return Result{}
	}})
	if b := <-batches; !slices.Equal(b.Deliveries, []string{"app-1"}) {
		t.Errorf("resumed with %+v", b)
	}
	awaitEmpty(t, in)
	giteatest.Await(t, "the repository of the earlier delivery is caught up", func() bool {
		repos := giteatest.Must(in.Repos(t.Context()))(t)
		return len(repos) == 1 && repos[0].CaughtUp != nil
	})
	if d := newest(t, in, "delisted"); d.Status != "failed" {
		t.Errorf("%+v", d)
	}
}

func fullAndPruned(t *testing.T, database string) {
	release := make(chan struct{})
	in, _ := open(t, Options{Database: database, MaxPending: 1, Retention: time.Millisecond, Work: func(context.Context, Batch) Result {
		<-release
		return Result{}
	}})
	store(t, in, "app", 1)
	giteatest.Await(t, "it is full", func() bool { return in.Ready(t.Context()) != nil && in.Store(t.Context(), delivery("app", 2)) != nil })
	if err := in.prune(t.Context()); err != nil || giteatest.Must(in.Stored(t.Context()))(t) == 0 {
		t.Errorf("a waiting delivery was pruned, or: %v", err)
	}
	close(release)
	giteatest.Await(t, "all is pruned", func() bool {
		return in.Ready(t.Context()) == nil && giteatest.Must(in.Stored(t.Context()))(t) == 0 &&
			len(giteatest.Must(in.Passes(t.Context(), "", 1))(t)) == 0
	})
}

func newerSchemaIsRefused(t *testing.T, database string) {
	in, stop := open(t, Options{Database: database})
	giteatest.Must(in.db.ExecContext(t.Context(), `INSERT INTO landfall_migration (version_id, is_applied) VALUES (999, TRUE)`))(t)
	stop(t.Context())
	if _, err := Open(t.Context(), in.opts); err == nil || !strings.Contains(err.Error(), "upgrade Landfall") {
		t.Errorf("%v", err)
	}
}

func TestReplicasLoseNoWakeUpAndNeverOverlap(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Start(t)
	var busy, seen sync.Map
	var restarted atomic.Bool
	opts := Options{Database: postgres.NewDatabase(t), CatchUp: 200 * time.Millisecond, Work: func(_ context.Context, b Batch) Result {
		if _, overlap := busy.LoadOrStore(b.Repo, true); overlap && !restarted.Load() {
			t.Errorf("two passes on %s", b.Repo)
		}
		defer busy.Delete(b.Repo)
		for _, id := range b.Deliveries {
			if _, twice := seen.LoadOrStore(id, true); twice && !restarted.Load() {
				t.Errorf("%s was worked twice", id)
			}
		}
		return Result{}
	}}
	var replicas [2]*Inbox
	var all sync.WaitGroup
	for i := range replicas { // both migrate at once
		all.Go(func() { replicas[i], _ = open(t, opts) })
	}
	all.Wait()
	const senders, each = 8, 40
	for s := range senders {
		all.Go(func() {
			for i := range each {
				store(t, replicas[s%2], fmt.Sprint("app", i%5), s*each+i)
			}
		})
	}
	all.Wait()
	awaitEmpty(t, replicas[0])
	worked := 0
	for range seen.Range {
		worked++
	}
	if worked != senders*each {
		t.Errorf("%d of %d were worked", worked, senders*each)
	}

	restarted.Store(true)
	postgres.Stop()
	if replicas[0].Store(t.Context(), delivery("late", 1)) == nil || replicas[0].Ready(t.Context()) == nil {
		t.Error("with the database down, it says that all is well")
	}
	postgres.Resume(t)
	giteatest.Await(t, "it stores again", func() bool { return replicas[0].Store(t.Context(), delivery("late", 2)) == nil })
	awaitEmpty(t, replicas[1])
	if _, ok := seen.Load("late-2"); !ok {
		t.Error("no work was done after PostgreSQL came back")
	}
}

func TestUnusableFilesAreRefusedWithTheMend(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	in, _ := open(t, Options{Database: filepath.Join(dir, "used.db")})
	notes := strings.Repeat("someone's notes\n", 100)
	if os.Symlink("used.db", filepath.Join(dir, "link.db")) != nil || os.WriteFile(filepath.Join(dir, "notes"), []byte(notes), 0o600) != nil {
		t.Fatal("the files could not be made")
	}
	for location, want := range map[string]string{
		filepath.Join(dir, "link.db"):       "already in use",
		filepath.Join(dir, "notes"):         "move it away",
		dir:                                 "give --database a file",
		"mysql://u:hunter22@127.0.0.1/x":    "neither a file nor",
		"postgres://u:hunter22@127.0.0.1:x": "percent-encoded",
	} {
		opts := in.opts
		opts.Database = location
		if _, err := Open(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%s: %v, want %q", location, err, want)
		}
	}
	if string(giteatest.Must(os.ReadFile(filepath.Join(dir, "notes")))(t)) != notes {
		t.Error("a file that is no database was changed")
	}
}

func TestADeliveryDoesNotReplaceAJobThatAnotherReplicaIsJustTaking(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	in := giteatest.Must(Open(ctx, Options{
		Database: pgtest.Start(t).NewDatabase(t), CatchUp: time.Hour, Logger: slog.New(slog.DiscardHandler),
		Allows: func(forge.RepoName) bool { return true },
	}))(t)
	defer in.Abandon()
	number := func(query string) (n int64) {
		if err := in.db.QueryRowContext(ctx, query).Scan(&n); err != nil {
			t.Fatal(err)
		}
		return n
	}
	if err := errors.Join(in.Watch(ctx, repoName("acme/app")), in.tick(ctx)); err != nil {
		t.Fatal(err)
	}
	catchUp := number(`SELECT job_id FROM landfall_repo`)

	taking := giteatest.Must(in.db.BeginTx(ctx, nil))(t)
	giteatest.Must(taking.ExecContext(ctx, `UPDATE river_job SET state = 'running'`))(t)
	stored := make(chan error)
	go func() { stored <- in.storeGroup(ctx, []arrival{{Delivery: delivery("app", 1), at: now()}}) }()
	giteatest.Await(t, "the delivery waits for the job's row", func() bool { return number(`SELECT count(*) FROM pg_locks WHERE NOT granted`) > 0 })
	if err := errors.Join(taking.Commit(), <-stored); err != nil {
		t.Fatal(err)
	}
	if job := number(`SELECT job_id FROM landfall_repo`); job != catchUp {
		t.Errorf("job %d may run beside job %d", job, catchUp)
	}
}
