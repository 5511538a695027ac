package main

import (
	"fmt"

	"landfall/internal/giteatest"
)

const config = `tags:
  namespaces:
    main: {prefix: v, version_file: VERSION}
proofs:
  unit: {run: test -s src/proxy/proxy.txt}
waves:
  land: auto
  routes:
    - {name: script, agent: command, run: sh agent.sh, lanes: 2}
`

// agent stands where Claude Code or Codex would. It calls no model.
const agent = `until [ -e "$GATE" ]; do sleep 0.2; done
result() { printf %s "$1" >"$WAVE_RESULT"; }
case $(cat) in
*"30 seconds"*) echo "timeout 30s" >>src/proxy/proxy.txt; result '{"title": "feat(proxy): time out a silent upstream"}' ;;
*"Time out"*) result '{"question": "How long may an upstream be silent?"}' ;;
*Stream*) echo streams >>src/proxy/proxy.txt; result '{"title": "feat(proxy): stream answers", "summary": "Chunks go out as they come."}' ;;
*) echo resizes >>tui/pane.txt ;;
esac
`

func tell(t giteatest.T, picture string) {
	s := newSet(t)
	s.setUp()
	s.converge()
	asking := s.runWaves()
	if picture != "" {
		s.photograph(picture)
	}
	s.answer(asking)
	s.repairTag()

	scene("Look around")
	giteatest.Await(t, "the status page is served", func() bool { return s.page("/") != "" })
	show(fmt.Sprintf("Status pages  %s/\nGitea         %s  (sign in as %s, password %s)",
		s.admin, s.As(giteatest.Bot).Links().Home(), giteatest.Maintainer, giteatest.Password))
}

func (s *set) setUp() {
	scene("A repository gets the bot")
	s.Commit("Start the app", ".landfall.yml", config, "agent.sh", agent, "VERSION", "1.0.0\n",
		"src/proxy/proxy.txt", "proxy\n", "tui/pane.txt", "pane\n")
	s.Git("tag", "--annotate", "--message=1.0.0", "v1.0.0")
	s.Push("master", "v1.0.0")
	s.serve()
	s.run(giteatest.Maintainer, 0, "init --bot "+giteatest.Bot+" --webhook-url "+s.webhook)
}

func (s *set) converge() {
	scene("A push converges")
	for _, title := range []string{"Keys collide in the cache", "The cache never expires", "Start-up is slow", "A crash on empty input"} {
		s.NewIssue(giteatest.Maintainer, title, "")
	}
	s.Commit("Rework the cache\n\nFixes issues #1 and #2")
	s.Commit("Time the start-up, for #3")
	s.Commit("Log empty input; this does not fix #4")
	s.run(giteatest.Maintainer, 0, "scan origin/master..HEAD")
	show("$ git push")
	s.Push()
	s.showIssue(1, "closed", "Closed by")
	s.showIssue(2, "closed", "Closed by")
	s.showIssue(3, "open", "Referenced from")
	s.showIssue(4, "open", "Reopened")
}

func (s *set) dispatch(title, scope, phase string) int {
	issue := s.NewIssue(giteatest.Maintainer, title, fmt.Sprintf("### Objective\n%s.\n\n### Scope\n- %s\n\n### Verification\n- proof:unit\n", title, scope))
	show(fmt.Sprintf("/dispatch on #%d, %q, with the scope %s", issue, title, scope))
	s.Say(giteatest.Maintainer, issue, "/dispatch")
	s.awaitPhase(issue, phase)
	return issue
}

// runWaves returns the wave whose agent has asked a question.
func (s *set) runWaves() int {
	scene("A worker builds two waves, and a third waits for a lock")
	openGate := s.work()
	stream := s.dispatch("Stream answers through the proxy", "src/proxy/", "building")
	pane := s.dispatch("Resize the log pane", "tui/", "building")
	timeout := s.dispatch("Time out a silent upstream", "src/proxy/proxy.txt", "queued")
	s.run(giteatest.Member, 0, "wave list")

	scene("They are proved and land; the third agent asks a question, and goes on with the answer")
	openGate()
	s.showIssue(stream, "closed", fmt.Sprintf("Wave %d landed", stream))
	s.showIssue(pane, "closed", fmt.Sprintf("Wave %d landed", pane))
	s.awaitPhase(timeout, "blocked")
	s.run(giteatest.Member, 0, "wave list")
	return timeout
}

func (s *set) answer(issue int) {
	show(fmt.Sprintf("/answer 30 seconds, on #%d", issue))
	s.Say(giteatest.Maintainer, issue, "/answer 30 seconds")
	s.showIssue(issue, "closed", fmt.Sprintf("Wave %d landed", issue))
	s.Git("pull", "--quiet", "--ff-only", "origin", "master")
	show("$ git log --oneline --no-merges -3\n" + s.Git("log", "--oneline", "--no-merges", "-3"))
}

func (s *set) repairTag() {
	scene("A release job died before its tag, which is repaired")
	s.Commit("Release 1.1.0", "VERSION", "1.1.0\n")
	s.Commit("Tidy up")
	s.Push()
	s.run(giteatest.Maintainer, 1, "tag audit")
	s.run(giteatest.Maintainer, 0, "tag repair --push")
	s.showIssue(1, "closed", "Released in")
	show(s.As(giteatest.Bot).Links().Tag("v1.1.0"))
}
