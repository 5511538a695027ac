//go:build real

package runnertest

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"landfall/internal/giteatest"
)

// stepsWorker appends its wave's number to the file in its scope. Wave 1 breaks the proof at first, and
// mends that only if its brief has the evidence.
const stepsWorker = `file=$(grep -o 'src/[a-z]*/' "$WAVE_CONTRACT" | head -n 1)log.txt
[ "$MODEL" = large ]
if [ "$LANDFALL_WAVE/$LANDFALL_ATTEMPT" = 1/1 ]; then
  echo broken >"$file.bad"
elif [ "$LANDFALL_WAVE" = 1 ]; then
  grep -q 'log.txt.bad' "$WAVE_BRIEF" && grep -q 'Work on wave 1' "$WAVE_BRIEF" && rm "$file.bad"
fi
grep -qx "$LANDFALL_WAVE" "$file" || echo "$LANDFALL_WAVE" >>"$file"
echo "Appended to $file." >"$WAVE_NOTES"
echo units=1000 >>"$GITHUB_OUTPUT"
`

// One lane, since one job's tick can cancel another's run, and only a timer makes up for that.
const stepsConfig = `proofs:
  unit: {run: 'touch left-by-proof && ! grep -rl broken src && ! env | grep TOKEN='}
waves:
  land: auto
  routes: [{name: cloud, workflow: wave.yml, inputs: {model: large}, lanes: 1}]
`

// stepByStepWaves runs the workflow that users have copied from the first release. After the dispatch there is no
// bot and no timer: each job's last step moves the waves on, with the job's token.
func stepByStepWaves(p *project) {
	workflow := string(giteatest.Must(os.ReadFile("testdata/wave-steps.yml"))(p.t))
	p.addWorkflow("wave.yml", regexp.MustCompile(`echo "Fill in .*\n *exit 1`).ReplaceAllLiteralString(workflow, "bash -e worker.sh"))
	p.Commit("Start", ".landfall.yml", stepsConfig, "worker.sh", stepsWorker, "src/a/log.txt", "")
	p.Push()
	p.API(giteatest.Maintainer, http.MethodPost, "/actions/variables/LANDFALL_TICK", giteatest.JSON{"value": "true"}, nil)
	const need = "### Objective\nAppend.\n### Verification\n- proof:unit\n### Scope\nsrc/a/\n"
	for range 2 {
		p.landfall("wave", "dispatch", strconv.Itoa(p.NewIssue(giteatest.Maintainer, "Work", need)))
	}
	for p.Issue(2).Open { // no run may be listed as going just as one dispatches the next
		p.await("workflow_dispatch")
	}

	for number := 1; number <= 2; number++ {
		if issue := p.Issue(number); issue.Open || !slices.Equal(issue.Labels, []string{"wave/landed"}) {
			p.t.Fatalf("#%d is open (%t) with %q:\n%s", number, issue.Open, issue.Labels, p.landfall("wave", "list"))
		}
	}
	p.wantSaid(1, "Appended to src/a/log.txt")
	p.Git("pull", "--quiet", "origin", "master")
	if built, files := p.Git("show", "HEAD:src/a/log.txt"), p.Git("ls-files"); built != "1\n2" || strings.Contains(files, "left-by") {
		p.t.Errorf("the log is %q, and the files are:\n%s", built, files)
	}
	var second struct {
		Ext struct{ Wave struct{ Commits []string } }
	}
	err := json.Unmarshal([]byte(p.landfall("wave", "show", "2", "--json")), &second)
	if err != nil || len(second.Ext.Wave.Commits) != 1 {
		p.t.Errorf("wave 2 owns %q: %v", second.Ext.Wave.Commits, err)
	}
}
