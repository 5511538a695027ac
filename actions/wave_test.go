package actions_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/program"
	"landfall/waves"
)

// worker appends its wave's number to the file in its scope. Wave 3 breaks the proof at first, and
// mends that only if its brief has the evidence.
const worker = `file=$(grep -o 'src/[a-z]*/' "$WAVE_CONTRACT" | head -n 1)log.txt
[ "$MODEL" = large ]
if [ "$LANDFALL_WAVE/$LANDFALL_ATTEMPT" = 3/1 ]; then
  echo broken >"$file.bad"
elif [ "$LANDFALL_WAVE" = 3 ]; then
  grep -q 'log.txt.bad' "$WAVE_BRIEF" && grep -q 'Work on wave 3' "$WAVE_BRIEF" && rm "$file.bad"
fi
grep -qx "$LANDFALL_WAVE" "$file" || echo "$LANDFALL_WAVE" >>"$file"
echo "Appended to $file." >"$WAVE_NOTES"
echo units=1000 >>"$GITHUB_OUTPUT"
`

const nightConfig = `proofs:
  unit: {run: 'touch left-by-proof && ! grep -rl broken src && ! env | grep TOKEN='}
waves:
  land: auto
  routes: [{name: cloud, workflow: wave.yml, inputs: {model: large}, lanes: 3}]
`

// night is a repository whose jobs are taken from Gitea and run with act.
type night struct {
	*giteatest.Repo
	t      *testing.T
	runner *giteatest.Runner
	// landfall is a folder that holds the action.
	landfall string
	// ticks makes each job's last step move the waves on, in place of a timer.
	ticks bool
}

