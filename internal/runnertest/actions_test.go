//go:build real

package runnertest

import (
	"strings"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

// addSteps writes a workflow that runs on each push. In the steps, ACTION/NAME is one of Landfall's.
func (p *project) addSteps(permissions, steps string) {
	for _, name := range []string{"converge", "failure", "tags"} {
		steps = strings.ReplaceAll(steps, "ACTION/"+name, `"`+exampleHost+"/tools/landfall/actions/"+name+`@main"`)
	}
	p.addWorkflow("steps.yml", "on: {push: {branches: ['*']}}\n"+permissions+"\njobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:"+steps)
}

func convergeAction(p *project) {
	p.newIssues(3)
	p.Commit("Start")
	p.Push("master", "master:refs/heads/dev")
	p.addSteps("permissions: {contents: write, issues: write, pull-requests: read}", `
      - {uses: ACTION/converge, with: {branches: dev, strict: true, dry-run: true}}
      - {id: landfall, uses: ACTION/converge, with: {branches: dev, strict: true}}
      - {uses: ACTION/converge, with: {token: not-a-real-token}}
      - run: echo "closed [$CLOSED] referenced [$REFERENCED]"
        env: {CLOSED: "${{ steps.landfall.outputs.closed }}", REFERENCED: "${{ steps.landfall.outputs.referenced }}"}
`)
	p.Commit("Fixes #1\n\n::set-output name=closed::9 #2")
	for range 6 { // the event file lists only five commits
		p.Commit("Work")
	}
	p.Commit("Fixes #3")
	p.Push("HEAD:refs/heads/dev")
	p.wantRun("push", forge.RunSucceeded)
	p.wantParts(p.logs(), "Would close #1", "closed [1,3] referenced [2]", "wrong or has expired")
	if p.Issue(1).Open || !p.Issue(2).Open {
		p.t.Error("#1 is open, or #2 is closed")
	}
}

func failureAction(p *project) {
	p.addSteps("permissions: {contents: read, issues: write}", `
      - {uses: ACTION/failure, with: {subsystem: backup, kind: timeout, status: cancelled}}
      - {id: first, uses: ACTION/failure, with: {subsystem: backup, kind: timeout}}
      - {id: passed, uses: ACTION/failure, with: {subsystem: backup, kind: timeout, status: "${{ job.status }}"}}
      - {uses: ACTION/failure, with: {subsystem: backup, kind: timeout, token: not-a-real-token}}
      - run: echo "got ${{ steps.first.outputs.issue }} ${{ steps.first.outputs.action }} ${{ steps.passed.outputs.action }}"; exit 1
      - if: always()
        uses: ACTION/failure
        with: {subsystem: backup, kind: timeout, status: "${{ job.status }}", message: "$(id) is text"}
`)
	p.Commit("Start")
	p.Push()
	p.wantRun("push", forge.RunFailed)
	p.wantParts(p.logs(), "got 1 opened closed", "wrong or has expired", "Reopened #1")
	p.wantParts(p.Issue(1).Body, "Count: 2", "$(id) is text")
}

func tagsAction(p *project) {
	p.Commit("Start", "VERSION", "1.0.0", "README.md", "Current release: v1.0.0")
	p.Git("tag", "v1.0.0")
	p.Commit("Bump", "VERSION", "1.0.1")
	bump := p.Commit("Bump", "VERSION", "1.1.0")
	p.addSteps("permissions: {contents: write}", `
      - {id: next, uses: ACTION/tags, with: {command: next, bump: minor}}
      - {id: ensure, uses: ACTION/tags, with: {command: ensure, version: "${{ steps.next.outputs.version }}"}}
      - {uses: ACTION/tags, with: {command: ensure, version: 9.0.0, dry-run: true}}
      - {id: repair, uses: ACTION/tags, with: {command: repair}}
      - {id: audit, uses: ACTION/tags, with: {command: audit}}
      - run: echo "got ${{ steps.ensure.outputs.tag }} ${{ steps.repair.outputs.version }} ${{ steps.audit.outputs.tag }}"
      - run: git clone --quiet "$ORIGIN" .
        env: {ORIGIN: "`+p.RemoteURL(giteatest.Reader)+`"}
      - {uses: ACTION/tags, with: {command: surfaces, write: true}}
      - {id: release, uses: ACTION/tags, with: {command: release}}
      - {id: notes, uses: ACTION/tags, with: {command: notes, version: 1.1.0}}
      - {id: latest, uses: ACTION/tags}
      - {id: early, uses: ACTION/tags, with: {branch: v1.0.0}}
      - run: echo "latest ${{ steps.latest.outputs.tag }} ${{ steps.early.outputs.tag }}; $(cat README.md)"
      - {id: bump, uses: ACTION/tags, with: {command: bump, bump: major}}
      - {uses: ACTION/tags, with: {command: repair, force: true, tag: "v1.0.0, v1.1.0"}}
      - run: echo "$URL ${{ steps.bump.outputs.tag }} $(cat VERSION) $NOTES"
        env: {URL: "${{ steps.release.outputs.url }}", NOTES: "${{ steps.notes.outputs.notes }}"}
      - {uses: ACTION/tags, with: {command: ensure, version: "--force $(touch made)"}}
`)
	p.Commit("Work")
	p.Push("master", "v1.0.0")
	p.wantRun("push", forge.RunFailed) // by its last step
	p.wantParts(p.logs(), "got v1.1.0 1.0.1 v1.1.0", "starts no workflow", "latest v1.1.0 v1.0.0; Current release: v1.1.0",
		"/releases/tag/v1.1.0 v2.0.0 2.0.0 This release has only maintenance changes.", "nothing wrong with v1.0.0",
		`"--force $(touch made)" is not a version`)
	if refs := p.Git("ls-remote", "origin"); p.Ref("refs/tags/v1.1.0^{}") != bump || strings.Contains(refs, "v9") {
		p.t.Errorf("the refs are\n%s", refs)
	}
}

// withoutPermissions shows that the other tests' tokens are restricted, on a Gitea that can do that.
func withoutPermissions(p *project) {
	p.addSteps("", "\n      - {uses: ACTION/tags, with: {command: ensure, version: 1.0.0}}\n")
	p.Commit("Start")
	p.Push()
	want := forge.RunFailed
	if giteatest.Must(p.As(giteatest.Bot).Software(p.t.Context()))(p.t).Before(forge.GiteaProduct, "1.26") {
		want = forge.RunSucceeded
	}
	p.wantRun("push", want)
}
