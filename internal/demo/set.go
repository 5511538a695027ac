package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"landfall/internal/giteatest"
	"landfall/internal/program"
)

// set is the forge, the repository and the server that the story plays on.
type set struct {
	*giteatest.Repo
	t        giteatest.T
	landfall string
	// webhook and admin are the server's addresses.
	webhook, admin string
}

const webhookSecret = "LANDFALL_WEBHOOK_SECRET=only-for-the-demo"

func newSet(t giteatest.T) *set {
	fmt.Println("Building Landfall and starting a Gitea...")
	s := &set{t: t, landfall: filepath.Join(t.TempDir(), "landfall")}
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", s.landfall, "landfall/cmd/landfall").CombinedOutput(); err != nil {
		t.Fatalf("build landfall: %v: %s", err, out)
	}
	gitea := giteatest.Must(giteatest.Start(t.Context()))(t)
	t.Cleanup(gitea.Stop)
	s.Repo = gitea.NewRepo(t, giteatest.JSON{"name": "app"})
	return s
}

func (s *set) command(user string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), s.landfall, args...)
	cmd.Dir, cmd.Env = s.Dir, append(append(giteatest.GitEnv(), s.Env(user)...), webhookSecret, "PATH="+os.Getenv("PATH"))
	return cmd
}

func (s *set) serve() {
	address := func() string { return fmt.Sprint("127.0.0.1:", giteatest.Must(giteatest.FreePort())(s.t)) }
	listen, admin := address(), address()
	s.webhook, s.admin = "http://"+listen+"/webhook", "http://"+admin
	server := s.command(giteatest.Bot, "serve", "--listen", listen, "--admin-listen", admin, "--database", filepath.Join(s.t.TempDir(), "landfall.db"))
	program.EndWithParent(server)
	if err := server.Start(); err != nil {
		s.t.Fatalf("start the server: %v", err)
	}
	s.t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	giteatest.Await(s.t, "the server is ready", func() bool { return s.page("/readyz") != "" })
}

// work starts a worker under a writer's account. Its agents wait until the story opens the gate.
func (s *set) work() (openGate func()) {
	dir := s.t.TempDir()
	worker := s.command(giteatest.Member, "worker", "--poll", "1s", "--dir", dir)
	worker.Env = append(worker.Env, "GATE="+filepath.Join(dir, "gate"))
	program.EndWithParent(worker)
	if err := worker.Start(); err != nil {
		s.t.Fatalf("start the worker: %v", err)
	}
	s.t.Cleanup(func() { _, _ = worker.Process.Kill(), worker.Wait() })
	show("$ landfall worker &")
	return func() {
		if err := os.WriteFile(filepath.Join(dir, "gate"), nil, 0o600); err != nil {
			s.t.Fatalf("%v", err)
		}
	}
}

// page reads a page of the admin address, or "" if it is not served.
func (s *set) page(path string) string {
	resp, err := http.DefaultClient.Do(giteatest.Must(http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.admin+path, nil))(s.t))
	if err != nil {
		return ""
	}
	defer func() { _ = resp.Body.Close() }()
	if body, _ := io.ReadAll(resp.Body); resp.StatusCode == http.StatusOK {
		return string(body)
	}
	return ""
}

// run shows a command and its output, and checks its exit code.
func (s *set) run(user string, code int, line string) {
	cmd := s.command(user, strings.Fields(line)...)
	out, _ := cmd.CombinedOutput()
	show("$ landfall " + line + "\n" + string(out))
	if got := cmd.ProcessState.ExitCode(); got != code {
		s.t.Fatalf("the command exited with %d", got)
	}
}

// awaitComment waits for the bot to say something on an issue, and returns the comment.
func (s *set) awaitComment(issue int, part string) (comment string) {
	giteatest.Await(s.t, fmt.Sprintf("the bot says %q on #%d", part, issue), func() bool {
		for _, comment = range s.Said(giteatest.Bot, issue) {
			if strings.Contains(comment, part) {
				return true
			}
		}
		return false
	})
	return comment
}

// showIssue waits until an issue is in a state and has a comment, and shows that comment's first line.
func (s *set) showIssue(issue int, state, part string) {
	first, _, _ := strings.Cut(s.awaitComment(issue, part), "\n")
	giteatest.Await(s.t, fmt.Sprintf("#%d is %s", issue, state), func() bool { return s.Issue(issue).Open == (state == "open") })
	show(fmt.Sprintf("#%d is %s: %s\n   %s", issue, state, first, s.As(giteatest.Bot).Links().Issue(issue)))
}

func (s *set) awaitPhase(issue int, phase string) {
	giteatest.Await(s.t, fmt.Sprintf("wave %d is %s", issue, phase), func() bool { return s.Issue(issue).HasLabel("wave/" + phase) })
}

func scene(title string) { fmt.Printf("\n== %s\n", title) }

func show(text string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		fmt.Println("   " + strings.TrimRight(line, "\n"))
	}
}
