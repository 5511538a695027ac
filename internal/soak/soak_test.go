//go:build soak

package soak

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/pgtest"
)

var (
	events = flag.Int("events", 1000, "how many events each campaign has")
	seed   = flag.Uint64("seed", 1, "which events they are")
)

func TestMain(m *testing.M) { giteatest.Main(m) }

func TestOneServerOnSQLite(t *testing.T) { campaign(t, filepath.Join(t.TempDir(), "landfall.db"), 1) }

func TestTwoReplicasOnPostgreSQL(t *testing.T) { campaign(t, pgtest.Start(t).NewDatabase(t), 2) }

// world is one repository, the people and workers in it, and the model of what they did.
type world struct {
	*giteatest.Repo
	t      *testing.T
	dice   *dice
	runner *giteatest.Runner
	start  string
	serial int

	bugs     []*bug
	waves    []*wave
	releases []release
	commands []forge.Comment
}

const config = `converge: {branches: [master, dev]}
tags: {auto: true, namespaces: {main: {prefix: v, version_file: VERSION}}}
waves: {land: auto, routes: [{name: agents, workflow: wave.yml, lanes: %d}]}
`

const workflow = `on: {workflow_dispatch: {inputs: {wave: {}, attempt: {}}}}
jobs: {build: {runs-on: ubuntu-latest, steps: [{run: "true"}]}}
`

func newWorld(t *testing.T, gitea *giteatest.Server, webhook string, stream uint64) *world {
	w := &world{Repo: gitea.NewRepo(t), t: t, dice: newDice(stream)}
	w.start = w.Commit("Start", ".landfall.yml", fmt.Sprintf(config, lanes), ".gitea/workflows/wave.yml", workflow, "VERSION", "1.0.0\n")
	w.Git("branch", "dev")
	w.Push("master", "dev")
	w.runner = w.NewRunner()
	env := append(w.Env(giteatest.Maintainer), "LANDFALL_WEBHOOK_SECRET="+secret)
	if out, done := w.try(env, giteatest.Binary(t, "landfall"), "init", "--webhook-url", webhook+"/webhook", "--bot", giteatest.Bot); !done {
		t.Fatal(out)
	}
	return w
}

// try runs a program in the clone, and reports whether it succeeded.
func (w *world) try(env []string, name string, args ...string) (string, bool) {
	cmd := exec.CommandContext(w.t.Context(), name, args...)
	cmd.Dir, cmd.Env = w.Dir, append(append(os.Environ(), giteatest.GitEnv()...), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func (w *world) event() {
	pick(w.dice, []func(){
		w.fix, w.fix, w.fix, w.fix, w.mention, w.mention, w.mention, w.deny, w.revert, w.reopen, w.reopen, w.forcePush,
		w.command, w.command, w.command, w.dispatch, w.dispatch, w.work, w.work, w.bump,
	})()
}

// eventsPerRepo spreads a campaign over several repositories, as a server has them.
const eventsPerRepo = 250

func campaign(t *testing.T, database string, replicas int) {
	t.Parallel()
	gitea := giteatest.Must(giteatest.Start(t.Context()))(t)
	t.Cleanup(gitea.Stop)
	var count tally
	proxy := gitea.NewProxy(t)
	spoil(proxy, &count)
	var servers []*server
	for range replicas {
		servers = append(servers, startServer(t, proxy.URL, gitea.Token(giteatest.Bot), database))
	}
	relay := newRelay(t, servers, &count)
	var worlds []*world
	for n := range (*events + eventsPerRepo - 1) / eventsPerRepo {
		worlds = append(worlds, newWorld(t, gitea, relay, uint64(10+n)))
	}

	d := newDice(3)
	for i := range *events {
		pick(d, worlds).event()
		if d.below(20) == 0 {
			victim := pick(d, servers)
			victim.kill()
			victim.start()
			count.kills.Add(1)
		}
		if proxy.Take(); (i+1)%100 == 0 {
			t.Logf("%d events", i+1)
		}
	}
	for _, w := range worlds {
		w.settle()
	}
	t.Logf("seed %d, %d events, %d kills; of %d requests %d were refused, %d delayed and %d lost their reply; of %d deliveries %d were dropped and %d doubled",
		*seed, *events, count.kills.Load(), count.requests.Load(), count.refused.Load(), count.delayed.Load(), count.lost.Load(),
		count.deliveries.Load(), count.dropped.Load(), count.doubled.Load())
}

// patience is how long the forge may differ from the model without coming closer. It is above the
// wait before a lost dispatch is sent again.
const patience = 5 * time.Minute

// settle waits, with the faults still on, until the forge agrees with the model and goes on agreeing.
func (w *world) settle() {
	fewest, since, told, agreed := -1, time.Now(), time.Time{}, 0
	for agreed < 3 {
		for range lanes {
			w.work()
		}
		differences := w.differences()
		if agreed++; len(differences) > 0 {
			agreed = 0
		}
		if fewest < 0 || len(differences) < fewest {
			fewest, since = len(differences), time.Now()
		}
		if len(differences) > 0 && time.Since(since) > time.Minute && told.Before(since) {
			w.t.Logf("%s still waits for:\n%s", w.Name, strings.Join(differences, "\n"))
			told = time.Now()
		}
		if len(differences) > 0 && time.Since(since) > patience {
			w.t.Errorf("%s differs from the model:\n%s", w.Name, strings.Join(differences, "\n"))
			break
		}
		time.Sleep(3 * time.Second) // with three agreements, more than a catch-up period
	}
	states := w.checkLocks()
	w.t.Logf("%s: %d issues, %d commands, %d waves, %d tags, %d states of the ledger", w.Name, len(w.bugs), len(w.commands), len(w.waves), len(w.releases), states)
}
