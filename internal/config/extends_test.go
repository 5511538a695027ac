package config_test

import (
	"fmt"
	"strings"
	"testing"

	"landfall/internal/config"
)

func TestAFileIsLaidOverWhatItExtends(t *testing.T) {
	base := config.Source{Name: "base", Data: []byte(`extends: far/away
converge: {mentions: false}
proofs: {unit: {run: make test, retries: 1}}
waves:
  protected: [a, b]
  verify: [unit]
  routes: [{name: one, agent: claude, lanes: 3}]
  difficulty: {hard: [one]}
  pools: {p: {lanes: 4, daily: {usd: 50}}}
`)}
	for own, wants := range map[string][]string{
		"":                                           {"converge.mentions=false@base:2", "waves.attempts=3@default:0", "waves.routes.0.lanes=3@base:7"},
		"converge: {mentions: true}":                 {"converge.mentions=true@own:1"},
		"waves:\n  protected: [c]":                   {`waves.protected=["c"]@own:2`, `waves.verify=["unit"]@base:6`},
		"waves: {protected: []}":                     {"waves.protected=[]@own:1"},
		"waves: {protected: }\nproofs: {unit: }":     {`waves.protected=["a","b"]@base:5`, `proofs.unit.run="make test"@base:3`},
		"proofs: {unit: {retries: 0}}":               {"proofs.unit.retries=0@own:1", `proofs.unit.run="make test"@base:3`},
		"waves: {pools: {p: {lanes: 2}}}":            {"waves.pools.p.lanes=2@own:1", "waves.pools.p.daily.usd=50@base:9"},
		"waves: {routes: {name: one, agent: codex}}": {`waves.routes.0.agent="codex"@own:1`, "waves.routes.0.lanes=1@default:0"},
		"\nextends: a/b\nwaves: {routes: []}":        {"own:2: waves.difficulty.hard: names the route", "(it is set in base:8)"},
		"waves: {verify: [unti]}":                    {`own:1: waves.verify: there is no proof "unti"`},
		"extends: https://git.example.com/a/b":       {"own:1: extends:", "owner/name"},
	} {
		resolved, err := config.Resolve(base, config.Source{Name: "own", Data: []byte(own)})
		got := fmt.Sprintln(err)
		for _, s := range resolved.Settings() {
			got += fmt.Sprintf("%s=%s@%s:%d\n", s.Key, s.Value, s.From, s.Line)
		}
		for _, want := range wants {
			if !strings.Contains(got, want) || strings.Contains(got, "far/away") {
				t.Errorf("%q lacks %s:\n%s", own, want, got)
			}
		}
	}
}

func TestOnlyAFileThatExtendsMayNameWhatItLacks(t *testing.T) {
	const part = "proofs: {unit: {retries: 2}}\nwaves: {verify: [lint], difficulty: {hard: [opus]}, pools: {p: {lanes: 1}}}\n"
	if _, err := config.Parse("f", []byte(part)); err == nil {
		t.Error("it is valid alone")
	}
	if _, err := config.Parse("f", []byte(part+"extends: a/b")); err != nil {
		t.Error(err)
	}
	for text, want := range map[string]string{
		"extends: [a/b]": "a/b", "extends:\n- a/b": "a/b", "extends: {repo: a/b}": "repo", "'extends': a/b\n\twaves:": "a/b", "extends:\nwavs: 1": "",
	} {
		if cfg, err := config.Parse("f", []byte(text)); err == nil || strings.TrimSuffix(cfg.Extends, ":") != want {
			t.Errorf("%q extends %q, with %v", text, cfg.Extends, err)
		}
	}
	for _, fault := range []string{"wavs: 1", "waves: [", "waves: {attempts: 0}"} {
		cfg, err := config.Parse("f", []byte("extends: a/b\n"+fault))
		if err == nil || cfg.Extends != "a/b" {
			t.Errorf("%s: it extends %q, with %v", fault, cfg.Extends, err)
		}
	}
}

func TestThePlannerMayBeARouteOfTheExtendedFile(t *testing.T) {
	own := config.Source{Name: "own", Data: []byte("extends: acme/config\nwaves: {planner: opus}")}
	if _, err := config.ParsePart(own); err != nil {
		t.Errorf("alone: %v", err)
	}
	for route, valid := range map[string]bool{"name: opus, agent: claude": true, "name: opus, assignee: ann": false, "name: o, agent: codex": false} {
		_, err := config.Resolve(config.Source{Name: "base", Data: []byte("waves: {routes: [{" + route + "}]}")}, own)
		if (err == nil) != valid {
			t.Errorf("over {%s}: %v", route, err)
		}
	}
}
