//go:build soak

package soak

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

func TestOneServerOnSQLite(t *testing.T) { play(t, filepath.Join(t.TempDir(), "landfall.db"), 1) }

func TestTwoReplicasOnPostgreSQL(t *testing.T) { play(t, pgtest.Start(t).NewDatabase(t), 2) }

// world is one repository, the people and workers in it, and the model of what they did.
type world struct {
	*giteatest.Repo
	*campaign
	maintainer forge.Repo
	// dice picks the events. timing picks among what happens to be ready, and so leaves their order alone.
	dice, timing *dice
	runner       *giteatest.Runner
	start        string
	serial       int
	// watched is when CI last looked for new heads.
	watched time.Time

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

func (c *campaign) addWorld(gitea *giteatest.Server, webhook string) {
	t, stream := c.t, uint64(10+2*len(c.worlds))
	w := &world{Repo: gitea.NewRepo(t), campaign: c, dice: newDice(stream), timing: newDice(stream + 1)}
	w.maintainer = w.As(giteatest.Maintainer)
	w.start = w.Commit("Start", ".landfall.yml", fmt.Sprintf(config, lanes), ".gitea/workflows/wave.yml", workflow, "VERSION", "1.0.0\n")
	w.Git("branch", "dev")
	w.Push("master", "dev")
	w.runner = w.NewRunner()
	env := append(w.Env(giteatest.Maintainer), "LANDFALL_WEBHOOK_SECRET="+secret)
	if out, done := w.try(env, giteatest.Binary(t, "landfall"), "init", "--webhook-url", webhook+"/webhook", "--bot", giteatest.Bot); !done {
		t.Fatal(out)
	}
	c.worlds = append(c.worlds, w)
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
		w.command, w.command, w.command, w.bump, w.dispatch, w.dispatch, w.work, w.work, w.work,
		w.answer, w.review, w.review, w.check, w.check,
	})()
}

// eventsPerRepo spreads a campaign over several repositories, as a server has them.
const eventsPerRepo = 250

// campaign is one Gitea with its repositories.
type campaign struct {
	t      *testing.T
	worlds []*world
	count  tally
}

func play(t *testing.T, database string, replicas int) {
	t.Parallel()
	gitea := giteatest.Must(giteatest.Start(t.Context()))(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("Gitea's errors:\n", strings.Join(regexp.MustCompile(`.* \[E\] .*`).FindAllString(gitea.Log(), -1), "\n"))
		}
		gitea.Stop()
	})
	if err := gitea.GrantTokens(t.Context()); err != nil {
		t.Fatal(err)
	}
	c, proxy := &campaign{t: t}, gitea.NewProxy(t)
	spoil(proxy, &c.count)
	var servers []*server
	for range replicas {
		servers = append(servers, startServer(t, proxy.URL, gitea.Token(giteatest.Bot), database))
	}
	relay := newRelay(t, servers, &c.count)
	for range (*events + eventsPerRepo - 1) / eventsPerRepo {
		c.addWorld(gitea, relay)
	}
	// However short the campaign, one wave meets everything.
	c.worlds[0].startWave("cli/", plot{asks: true, heckled: true, breaks: true, rejections: 1})

	d := newDice(3)
	for i := range *events {
		pick(d, c.worlds).event()
		c.idle(0)
		if d.below(20) == 0 {
			victim := pick(d, servers)
			victim.kill()
			victim.start()
			c.count.kills.Add(1)
		}
		if proxy.Take(); (i+1)%100 == 0 || i+1 == *events {
			t.Logf("%s: %d events of seed %d", time.Now().Format(time.TimeOnly), i+1, *seed)
		}
	}
	c.settle()
	for _, w := range c.worlds {
		w.checkMerges()
		states := w.checkLedger()
		t.Logf("%s: %d issues, %d commands, %d waves, %d tags, %d states of the ledger",
			w.Name, len(w.bugs), len(w.commands), len(w.waves), len(w.releases), states)
	}
	c.count.log(t)
}

// idle lets some time pass, in which only CI and Gitea's administrator are at work.
func (c *campaign) idle(pause time.Duration) {
	time.Sleep(pause)
	for _, w := range c.worlds {
		w.watchHeads()
		c.count.locks.Add(int64(w.RemoveStaleLocks(30 * time.Second)))
	}
}

// patience is how long the forge may differ from the model without coming closer. It is above the
// wait before a lost dispatch is sent again.
const patience = 5 * time.Minute

// settle plays the waves to their ends. Then it waits, with the faults still on, until the forge agrees with the model and goes on agreeing.
func (c *campaign) settle() {
	moves, since := c.count.moves.Load(), time.Now()
	for open := true; open && time.Since(since) < patience; c.idle(2 * time.Second) {
		open = false
		for _, w := range c.worlds {
			if len(w.openWaves()) > 0 {
				open = true
				w.work()
				w.answer()
				w.review()
				w.check()
			}
		}
		if now := c.count.moves.Load(); now > moves {
			moves, since = now, time.Now()
		}
	}
	for _, w := range c.worlds {
		w.awaitAgreement()
	}
}

func (w *world) awaitAgreement() {
	fewest, since := -1, time.Now()
	for agreed := 0; agreed < 2; w.idle(6 * time.Second) { // more than a catch-up period
		w.work()
		differences := w.differences()
		if len(differences) == 0 {
			agreed++
			continue
		}
		agreed = 0
		if fewest < 0 || len(differences) < fewest {
			fewest, since = len(differences), time.Now()
		}
		if time.Since(since) > patience || len(w.openWaves()) > 0 {
			for _, d := range differences {
				w.t.Errorf("%s differs from the model: %s%s", w.Name, d.text, w.story(d.issue))
			}
			return
		}
	}
}
