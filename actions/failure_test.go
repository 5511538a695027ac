package actions_test

import (
	"testing"

	"landfall/internal/giteatest"
)

const failureSteps = `      - {uses: ./actions/failure, with: {subsystem: backup, kind: timeout, status: cancelled}}
      - {id: first, uses: ./actions/failure, with: {subsystem: backup, kind: timeout}}
      - {id: passed, uses: ./actions/failure, with: {subsystem: backup, kind: timeout, status: "${{ job.status }}"}}
      - {uses: ./actions/failure, with: {subsystem: backup, kind: timeout, token: not-a-real-token}}
      - run: echo "got ${{ steps.first.outputs.issue }} ${{ steps.first.outputs.action }} ${{ steps.passed.outputs.action }}"; exit 1
      - {if: always(), uses: ./actions/failure, with: {subsystem: backup, kind: timeout, status: "${{ job.status }}", message: "$(id) is text"}}
`

func TestTheFailureActionRunsUnderAct(t *testing.T) {
	t.Parallel()
	repo := giteatest.Shared(t).NewRepo(t)
	repo.Commit("Start")
	log, _ := runSteps(t, repo, "failure", failureSteps)
	wantParts(t, log, "got 1 opened closed", "could not be brought up to date", "Reopened #1")
	wantParts(t, repo.Issue(1).Body, "Count: 2", "$(id) is text")
}
