package gitea_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

type mockHook struct {
	ID     int64    `json:"id"`
	Type   string   `json:"type"`
	Name   string   `json:"name"`
	Header string   `json:"authorization_header"`
	Events []string `json:"events"`
}

// serveHook keeps one webhook. shown is what the forge gives back of it. An edit takes no new event.
func (m mock) serveHook(stored *mockHook, shown func(mockHook) mockHook) {
	answer := func(w http.ResponseWriter, body any) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Total-Count", "1")
		_ = json.NewEncoder(w).Encode(body)
	}
	m.HandleFunc("GET "+mockedRepo+"/hooks", func(w http.ResponseWriter, _ *http.Request) { answer(w, []mockHook{shown(*stored)}) })
	m.HandleFunc("GET "+mockedRepo+"/hooks/{id}", func(w http.ResponseWriter, _ *http.Request) { answer(w, shown(*stored)) })
	m.HandleFunc("POST "+mockedRepo+"/hooks", func(w http.ResponseWriter, r *http.Request) {
		*stored = mockHook{ID: stored.ID + 1}
		_ = json.NewDecoder(r.Body).Decode(stored)
		answer(w, shown(*stored))
	})
	m.HandleFunc("PATCH "+mockedRepo+"/hooks/{id}", func(w http.ResponseWriter, r *http.Request) {
		var edit mockHook
		_ = json.NewDecoder(r.Body).Decode(&edit)
		stored.Name, stored.Header = edit.Name, edit.Header
		answer(w, shown(*stored))
	})
	m.reply("DELETE "+mockedRepo+"/hooks/{id}", http.StatusNoContent, "")
}

func TestAHooksSecretIsKnownWhateverTheForgeShows(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		version, header string
		names, hides    bool
		before, after   forge.SecretMatch
	}{
		{version: "1.25.5", before: forge.SecretUnrecorded, after: forge.SecretSame},
		{version: "1.25.5", header: "Bearer mine", before: forge.SecretUnknown, after: forge.SecretUnknown},
		{version: "1.26.0", header: "Bearer mine", names: true, before: forge.SecretUnknown, after: forge.SecretSame},
		{version: "1.27.0", names: true, hides: true, before: forge.SecretUnknown, after: forge.SecretSame},
	} {
		m, stored := newMock(t, c.version), &mockHook{ID: 1, Type: "gitea", Name: "Mine", Header: c.header}
		m.serveHook(stored, func(h mockHook) mockHook {
			if !c.names {
				h.Name = ""
			}
			if c.hides {
				h.Header = ""
			}
			return h
		})
		hook := func(secret string) forge.Hook { return giteatest.Must(m.Hooks(t.Context(), secret))(t)[0] }
		if h := hook("right"); h.Secret != c.before || h.HeaderHidden != c.hides {
			t.Errorf("%+v: made by hand, it is %+v", c, h)
		}
		for range 2 {
			if err := m.SaveHook(t.Context(), stored.ID, "https://bot.example.com/webhook", "right"); err != nil {
				t.Fatal(err)
			}
		}
		if hook("right").Secret != c.after || c.after == forge.SecretSame && hook("wrong").Secret != forge.SecretDifferent {
			t.Errorf("%+v: saved, it is %+v", c, hook("right"))
		}
		if c.header != "" && stored.Header != c.header || c.names && !strings.HasPrefix(stored.Name, "Mine Landfall") {
			t.Errorf("%+v: what the operator gave it is lost: %+v", c, stored)
		}
	}
}

func TestAnUpgradedForgejosHookGetsItsRunEvents(t *testing.T) {
	t.Parallel()
	for version, missing := range map[string]int{"11.0.1+gitea-1.22.0": 0, "13.0.1+gitea-1.22.0": 2} {
		m, stored := newMock(t, version), &mockHook{}
		m.serveHook(stored, func(h mockHook) mockHook { return h })
		save := func() {
			if err := m.SaveHook(t.Context(), stored.ID, "https://bot.example.com/webhook", "secret"); err != nil {
				t.Fatal(err)
			}
		}
		save()
		stored.Events = slices.DeleteFunc(stored.Events, func(e string) bool { return strings.HasPrefix(e, "action_run") })
		if h := giteatest.Must(m.Hooks(t.Context(), ""))(t)[0]; len(h.Missing) != missing {
			t.Errorf("%s: it lacks %q", version, h.Missing)
		}
		save()
		if h := giteatest.Must(m.Hooks(t.Context(), ""))(t)[0]; len(h.Missing) > 0 {
			t.Errorf("%s: saved again, it lacks %q", version, h.Missing)
		}
	}
}
