package ledger_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/giteatest"
	"landfall/internal/view"
	"landfall/waves/internal/ledger"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

// count is a transition that shows if it is lost or made twice.
func count(ctx context.Context) func(*ledger.Tx) error {
	return func(tx *ledger.Tx) error {
		data, err := tx.Read(ctx, "count")
		n, _ := strconv.Atoi(string(data))
		tx.Write("count", []byte(strconv.Itoa(n+1)))
		return err
	}
}

func newRepo(t testing.TB) *giteatest.Repo {
	repo := giteatest.Shared(t).NewRepo(t)
	repo.Commit("Start", "README.md", "hello")
	repo.Push()
	return repo
}

func open(repo *giteatest.Repo) *ledger.Ledger {
	return ledger.Open(repo.View(giteatest.Bot), giteatest.Applier(), nil)
}

func viaProxy(t testing.TB, repo *giteatest.Repo) (*giteatest.Proxy, *view.View) {
	proxy := repo.Server.NewProxy(t)
	return proxy, giteatest.Must(view.NewReader(giteatest.NewClient(proxy.URL, repo.Server.Token(giteatest.Bot))).Open(t.Context(), repo.Name))(t)
}

// write takes path, content, path, content; the content "-" deletes.
func write(t testing.TB, l *ledger.Ledger, files ...string) {
	t.Helper()
	must(t, l.Transact(t.Context(), func(tx *ledger.Tx) error {
		for pair := range slices.Chunk(files, 2) {
			if tx.Write(pair[0], []byte(pair[1])); pair[1] == "-" {
				tx.Delete(pair[0])
			}
		}
		tx.Describe("admit", "wave #1", "fixes #1 for @maintainer")
		return nil
	}))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFile(t testing.TB, r ledger.Reader, path, want string) {
	t.Helper()
	if got := giteatest.Must(r.Read(t.Context(), path))(t); string(got) != want {
		t.Fatalf("%s holds %q, want %q", path, got, want)
	}
}

func TestGitReadsWhatTransitionsWrite(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	l, long := open(repo), strings.Repeat("a line that deltas share\n", 4000)
	write(t, l, "contracts/a.json", long+"a", "contracts/b.json", long+"b", "contracts.md", "", "old/x", "x")
	write(t, l, "old/x", "-", "archive/x", "x")
	head := l.Head()
	write(t, l, "archive/x", "x", "absent", "-")
	if l.Head() != head {
		t.Error("a transition that changes nothing made a commit")
	}

	repo.Git("-c", "fetch.fsckObjects=true", "fetch", repo.RemoteURL(giteatest.Maintainer), config.LedgerBranch)
	if got := repo.Git("ls-tree", "-r", "--name-only", "FETCH_HEAD"); got != "archive/x\ncontracts.md\ncontracts/a.json\ncontracts/b.json" {
		t.Errorf("the tree holds:\n%s", got)
	}
	if log := repo.Git("log", "--format=%B", "FETCH_HEAD"); strings.Count(log, "admit wave 1\n") != 2 || strings.ContainsAny(log, "#@") {
		t.Errorf("want two commits that refer to nothing:\n%s", log)
	}
	cold := open(repo)
	files := giteatest.Must(cold.ReadDir(t.Context(), ledger.Contracts))(t)
	if len(files) != 2 || string(files[0].Data) != long+"a" || string(files[1].Data) != long+"b" {
		t.Errorf("read %d files, or the wrong content", len(files))
	}
	if empty := giteatest.Must(cold.Read(t.Context(), "contracts.md"))(t); empty == nil {
		t.Error("an empty file reads as absent")
	}
	if absent := giteatest.Must(cold.Read(t.Context(), "old/x"))(t); absent != nil {
		t.Errorf("a deleted file reads as %q", absent)
	}
}

func TestAnUnchangedHeadCostsNoRequestAndADryRunOnlyPretends(t *testing.T) {
	t.Parallel()
	repo, cache := newRepo(t), ledger.NewCache()
	write(t, open(repo), "contracts/a.json", "a", "contracts/b.json", "b")
	proxy, v := viaProxy(t, repo)
	giteatest.Must(ledger.Open(v, giteatest.Applier(), cache).ReadDir(t.Context(), ledger.Contracts))(t)
	proxy.Take()

	dry := change.NewApplier(true, slog.New(slog.DiscardHandler))
	l := ledger.Open(v, dry, cache)
	write(t, l, "contracts/a.json", "-", "contracts/c.json", "c")
	write(t, l, "contracts/c.json", "c")
	wantFile(t, l, "contracts/c.json", "c")
	if got := giteatest.Must(l.List(t.Context(), ledger.Contracts))(t); !slices.Equal(got, []string{"contracts/b.json", "contracts/c.json"}) {
		t.Errorf("the dry run sees %q", got)
	}
	if requests := proxy.Take(); len(requests) != 0 || len(dry.Applied()) != 1 {
		t.Errorf("requests %q, changes %v; want none and one", requests, dry.Applied())
	}
}

func TestTheLoserOfARaceDecidesAgain(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	// Both see the same moment and decide alike, which must not count as one transition.
	v := repo.View(giteatest.Bot)
	first, second := ledger.Open(v, giteatest.Applier(), nil), ledger.Open(v, giteatest.Applier(), nil)
	must(t, first.Transact(t.Context(), count(t.Context())))
	must(t, second.Transact(t.Context(), count(t.Context())))
	wantFile(t, open(repo), "count", "2")
}

func TestAPushWhoseAnswerIsLostIsNotMadeTwice(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	write(t, open(repo), "count", "0")
	proxy, v := viaProxy(t, repo)
	other := open(repo)
	var pushes atomic.Int32
	proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if !strings.HasSuffix(r.URL.Path, "git-receive-pack") {
			return giteatest.Pass
		}
		if pushes.Add(1) == 1 {
			return giteatest.LoseReply
		}
		// Someone builds on the lost push, so the head alone does not show that it arrived.
		if err := errors.Join(other.Refresh(t.Context()), other.Transact(t.Context(), count(t.Context()))); err != nil {
			t.Error(err)
		}
		return giteatest.Pass
	})
	must(t, ledger.Open(v, giteatest.Applier(), nil).Transact(t.Context(), count(t.Context())))
	wantFile(t, open(repo), "count", "2")
}

