package admission_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/need"
	"landfall/waves/internal/render"
	"landfall/waves/internal/workerlog"
)

type plan = []contract.PlanItem

func item(scope string, after ...int) contract.PlanItem {
	return contract.PlanItem{Title: "Part", Objective: "Do it.", Scope: []string{scope}, Verification: []string{"unit"}, AfterItems: after}
}

func TestAPlanIsCheckedAsAPersonsIssueIs(t *testing.T) {
	long := item("src/")
	long.Objective = strings.Repeat("word ", 400)
	for want, items := range map[string]plan{
		"There is no plan":          nil,
		"has 21 waves":              slices.Repeat(plan{item("src/")}, 21),
		"Shorten it":                slices.Repeat(plan{long}, 20),
		"2 of the plan: `../x`":     {item("src/"), item("../x")},
		"There is no domain `prox`": {item("domain:prox")},
		"has 0, which is no other":  {item("src/", 0)},
		"has 1, which is no other":  {item("src/", 1)},
		"has 3, which is no other":  {item("src/"), item("lib/", 3)},
		"can be read in two ways":   {item("src/x~~~~a~~b~~")},
		"makes a cycle":             {item("py/"), item("src/", 3), item("lib/", 2)},
		"needs a `title`":           {{Objective: "Do it.", Scope: []string{"main.go"}}},
		"has no objective":          {{Title: "Part", Scope: []string{"main.go"}}},
		"has no scope":              {{Title: "Part", Objective: "Do it.", Verification: []string{"It works"}}},
		"has no verification":       {{Title: "Part", Objective: "Do it.", Scope: []string{"src/", "jvm/"}}},
		"There is no proof `e2e`":   {{Title: "Part", Objective: "Do it.", Scope: []string{"src/"}, Verification: []string{"proof: e2e"}}},
	} {
		if _, problems := admission.CheckPlan(project("", ""), items); len(problems) != 1 || !strings.Contains(problems[0], want) {
			t.Errorf("got %q, want %q", problems, want)
		}
	}
}

// shown is a plan's proposal, for an outsider's issue of the greatest length.
func shown(items plan) string {
	c := &contract.Contract{Phase: contract.Draft}
	c.Wave().Text = strings.Repeat("x", render.MaxOutsiderText)
	c.Wave().Planning = &contract.Planning{Proposal: items, Outsider: true}
	notice := render.Standing{Wave: c, Wait: contract.Wait{Kind: contract.ForProposal, Who: "ann"}}.Notices()[0]
	return voice.Sign(notice.Text, notice.Mark)
}

func TestAProposalShowsWhatWaitsAndWhatIsRisky(t *testing.T) {
	items, _ := admission.CheckPlan(project("", ""),
		plan{item("domain:proxy", 3), item("./lib"), item("py/"), item("lib/billing/"), item(".gitea/"), item("**/*.xyz", 1, 2, 4, 5)})
	text := shown(items)
	for _, want := range []string{
		"| `src/proxy/` | `proof:unit` | 2: after No. 3 |", "| `lib/` | `proof:unit` | 1: at once |", "| 2: shares files with No. 2 |",
		"| **⚠** `.gitea/` |", "No. 5 reaches protected paths", "No. 6 has a very wide scope",
		"| 3: after No. 1, 2, 4, 5; shares files with No. 3 |",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%.2000s", want, text)
		}
	}
}

// checkCarried follows a plan with no faults from the worker to the proposal and the children's issues.
func checkCarried(t *testing.T, items plan) {
	t.Helper()
	said := workerlog.Entry{Kind: workerlog.Finish, Notes: contract.EncodePlan(items)}.Body()
	parsed, _ := workerlog.Parse(forge.Comment{Body: said})
	again, problems := admission.CheckPlan(project("", ""), contract.DecodePlan(parsed.Notes))
	if len(problems) > 0 || !reflect.DeepEqual(again, items) {
		t.Fatalf("the worker sent %+v, and the bot has %+v with %q", items, again, problems)
	}
	proposal := shown(items)
	if max(len(said), len(proposal)) > voice.MaxComment || len(voice.ParseMarks(proposal)) != 1 {
		t.Fatalf("the comments have %d and %d bytes, and the marks %v", len(said), len(proposal), voice.ParseMarks(proposal))
	}
	parent := &contract.Contract{}
	parent.Wave().Split = &contract.Split{Items: items}
	_, body := render.Child(parent, 0, nil)
	if marks := voice.ParseMarks(body); len(marks) != 1 || len(need.Parse(body).After) > 0 {
		t.Fatalf("the child's issue is %q", body)
	}
}

func TestTheLargestPlansFitTheirComments(t *testing.T) {
	for _, filler := range []string{"word ", "`", "|", "<", `"`, "語", "a\n"} {
		var largest plan
		for n := 50; ; n += n / 10 {
			var items plan
			for i := range contract.MaxPlan {
				items = append(items, item(fmt.Sprintf(".gitea/workflows/%d", i%2)))
				items[i].Title, items[i].Objective = strings.Repeat("t", 200), strings.Repeat(filler, n)
			}
			checked, problems := admission.CheckPlan(project("", ""), items)
			if len(problems) > 0 {
				break
			}
			largest = checked
		}
		checkCarried(t, largest)
	}
}

func FuzzACheckedPlanReachesTheBotUnchanged(f *testing.F) {
	f.Add(`[{"title": "a\nb", "objective": "` + "```" + `\n### After\n#1",
		"scope": ["./src/{a,b}", "domain:proxy"], "verification": ["Proof:Unit"]}]`)
	f.Add(`[{"title": "a", "objective": "b", "scope": ["main.go:3"], "after_items": [2, 2]}, {"title": "c", "objective": "d", "scope": ["x y"]}]`)
	f.Fuzz(func(t *testing.T, notes string) {
		if items, problems := admission.CheckPlan(project("", ""), contract.DecodePlan(notes)); len(problems) == 0 {
			checkCarried(t, items)
		}
	})
}

func TestAPlanKeepsTheVerificationOfItsIssue(t *testing.T) {
	f := project("Faster", "Make it faster.\n### Verification\n- [ ] Proof:Unit\n- proof:gone\n- It  starts in a second")
	rest := item("lib/")
	rest.Verification = []string{"It starts in a second"}
	for _, c := range []struct {
		items   plan
		dropped string
	}{
		{plan{item("src/"), rest}, ""},
		{plan{item("src/")}, "`It starts in a second`"},
		{plan{rest}, "`proof:unit`"},
	} {
		_, problems := admission.CheckPlan(f, c.items)
		if len(problems) != min(len(c.dropped), 1) || !strings.Contains(strings.Join(problems, ""), c.dropped) {
			t.Errorf("got %q, want only %q to be missed", problems, c.dropped)
		}
	}
}