func newNight(t *testing.T) *night {
	t.Helper()
	n := &night{Repo: giteatest.Shared(t).NewRepo(t), t: t, landfall: t.TempDir()}
	if err := os.CopyFS(filepath.Join(n.landfall, "actions"), os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	example := string(giteatest.Must(os.ReadFile("wave/wave.yml"))(t))
	filled := regexp.MustCompile(`echo "Fill in .*\n *exit 1`).ReplaceAllLiteralString(example, "bash -e worker.sh")
	files := []string{".landfall.yml", nightConfig, ".gitea/workflows/wave.yml", filled, "worker.sh", worker,
		".gitea/workflows/tick.yml", "on: workflow_dispatch\njobs:\n  tick:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n"}
	for _, folder := range []string{"a", "b", "c", "d"} {
		files = append(files, "src/"+folder+"/log.txt", "")
	}
	n.Commit("Start", files...)
	n.Push()
	n.runner = n.NewRunner()
	return n
}

// landfallAs runs the step binary in a fresh process.
func (n *night) landfallAs(token string, args ...string) string {
	n.t.Helper()
	cmd := exec.CommandContext(n.t.Context(), giteatest.Binary(n.t, "landfall-action"), args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = n.t.TempDir(), append(n.Env(giteatest.Bot), "LANDFALL_TOKEN="+token), &stderr
	out, err := cmd.Output()
	if err != nil {
		n.t.Fatalf("landfall-action %q: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

func (n *night) dispatch(scopes ...string) {
	n.t.Helper()
	for _, scope := range scopes {
		issue := n.NewIssue(giteatest.Maintainer, "Work that fixes #1 for @reader", "### Objective\nAppend.\n### Verification\n- proof:unit\n### Scope\n"+scope)
		n.Say(giteatest.Maintainer, issue, "/dispatch")
	}
}

// act runs a job's steps on this host, and ends the job as they went.
func (n *night) act(job *giteatest.Job) {
	t, dir := n.t, n.t.TempDir()
	workflow := giteatest.Must(n.As(giteatest.Bot).File(t.Context(), job.SHA, ".gitea/workflows/wave.yml"))(t)
	for name, content := range map[string][]byte{"wave.yml": workflow, "event.json": job.Event} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Error(err)
		}
	}
	act := exec.CommandContext(t.Context(), giteatest.Must(program.Act().Find(t.Context()))(t), "workflow_dispatch", "--workflows", "wave.yml", "--eventpath", "event.json",
		"--platform", "ubuntu-latest=-self-hosted", "--no-cache-server", "--action-offline-mode", "--container-daemon-socket", "-",
		"--local-repository", "acme/landfall@main="+n.landfall, "--secret", "GITHUB_TOKEN="+job.Token, "--var", "LANDFALL_TICK="+strconv.FormatBool(n.ticks))
	for _, variable := range []string{
		"GITEA_ACTIONS=true", "GITHUB_SERVER_URL=" + n.Server.URL, "GITHUB_REPOSITORY=" + n.Name.String(), "GITHUB_RUN_ID=" + job.RunID, "GITHUB_RUN_NUMBER=" + job.RunNumber,
	} {
		act.Args = append(act.Args, "--env", variable)
	}
	act.Dir = dir
	act.Env = []string{"HOME=" + t.TempDir(), "ACT_DISABLE_VERSION_CHECK=1", "PATH=" + filepath.Dir(giteatest.Binary(t, "landfall-action")) + ":" + os.Getenv("PATH")}
	log, err := act.CombinedOutput()
	if meant := job.Input("wave") == "3" && job.Input("attempt") == "1"; (err != nil) != meant {
		t.Errorf("wave %s, attempt %s: %v\n%s", job.Input("wave"), job.Input("attempt"), err, log)
	}
	if err != nil {
		job.End("failure")
	} else {
		job.End("success")
	}
}

// pass ticks and runs jobs until no wave is open, and checks the board after each tick.
func (n *night) pass(token string) {
	n.t.Helper()
	for first := true; !n.t.Failed(); first = false {
		if first || !n.ticks {
			n.landfallAs(token, "wave", "tick")
		}
		var rows []waves.Row
		if err := json.Unmarshal([]byte(n.landfallAs(token, "wave", "list", "--json")), &rows); err != nil {
			n.t.Fatal(err)
		} else if len(rows) == 0 {
			return
		}
		var locks []string
		building := 0
		for _, row := range rows {
			if locks = append(locks, row.Locks...); row.Phase == "building" {
				building++
			}
		}
		if slices.Sort(locks); len(slices.Compact(slices.Clone(locks))) < len(locks) || building > 3 {
			n.t.Fatalf("locks overlap, or the lanes are over their cap: %+v", rows)
		}
		var jobs sync.WaitGroup
		taken := 0
		for job := n.runner.Take(); job != nil; job = n.runner.Take() {
			taken++
			if jobs.Go(func() { n.act(job) }); n.ticks {
				jobs.Wait() // one job's tick can cancel another's, and only a timer makes up for that
			}
		}
		if jobs.Wait(); taken == 0 {
			n.t.Fatalf("the night is stuck: %+v", rows)
		}
	}
}

func (n *night) wantLanded(count int, logs map[string]string) {
	n.t.Helper()
	for number := 1; number <= count; number++ {
		if issue := n.Issue(number); issue.Open || !slices.Equal(issue.Labels, []string{"wave/landed"}) {
			n.t.Errorf("#%d is open (%t) with %q", number, issue.Open, issue.Labels)
		}
	}
	for folder, want := range logs {
		if got := giteatest.Must(n.As(giteatest.Bot).File(n.t.Context(), "master", "src/"+folder+"/log.txt"))(n.t); string(got) != want {
			n.t.Errorf("src/%s was built in the order %q, want %q", folder, got, want)
		}
	}
}

func TestEightWavesLandInOneUnattendedNight(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	bot := n.Server.Token(giteatest.Bot)
	n.landfallAs(bot, "wave", "tick")
	n.dispatch("src/a/", "src/a/", "src/b/", "src/c/", "src/b/", "src/a/", "src/d/\n### After\n#2", "src/c/")
	n.pass(bot)
	n.wantLanded(8, map[string]string{"a": "1\n2\n6\n", "b": "3\n5\n", "c": "4\n8\n", "d": "7\n"})
	wantParts(t, strings.Join(n.Said(giteatest.Bot, 3), "\n"), "Appended to src/b/log.txt")
	if waited := giteatest.Must(n.As(giteatest.Bot).File(t.Context(), "wave/7", "src/a/log.txt"))(t); !strings.Contains(string(waited), "2") {
		t.Errorf("wave 7 was not built on wave 2: %q", waited)
	}
	for _, event := range giteatest.Must(n.As(giteatest.Bot).Timeline(t.Context(), 1))(t) {
		if event.Kind == forge.PullWillClose && giteatest.Must(n.As(giteatest.Bot).Pull(t.Context(), event.Pull))(t).Head != "wave/1" {
			t.Errorf("an issue's title became a closing keyword of #%d", event.Pull)
		}
	}
}

// A job's token may open no pull request, so the runs merge the base and the bot pushes.
// No timer runs after the first tick.
func TestWavesLandWithNothingButJobTokens(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	if err := n.As(giteatest.Bot).Dispatch(t.Context(), "tick.yml", "master", nil); err != nil {
		t.Fatal(err)
	}
	token := n.runner.Take().Token
	n.ticks = true
	n.landfallAs(token, "wave", "tick")
	n.dispatch("src/a/", "src/b/")
	n.pass(token)
	n.wantLanded(2, map[string]string{"a": "1\n", "b": "2\n"})
	var second struct {
		Ext struct{ Wave struct{ Commits []string } }
	}
	if err := json.Unmarshal([]byte(n.landfallAs(token, "wave", "show", "2", "--json")), &second); err != nil || len(second.Ext.Wave.Commits) != 1 {
		t.Errorf("wave 2 owns %q: %v", second.Ext.Wave.Commits, err)
	}
}
