//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
)

// agentRepo is a botRepo whose agent runs the script that the test has left for its wave.
type agentRepo struct {
	*botRepo
	// scratch is a folder that is shared with the agents, as $SCRATCH.
	scratch string
}

// scriptedAgent counts its turns in $TURN, over all attempts, and keeps each brief.
const scriptedAgent = `set -e
WAVE=$(git branch --show-current | cut -d/ -f2)
echo turn >>"$SCRATCH/turns.$WAVE"
TURN=$(grep -c . "$SCRATCH/turns.$WAVE")
cat >"$SCRATCH/brief.$WAVE.$TURN"
result() { printf %s "$1" >"$WAVE_RESULT"; }
hang() { sleep 600 & echo $! >"$SCRATCH/pid.new" && mv "$SCRATCH/pid.new" "$SCRATCH/pid.$WAVE.$TURN"; wait; }
. "$SCRATCH/script.$WAVE"
`

func newAgentRepo(t *testing.T, settings string, files ...string) *agentRepo {
	t.Helper()
	return &agentRepo{botRepo: newBotRepo(t, settings, append([]string{"agent.sh", scriptedAgent}, files...)...), scratch: t.TempDir()}
}

// order opens an issue, leaves the script of its agent, and comments a command.
func (d *agentRepo) order(scope, command, script string) int {
	d.t.Helper()
	issue := d.need(scope)
	d.writeScratch(fmt.Sprint("script.", issue), script)
	d.Say(giteatest.Maintainer, issue, command)
	return issue
}

func (d *agentRepo) writeScratch(name, content string) {
	d.t.Helper()
	err := os.WriteFile(filepath.Join(d.scratch, name), []byte(content), 0o700)
	if err != nil {
		d.t.Fatal(err)
	}
}

// readScratch is "" for a file that is not there.
func (d *agentRepo) readScratch(format string, args ...any) string {
	data, _ := os.ReadFile(filepath.Join(d.scratch, fmt.Sprintf(format, args...)))
	return string(data)
}

func (d *agentRepo) env(user string) []string {
	return append(d.Env(user), "SCRATCH="+d.scratch, "HOME="+d.scratch, "PATH="+os.Getenv("PATH"))
}

const jobRoute = unitProof + "waves: {routes: [{name: ci, agent: command, run: sh agent.sh, workflow: wave.yml}]}\n"

// jobEnv is what a runner gives the step `wave run`.
func (d *agentRepo) jobEnv(job *giteatest.Job) []string {
	return append(d.env(giteatest.Bot), "LANDFALL_TOKEN="+job.Token, "GITHUB_RUN_ID="+job.RunID, "GITHUB_RUN_NUMBER="+job.RunNumber,
		"GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+d.Dir, "RUNNER_TEMP="+d.t.TempDir(),
		"LANDFALL_WAVE="+job.Input("wave"), "LANDFALL_ATTEMPT="+job.Input("attempt"))
}

func (d *agentRepo) workUntilIdle(env ...string) clitest.Result {
	d.t.Helper()
	return clitest.Run(d.t, d.scratch, append(d.env(giteatest.Bot), env...),
		"worker", "--with-bot", "--until-idle", "--poll", "500ms", "--dir", "home").Want(d.t, 0)
}

func (d *agentRepo) fileAt(branch, path string) string {
	data, _ := d.As(giteatest.Bot).File(d.t.Context(), branch, path)
	return string(data)
}

func (d *agentRepo) attempts(issue int, phase string) (outcomes string) {
	d.t.Helper()
	for _, a := range d.want(issue, phase).Ext.Wave.Attempts {
		if a.Task == "build" {
			outcomes += string(a.Outcome) + " "
		}
	}
	return strings.TrimSpace(outcomes)
}

func (d *agentRepo) equal(what, got, want string) {
	d.t.Helper()
	if got != want {
		d.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// runAttempt runs a wave's attempt, of which the bot has yet to hear.
func (d *agentRepo) runAttempt(issue int) clitest.Result {
	d.t.Helper()
	return clitest.Run(d.t, d.scratch, d.env(giteatest.Member), "wave", "run", fmt.Sprint(issue), "--dir", "home")
}

func (d *agentRepo) lacks(text string, parts ...string) {
	d.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			d.t.Errorf("%q is in:\n%s", part, text)
		}
	}
}
