package admission_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/domains"
	"landfall/waves/internal/need"
	"landfall/waves/internal/render"
	"landfall/waves/internal/store"
)

func sample(t *testing.T, name string) []byte {
	return giteatest.Must(os.ReadFile("../../../testdata/cases/" + name))(t)
}

func draft(t *testing.T, scope, more string) (*contract.Contract, []string) {
	cfg := config.Default()
	cfg.Proofs = map[string]config.Proof{"unit": {Run: "true"}}
	return draftUnder(t, cfg, scope, more)
}

func draftUnder(t *testing.T, cfg config.Config, scope, more string) (*contract.Contract, []string) {
	return admission.Draft(admission.Facts{
		Repo: forge.RepoName{Owner: "acme", Name: "app"}, Issue: forge.Issue{Number: 42}, Config: cfg,
		Need:     need.Parse("### Objective\nDispatch a new project, as a small patch.\n### Scope\n" + scope + "\n" + more),
		Registry: giteatest.Must(domains.Parse(sample(t, "domains.json")))(t),
		Tree: listing{
			"docs/read me.md", "docs/streaming.md", "src/proxy/a.go", "src/proxy/b.go", "src/proxy/c.go", "src/proxy/serve.go", "tui/bridge/client.go",
		},
	})
}

// listing is a tree that is known whole.
type listing []string

func (l listing) Has(path string) (exists, folder bool) {
	exists = len(l.Files(path)) > 0
	return exists, exists && !slices.Contains(l, path)
}

func (l listing) Files(path string) []string {
	return slices.DeleteFunc(slices.Clone(l), func(file string) bool { return path != "" && !strings.HasPrefix(file+"/", path+"/") })
}

func TestTheTreeDecidesTheModeAndOnlyALocalChangeMayLackVerification(t *testing.T) {
	for scope, want := range map[string]contract.Mode{
		"src/proxy/a.go, src/proxy/new.go":     contract.LocalChange,
		"domain:proxy":                         contract.ExistingChange,
		"tui/bridge":                           contract.LocalChange,
		"src/proxy":                            contract.ExistingChange,
		"src/proxy/a.go, tui/bridge/client.go": contract.ExistingChange,
		"src/proxy/a.go, src/proxy/new/":       contract.ExistingChange,
		"web/, src/*.rs":                       contract.NewProject,
	} {
		c, problems := draft(t, scope, "")
		if got := c.Ext.Activation; got.Mode != want || len(got.Evidence) == 0 || (len(problems) == 0) != (want == contract.LocalChange) {
			t.Errorf("%s: %+v with %q, want %s", scope, got, problems, want)
		}
	}
}

func TestTheConfigsVerifyAddsToEveryWaveAndStandsForAVerificationSection(t *testing.T) {
	cfg := config.Default()
	cfg.Proofs, cfg.Waves.Verify = map[string]config.Proof{"unit": {Run: "true"}, "lint": {Run: "true"}}, []string{"lint"}
	for section, want := range map[string][]string{
		"":                             {"lint"},
		"### Verification\nproof:unit": {"lint", "unit"},
		"### Verification\nproof:lint": {"lint"},
	} {
		c, problems := draftUnder(t, cfg, "src/proxy", section)
		if got := slices.Sorted(slices.Values(c.Proofs())); !slices.Equal(got, want) || len(problems) > 0 {
			t.Errorf("%q gives the proofs %q, with %q", section, got, problems)
		}
	}
}

func TestTheKeyFilesOfTheDomainsInAScopeReachTheBrief(t *testing.T) {
	c, _ := draft(t, "src/proxy/a.go", "")
	const want = "## Files to read first\n\n- `src/proxy/serve.go`: every route — start here\n"
	if brief := render.Brief(c, config.Default(), forge.Links{}); !strings.Contains(brief, want) || strings.Contains(brief, "client.go") {
		t.Errorf("the brief is:\n%s", brief)
	}
}

