package view_test

import (
	"errors"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/view"
)

func TestAnExtendedConfigHoldsThroughItsFaults(t *testing.T) {
	t.Parallel()
	server := giteatest.Shared(t)
	base, app := server.NewRepo(t), server.NewRepo(t)
	push := func(r *giteatest.Repo, path, text string) {
		r.Commit("Configure", path, text)
		r.Push()
	}
	client := server.Client(giteatest.Bot)
	warm := view.NewReader(client)
	want := func(reader *view.Reader, attempts int, fault string) {
		t.Helper()
		v := giteatest.Must(reader.Open(t.Context(), app.Name))(t)
		faults := ""
		if v.ConfigFault != nil {
			faults = v.ConfigFault.Error()
		} else if v.BaseFault != nil {
			faults = v.BaseFault.Error()
		}
		if v.Config.Waves.Attempts != attempts || !strings.Contains(faults, fault) || fault == "" && faults != "" {
			t.Errorf("%d attempts with the faults %q, want %d with %q", v.Config.Waves.Attempts, faults, attempts, fault)
		}
	}
	push(base, ".landfall.yml", "extends: far/away")
	if _, err := view.NewReader(view.Extending(client, base.Name)).Open(t.Context(), app.Name); err == nil {
		t.Error("the defaults stand in for a third file")
	}
	push(base, ".landfall.yml", "waves: {attempts: 5}\nproofs: {unit: {run: make}}")
	want(view.NewReader(view.Extending(client, base.Name)), 5, "") // while it is empty
	push(app, "a.txt", "a")
	want(view.NewReader(view.Extending(client, base.Name)), 5, "")

	push(app, ".landfall.yml", "extends: "+server.URL+"/"+base.Name.String())
	if _, err := warm.Open(t.Context(), app.Name); err == nil || !strings.Contains(err.Error(), "owner/name") {
		t.Errorf("with an address for a name: %v", err)
	}

	extends := "extends: " + base.Name.String()
	push(app, ".landfall.yml", extends+"\nwaves: [")
	want(warm, 5, "not valid YAML")
	push(app, ".landfall.yml", extends+"\nwaves: {verify: [unit]}")
	want(warm, 5, "")
	push(base, ".landfall.yml", "waves: {attempts: 6}\nproofs: {unit: {run: make}}")
	want(warm, 6, "")
	push(base, ".landfall.yml", "extends: far/away\nproofs: {unit: {run: make}}")
	want(warm, 6, "one level deep")
	push(base, ".landfall.yml", "waves: {atempts: 7}")
	want(view.NewReader(client), 6, base.Name.String()+":.landfall.yml:1: unknown key")
	push(base, ".landfall.yml", "waves: {attempts: 8}")
	want(warm, 6, `names the proof "unit"`)

	base.API(giteatest.Maintainer, "DELETE", "", nil, nil)
	if v := giteatest.Must(warm.Open(t.Context(), app.Name))(t); v.Config.Waves.Attempts != 6 || v.BaseFault == nil {
		t.Errorf("with the base gone: %d attempts, and the fault %v", v.Config.Waves.Attempts, v.BaseFault)
	}
	_, err := view.NewReader(client).Open(t.Context(), app.Name)
	if err == nil || !strings.Contains(err.Error(), extends[len("extends: "):]) || errors.Is(err, forge.ErrNotFound) {
		t.Errorf("a new process with the base gone: %v", err)
	}
}

func TestARoundOfIdleRepositoriesReadsWhatTheyExtendOnce(t *testing.T) {
	t.Parallel()
	server := giteatest.Shared(t)
	base := server.NewRepo(t)
	base.Commit("Configure", ".landfall.yml", "waves: {attempts: 5}")
	base.Push()
	proxy := server.NewProxy(t)
	reader := view.NewReader(view.Extending(giteatest.NewClient(proxy.URL, server.Token(giteatest.Bot)), base.Name))
	reader.KeepReadings()
	apps := []*giteatest.Repo{server.NewRepo(t), server.NewRepo(t), server.NewRepo(t)}
	for range 2 {
		proxy.Take()
		for _, app := range apps {
			giteatest.Must(reader.Open(t.Context(), app.Name))(t)
		}
	}
	if requests := proxy.Take(); len(requests) != len(apps)+1 {
		t.Errorf("a round took %q", requests)
	}
}
