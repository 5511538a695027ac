//go:build real

package manual

import (
	"strings"
	"testing"

	"landfall/internal/agenttest"
	"landfall/internal/giteatest"
)

// greeting is what the scripted model has Claude Code run.
const greeting = `echo 'echo "Hello, ${1:-world}"' >greet.sh
echo 'test "$(sh greet.sh Ann)" = "Hello, Ann"' >>test.sh`

func TestTheTutorialLandsAWave(t *testing.T) {
	gitea := giteatest.Must(giteatest.Start(t.Context()))(t)
	t.Cleanup(gitea.Stop)
	machine := agenttest.NewMachine(t, agenttest.Claude())
	machine.Model(agenttest.Claude()).Play(agenttest.Script{Command: greeting, Say: "The script takes a name."})

	steps := read(t, "docs/tutorial.md").steps()
	token := gitea.ScopedToken(t, giteatest.Maintainer, "write:issue", "write:repository", "write:user")
	ownValues := strings.NewReplacer("http://localhost:3000", gitea.URL, "your-token", token,
		"YOU=ann", "YOU="+giteatest.Maintainer, "ann/", giteatest.Maintainer+"/")
	for i, s := range steps {
		steps[i] = step{commands: ownValues.Replace(s.commands), output: ownValues.Replace(s.output)}
	}
	follow(t, steps, gitea, machine.Env)
}
