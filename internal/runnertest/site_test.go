//go:build real

package runnertest

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"landfall/internal/giteatest"
	"landfall/internal/program"
)

const (
	// exampleHost stands for the forge in the manual.
	exampleHost = "https://git.example.com"
	root        = "../.."
)

// site is a Gitea with a copy of this checkout as tools/landfall, and two runners. The one for
// ubuntu-latest has landfall-action on its PATH, and the one for with-go has only Go to build it.
type site struct {
	*giteatest.Server
	// bin is on the PATH of the jobs on ubuntu-latest, for the programs that an example calls.
	bin string
}

// startGitea returns a site that has neither the copy nor a runner yet.
func startGitea(t *testing.T) *site {
	t.Helper()
	// With "self", an action that is named without an address is looked for here, and nowhere outside.
	server := giteatest.Must(giteatest.Start(t.Context(), "[actions]", "DEFAULT_ACTIONS_URL = self"))(t)
	t.Cleanup(server.Stop)
	return &site{Server: server, bin: t.TempDir()}
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := startGitea(t)
	s.publishLandfall(t)
	path := os.Getenv("PATH")
	s.startRunner(t, "ubuntu-latest", 3, "PATH="+s.bin+":"+filepath.Dir(giteatest.Binary(t, "landfall-action"))+":"+path)
	caches := giteatest.Must(exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE").Output())(t)
	build, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	// One job at a time, so that only the first compiles.
	s.startRunner(t, "with-go", 1, "PATH="+path, "GOCACHE="+build, "GOMODCACHE="+modules, "GOPROXY=off")
	return s
}

func (s *site) publishLandfall(t *testing.T) {
	t.Helper()
	s.API(t, giteatest.Maintainer, http.MethodPost, "/orgs", giteatest.JSON{"username": "tools"}, nil)
	s.API(t, giteatest.Maintainer, http.MethodPost, "/orgs/tools/repos", giteatest.JSON{"name": "landfall", "default_branch": "main"}, nil)
	s.API(t, giteatest.Maintainer, http.MethodPatch, "/repos/tools/landfall", giteatest.JSON{"has_actions": false}, nil)
	clone := giteatest.NewClone(t)
	clone.Git("--work-tree", giteatest.Must(filepath.Abs(root))(t), "add", "--all")
	clone.Git("commit", "--quiet", "--message", "Landfall")
	remote := strings.Replace(s.URL, "://", "://"+s.Token(giteatest.Maintainer)+"@", 1) + "/tools/landfall.git"
	clone.Git("push", "--quiet", remote, "HEAD:refs/heads/main")
}

const runnerConfig = `runner:
  file: %[1]s/registration
  capacity: %[3]d
  fetch_interval: 1s
  fetch_interval_max: 1s
  idle_cleanup_interval: 0s
  labels: ["%[2]s:host"]
cache: {enabled: false}
container: {docker_host: "-", require_docker: false}
host: {workdir_parent: %[1]s/work}
`

func (s *site) startRunner(t *testing.T, label string, capacity int, env ...string) {
	t.Helper()
	binary, dir := giteatest.Must(program.Runner().Find(t.Context()))(t), t.TempDir()
	config := filepath.Join(dir, "config.yml")
	if err := os.WriteFile(config, fmt.Appendf(nil, runnerConfig, dir, label, capacity), 0o600); err != nil {
		t.Fatal(err)
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), binary, append([]string{"-c", config}, args...)...)
		cmd.Dir, cmd.Env = dir, append([]string{"HOME=" + dir}, env...)
		return cmd
	}
	var registration struct{ Token string }
	s.API(t, giteatest.Maintainer, http.MethodPost, "/orgs/"+giteatest.Org+"/actions/runners/registration-token", nil, &registration)
	out, err := command("register", "--no-interactive", "--instance", s.URL, "--name", label, "--token", registration.Token).CombinedOutput()
	if err != nil {
		t.Fatalf("register the runner: %v\n%s", err, out)
	}
	daemon := command("daemon")
	program.EndWithParent(daemon)
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Wait() }) // the test's context has killed it
}
