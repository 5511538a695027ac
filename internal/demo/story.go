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
  routes:
    - {name: team, assignee: member, lanes: 2}
`

func tell(t giteatest.T) {
	s := newSet(t)
	s.setUp()
	s.converge()
	s.runWaves()
	s.repairTag()

	scene("Look around")
	giteatest.Await(t, "the status page is served", func() bool { return s.page("/") != "" })
	show(fmt.Sprintf("Status pages  %s/\nGitea         %s  (sign in as %s, password %s)",
		s.admin, s.As(giteatest.Bot).Links().Home(), giteatest.Maintainer, giteatest.Password))
}

func (s *set) setUp() {
	scene("A repository gets the bot")
	s.Commit("Start the app", ".landfall.yml", config, "VERSION", "1.0.0\n", "src/proxy/proxy.txt", "proxy\n", "tui/pane.txt", "pane\n")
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

func (s *set) runWaves() {
	scene("Two waves run, and one waits for a lock")
	stream := s.dispatch("Stream answers through the proxy", "src/proxy/", "building")
	s.dispatch("Resize the log pane", "tui/", "building")
	timeout := s.dispatch("Time out a silent upstream", "src/proxy/proxy.txt", "queued")
	s.run(giteatest.Member, 0, "wave list")

	scene("The first lands straight on master, gets its report, and frees the lock")
	branch := fmt.Sprint("wave/", stream)
	s.Git("checkout", "--quiet", "-b", branch)
	s.Commit(fmt.Sprint("Stream answers\n\nCloses #", stream), "src/proxy/proxy.txt", "proxy\nstreams\n")
	s.run(giteatest.Member, 0, "wave check origin/master..HEAD")
	s.Push()
	s.run(giteatest.Member, 0, fmt.Sprint("wave prove ", stream))
	show("$ git push origin HEAD:master")
	s.Git("checkout", "--quiet", "-B", "master")
	s.Push()
	s.showIssue(stream, "closed", fmt.Sprintf("Wave %d landed", stream))
	s.awaitPhase(timeout, "building")
	s.run(giteatest.Member, 0, "wave list")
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
