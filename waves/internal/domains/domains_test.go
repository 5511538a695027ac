package domains_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"landfall/waves/internal/domains"
)

func sample(t testing.TB) []byte {
	data, err := os.ReadFile("../../../testdata/cases/domains.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parse(t testing.TB, data []byte) *domains.Registry {
	r, err := domains.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func found(r *domains.Registry, query string) string {
	var list []string
	for _, m := range r.Find(query) {
		list = append(list, m.Name+" by "+m.By)
	}
	return strings.Join(list, ", ")
}

func TestADomainIsFoundByNamePathOrSymptom(t *testing.T) {
	r := parse(t, sample(t))
	for query, want := range map[string]string{
		"Proxy": "proxy by name", "domain:proxy": "proxy by name", "prxy": "proxy by name", "ENTRY": "proxy by alias",
		"runtime bridge": "runtime-bridge by name", "bridge": "runtime-bridge by name",
		`.\src\proxy\serve.go`: "proxy by key file", "src/proxy/new/x.go:12:3": "proxy by path", "client.go": "runtime-bridge by key file",
		"tui": "runtime-bridge by path", "tui/**/*.go": "runtime-bridge by path", "/v1/chat": "proxy by endpoint",
		"502": "proxy by symptom", "the answers arrived all at once!": "proxy by symptom", "Stale Model": "runtime-bridge by symptom",
		"stale status at the front": "runtime-bridge by symptom, proxy by symptom", "terminal": "runtime-bridge by summary",
		"src/proxy2/a.go": "", "lib/core/a.go": "", "the": "", "": "", "zebra crossing": "",
	} {
		if got := found(r, query); got != want {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
	nested := parse(t, []byte(`{"domains": [{"domain": "all", "packages": "src/"}, {"domain": "deep", "packages": ["src/a"], "key_files": ["x.md"]}]}`))
	if got := found(nested, "src/a/b.go"); got != "deep by path, all by path" {
		t.Errorf("the deepest package should come first: %s", got)
	}
}

func TestAScopesDomains(t *testing.T) {
	r, scope := parse(t, sample(t)), []string{"docs/streaming.md", "src/proxy/new.go", "src/proxy2/", "tui/**"}
	if got := r.Uncovered(scope, []string{"tui/main.go", "tui/bridge/client.go"}); !slices.Equal(got, []string{"docs/streaming.md", "src/proxy2/"}) {
		t.Errorf("uncovered: %q", got)
	}
	if got := r.Touched(scope[2:]); len(got) != 1 || got[0].Name != "runtime-bridge" {
		t.Errorf("touched: %+v", got)
	}
	if d, ok := r.Lookup(" Entry "); !ok || !slices.Equal(d.Paths, []string{"src/proxy"}) {
		t.Errorf("looked up %+v", d)
	}
}

func TestCheckFindsDuplicateDanglingAndUncoveredEntries(t *testing.T) {
	r := parse(t, []byte(`{"ignore": ["gen/"], "domains": [
		{"domain": "a", "packages": {"go": [".\\src", "gone", "../out", "lib/nats.go"]}, "key_files": [{"path": "src/moved.go"}, {"path": "main.go"}]},
		{"domain": "b", "aliases": ["A"], "packages": {"ts": "web/**/*.ts", "go": []}}]}`))
	var got []string
	files := []string{"src/a.go", "src2/a.go", "main.go", "README.md", "gen/x.go", "vendor/x/y.go", "web/a/b.ts", "web/c.js", "lib/nats.go/a.go"}
	for _, f := range r.Check(files) {
		got = append(got, f.Kind+" "+f.Path)
	}
	want := []string{"duplicate ", "dangling ../out", "dangling gone", "dangling src/moved.go", "uncovered src2/a.go", "uncovered web/c.js"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestABrokenRegistrySaysWhereAndHow(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     `a list "domains"`,
		"[]":                                   `a list "domains"`,
		"{\r\n\"domains\": [\r\n{},\r\n]}":     "line 4",
		`{"domains": [{"summary": "x"}]}`:      "domain 1: it has no name",
		`{"domains": [{"domain": 1}]}`:         "domain cannot be a JSON number",
		`{"domains": [{"packages": [1]}]}`:     "must be a list of strings",
		strings.Repeat(" ", domains.MaxSize+1): "larger than",
	} {
		if _, err := domains.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzRegistry(f *testing.F) {
	f.Add(sample(f), "src/proxy")
	f.Fuzz(func(t *testing.T, data []byte, query string) {
		r, _ := domains.Parse(data)
		if r.Find(query) == nil || r.Check([]string{query}) == nil {
			t.Fatal("a list is nil")
		}
		for _, name := range r.Names() {
			if _, ok := r.Lookup(name); !ok {
				t.Fatalf("%q is listed, but not found", name)
			}
		}
	})
}