func TestScopesAreReadAsPeopleTypeThem(t *testing.T) {
	want := []string{"docs/read me.md", "src/proxy/"}
	for _, scope := range []string{
		"- `./src/proxy`: all of it\n- docs/read me.md",
		"1. .\\src\\proxy\n2. \"docs\\read me.md\"",
		"Domain: Entry, `docs/read me.md`",
		"- [src/proxy](https://git.example.com/acme/app/src/proxy) (the relay)\n- docs/read me.md.",
		"- src/proxy: the relay\n- docs/read me.md — its manual",
		"- **Back end:** src/proxy\n- Manual: docs/read me.md:12",
		"* **src/proxy/**\n* **docs/read me.md**: its manual",
		"- **Domain:** entry\n- `docs/read me.md` (but not `docs/streaming.md`)",
		"-src/proxy // the relay\n- ~~tui/~~\n> - `docs/read me.md`: explain `Stream`",
		"./src/proxy/...<br><code>docs/read me.md</code>",
		"`docs/read me.md`, src/proxy -> src/proxy/",
		"/src/proxy/ and ./src/proxy\ndocs/read me.md",
	} {
		if c, problems := draft(t, scope, "### Verification\nproof:Unit"); !slices.Equal(c.Identities.Scope, want) || len(problems) > 0 {
			t.Errorf("%q gives %q, with %q", scope, c.Identities.Scope, problems)
		}
	}
	c, _ := draft(t, `tui/\*\*/\*.go, src/my\_file.go, src\_private\, **/a/**`+"\ndocs: all of it", "")
	if want := []string{"**/a/**", "docs/", "src/_private/", "src/my_file.go", "tui/**/*.go"}; !slices.Equal(c.Identities.Scope, want) {
		t.Errorf("escapes give %q", c.Identities.Scope)
	}
}

func TestAScopeThatWouldBeMisreadIsRefused(t *testing.T) {
	for scope, want := range map[string]string{
		"- the whole proxy":               "reads as prose",
		"- $HOME/x":                       "leaves the repository",
		"- /etc/passwd":                   "leaves the repository",
		"- src/\n- !src/proxy/":           "leaves paths out",
		"- src/ except `src/proxy/`":      "leaves paths out",
		"src/\n\nDo not touch `deploy/`.": "leaves paths out",

		strings.Repeat("- `src/{a,b}{c,d}{e,f}/`\n", 126): "more than 1000 entries",
	} {
		if _, problems := draft(t, scope, "### Verification\nproof:unit"); len(problems) != 1 || !strings.Contains(problems[0], want) {
			t.Errorf("%q gives %q, want %q", scope, problems, want)
		}
	}
}

func TestAfterNamesIssuesOfThisRepository(t *testing.T) {
	c, problems := draft(t, "src/proxy/a.go",
		"### After\n- #3 (the 2nd part)\n- 4, 5\n- https://git.example.com/acme/app/issues/6\n- other/repo#7\n- lunch")
	if !slices.Equal(c.Wave().After, []int{3, 4, 5, 6}) || len(problems) != 2 {
		t.Errorf("%v, with %q", c.Wave().After, problems)
	}
}

func TestADraftHasEveryKeyOfTheSampleContract(t *testing.T) {
	c, _ := draft(t, "docs/streaming.md, src/proxy, tui/**", "### Verification\nproof:unit")
	var covers func(path string, ours, theirs json.RawMessage)
	covers = func(path string, ours, theirs json.RawMessage) {
		var have, want map[string]json.RawMessage
		if len(ours) == 0 || ours[0] != theirs[0] && theirs[0] != 't' {
			t.Errorf("%s is %s, and in the sample %s", path, ours, theirs)
		} else if json.Unmarshal(theirs, &want) == nil && json.Unmarshal(ours, &have) == nil {
			for key := range want {
				covers(path+"."+key, have[key], want[key])
			}
		}
	}
	covers("", giteatest.Must(store.Encode(c, nil))(t), sample(t, "contract.json"))
	theirs := giteatest.Must(store.Parse(sample(t, "contract.json"), 0))(t)
	if !slices.Equal(c.Ext.Frontier.Batteries, theirs.Ext.Frontier.Batteries) || !slices.Contains(c.Ext.Unresolved, theirs.Ext.Unresolved[0]) {
		t.Errorf("the activation: %+v", c.Ext)
	}
}
