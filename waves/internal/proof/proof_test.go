//go:build unix

package proof_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"landfall/internal/config"
	"landfall/internal/giteatest"
	"landfall/waves/internal/proof"
)

func newRunner(t *testing.T) (*giteatest.Clone, proof.Runner) {
	clone := giteatest.NewClone(t)
	clone.Commit("Start", "sub/file", "base")
	return clone, proof.Runner{Dir: filepath.Join(clone.Dir, "sub"), Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func one(script string, retries int) ([]string, map[string]config.Proof) {
	return []string{"unit"}, map[string]config.Proof{"unit": {Run: script, Retries: retries}}
}

func run(t *testing.T, r proof.Runner, script string, retries int) proof.Result {
	t.Helper()
	names, proofs := one(script, retries)
	return giteatest.Must(r.Run(t.Context(), names, proofs))(t)[0]
}

func TestAProofPassesFlakesOrFailsByItsExitCodes(t *testing.T) {
	t.Parallel()
	clone, r := newRunner(t)
	for script, want := range map[string]string{
		"test -f sub/file":                        "passed in",
		"test -f once || { touch once; exit 1; }": "flaky: passed on try 2",
		"exit 3":          "failed 3 times with exit code 3",
		"false\ntrue":     "failed",
		"false | cat":     "failed",
		"no-such-program": "failed 3 times with exit code 127",
	} {
		got := run(t, r, script, 2)
		if !strings.HasPrefix(got.Description(), want) || got.Commit != clone.Head() || got.Dirty ||
			proof.IsFlaky(got.Description()) != (got.Outcome == proof.Flaky) {
			t.Errorf("%q: %s, %+v", script, got.Description(), got)
		}
	}
	if clone.Write("sub/file", "edited"); !run(t, r, "true", 0).Dirty {
		t.Error("a proof of edited files passes for the commit's")
	}
	if _, err := r.Run(t.Context(), []string{"lint"}, nil); err == nil || !strings.Contains(err.Error(), `no proof "lint"`) {
		t.Errorf("an unknown proof gives %v", err)
	}
}

func TestACredentialInTheGitConfigIsWarnedOfAndMasked(t *testing.T) {
	t.Parallel()
	clone, r := newRunner(t)
	var log strings.Builder
	r.Output = &log
	if run(t, r, "true", 0); log.Len() > 0 {
		t.Errorf("a clean checkout gives %q", &log)
	}
	clone.Git("config", "http.https://forge.invalid/.extraheader", "AUTHORIZATION: basic aGVhZGVyLXNlY3JldA==")
	clone.Git("config", "remote.other.url", "https://worker:address-secret@forge.invalid/a.git")
	got := run(t, r, `git config --local --list | grep forge.invalid | sed 's/.*basic //; s/.*worker://; s/@.*//'`, 0)
	if got.Tail != "[redacted]\n[redacted]" || !strings.Contains(log.String(), "persist-credentials: false") {
		t.Errorf("the tail is %q, and the log %q", got.Tail, &log)
	}
}

func TestNoTokenReachesAProofOrItsOutput(t *testing.T) {
	t.Parallel()
	clone, r := newRunner(t)
	var live strings.Builder
	r.Output, r.Secrets = &live, []string{"hush-given-0001"}
	r.Env = append(r.Env, "GITHUB_TOKEN=hush-job-000002", "LANDFALL_TOKEN_FILE=/run/hush", "INPUT_TOKEN=hush", "ACTIONS_RUNTIME_TOKEN=hush",
		"LANDFALL_WEBHOOK_SECRET=hush", "COPY=x hush-job-000002", "OTHER=hush-given-0001", "TOKENIZERS_PARALLELISM=kept")
	if run(t, r, "env > seen", 0); strings.Contains(read(t, clone, "seen"), "hush") || !strings.Contains(read(t, clone, "seen"), "kept") {
		t.Errorf("the proof saw:\n%s", read(t, clone, "seen"))
	}
	got := run(t, r, `seq 20000; printf hush-job-; printf '000002 \033[31mhttps://me:hush@example.com\n'
		echo '-----BEGIN PRIVATE KEY-----'; seq -f hush%g 20000; echo '-----END PRIVATE KEY-----'
		echo 'no -----BEGIN RSA PRIVATE KEY----- found'; printf 'the end hush-given-0001'; exit 1`, 0)
	if text := got.Tail + live.String(); strings.Contains(text, "hush") || strings.Contains(text, "\x1b") {
		t.Errorf("a secret or an escape is left in: %s", got.Tail[len(got.Tail)-300:])
	}
	if len(got.Tail) > proof.MaxTail || !strings.HasSuffix(got.Tail, "the end [redacted]") || !strings.HasPrefix(live.String(), "1\n2\n") {
		t.Errorf("the tail has %d bytes and ends in %q", len(got.Tail), got.Tail[len(got.Tail)-100:])
	}
}

func read(t *testing.T, clone *giteatest.Clone, name string) string {
	return string(giteatest.Must(os.ReadFile(filepath.Join(clone.Dir, name)))(t))
}

type cancelOnOutput context.CancelFunc

func (cancel cancelOnOutput) Write(p []byte) (int, error) {
	cancel()
	return len(p), nil
}

func TestCancelEndsAllThatAProofStartedAndRemovesTheWorktree(t *testing.T) {
	t.Parallel()
	clone, r := newRunner(t)
	base := clone.Head()
	clone.Commit("Work", "sub/file", "work")
	// The pipe reaches its end only when the child, which ignores the polite signal, is gone.
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	gone := make(chan string)
	go func() {
		data, _ := os.ReadFile(pipe)
		gone <- strings.TrimSpace(string(data))
	}()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.Output = cancelOnOutput(cancel)
	names, proofs := one("(trap '' TERM; exec 3>'"+pipe+"'; pwd >&3; echo started; exec sleep 900) & wait", 5)
	if _, err := r.Baseline(ctx, base, names, proofs); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if _, err := os.Stat(<-gone); !errors.Is(err, os.ErrNotExist) || strings.Contains(clone.Git("worktree", "list"), "\n") {
		t.Errorf("the worktree is left: %v\n%s", err, clone.Git("worktree", "list"))
	}
}

func TestTheBaselineRunsOnTheBaseAndLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	clone, r := newRunner(t)
	base := clone.Head()
	inPlace := func(dir string) bool {
		t.Helper()
		names, proofs := one("grep -q base sub/file && test ! -e stray && pwd", 0)
		got := giteatest.Must(r.Baseline(t.Context(), base, names, proofs))(t)[0]
		if got.Outcome != proof.Passed || got.Commit != base {
			t.Fatalf("%+v", got)
		}
		return got.Tail == giteatest.Must(filepath.EvalSymlinks(dir))(t)
	}
	if !inPlace(clone.Dir) {
		t.Error("a clean checkout at the base was not used")
	}
	if clone.Write("stray", "mine"); inPlace(clone.Dir) || read(t, clone, "stray") != "mine" {
		t.Error("a checkout with a stray file was used")
	}
	clone.Commit("Work", "sub/file", "work")
	r.Dir = t.TempDir()
	if clone.Git("clone", "--depth=1", "file://"+clone.Dir, r.Dir); inPlace(r.Dir) {
		t.Error("a shallow checkout past the base was used")
	}
}