func TestTheLastReadableVersionIsFoundFarBack(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.Git("checkout", "--orphan", config.LedgerBranch)
	repo.Commit("Admit", "contracts/a.json", "good 1", "contracts/b.json", "good, but of a finished wave")
	repo.Git("rm", "-q", "contracts/b.json")
	repo.Commit("Start", "contracts/a.json", "good 2")
	repo.Commit("Damage", "contracts/a.json", "bad 1", "contracts/b.json", "bad")
	repo.Commit("Damage again", "contracts/a.json", "bad 2")
	repo.Bulk(200, func(i int) (string, string, string) { return "Other", "contracts/c.json", strconv.Itoa(i) })
	repo.Push(config.LedgerBranch)

	proxy, v := viaProxy(t, repo)
	l, shown := ledger.Open(v, giteatest.Applier(), nil), ""
	good := func(data []byte) bool {
		shown = string(data)
		return strings.HasPrefix(shown, "good")
	}
	if got := giteatest.Must(l.LastReadable(t.Context(), "contracts/b.json", good))(t); got != nil {
		t.Errorf("looked back past the file's creation, to %q", got)
	}
	for range 2 {
		proxy.Take()
		shown = ""
		if got := giteatest.Must(l.LastReadable(t.Context(), "contracts/a.json", good))(t); string(got) != "good 2" || shown != "good 2" {
			t.Errorf("found %q, after testing %q", got, shown)
		}
	}
	if requests := proxy.Take(); len(requests) != 0 {
		t.Errorf("the second search made requests: %q", requests)
	}
}

func TestWhoCannotWriteIsToldSo(t *testing.T) {
	t.Parallel()
	repo := giteatest.Shared(t).NewRepo(t)
	refused := func(word string) {
		t.Helper()
		err := open(repo).Transact(t.Context(), count(t.Context()))
		if refusal, ok := errors.AsType[*change.Refusal](err); !ok || !strings.Contains(refusal.Text, word) {
			t.Errorf("got %v, want a refusal that says %q", err, word)
		}
	}
	refused("empty")
	repo.Commit("Start", "README.md", "hello")
	repo.Push("master")
	repo.Push("master:landfall")
	refused("stands in the way")
	repo.Push(":landfall")

	repo.API(giteatest.Maintainer, http.MethodPost, "/branch_protections", giteatest.JSON{
		"rule_name": config.LedgerBranch, "enable_push": true, "enable_push_whitelist": true, "push_whitelist_usernames": []string{giteatest.Bot},
	}, nil)
	write(t, open(repo), "count", "1")
	for who, token := range map[string]string{
		"a writer":     repo.Server.Token(giteatest.Member),
		"a reader":     repo.Server.Token(giteatest.Reader),
		"a read scope": repo.Server.ScopedToken(t, giteatest.Bot, "read:repository"),
	} {
		v := giteatest.Must(view.NewReader(giteatest.NewClient(repo.Server.URL, token)).Open(t.Context(), repo.Name))(t)
		if err := ledger.Open(v, giteatest.Applier(), nil).Transact(t.Context(), count(t.Context())); !errors.Is(err, ledger.ErrReadOnly) {
			t.Errorf("%s got %v, want ErrReadOnly", who, err)
		}
	}
}
