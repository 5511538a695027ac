package scope_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-cmp/cmp"

	"landfall/waves/internal/scope"
)

func TestCleanReadsPathsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"./src/proxy/": "src/proxy/", `.\src\proxy\`: "src/proxy/", "`src/a.go`": "src/a.go", `"my docs/"`: "my docs/",
		"/src//proxy": "src/proxy", "src/x/../y": "src/y", " tui/**/*.go\r": "tui/**/*.go", "\ufeffsrc\u200b/\u00a0": "src/",
		".": "**", "./": "**", "/": "**", "**/*": "**", "cafe\u0301/": "café/", "app/[id]/page.tsx": "app/[id]/page.tsx",
		"..a/b": "..a/b", "~notes.txt": "~notes.txt", "{{project}}/a.py": "{{project}}/a.py",
	} {
		if got, err := scope.Clean(typed); got != want || err != nil {
			t.Errorf("Clean(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
	for want, inputs := range map[error][]string{
		scope.ErrOutside: {"..", "../x", `..\x`, "a/../../x", "/../x", "~/x", `C:\x`, "https://example.com/x", `\\host\share`, "{a,..}/x", "**/../x"},
		scope.ErrInvalid: {"", "``", "a[", "a/{b,c", "a\x00b", "a\nb", "\xff", strings.Repeat("a", scope.MaxLength+1), strings.Repeat("{a,b}", 100)},
	} {
		for _, typed := range inputs {
			if got, err := scope.Clean(typed); !errors.Is(err, want) {
				t.Errorf("Clean(%.40q) = %q, %v; want %v", typed, got, err, want)
			}
		}
	}
}

func TestALineIsSplitIntoPathsWithoutItsRemarks(t *testing.T) {
	for line, want := range map[string][]string{
		"a/, b/;c.go,":                    {"a/", "b/", "c.go"},
		"src/*.{go,md}, docs":             {"src/*.{go,md}", "docs"},
		"`a, b.txt` and `c/`":             {"a, b.txt", "c/"},
		"`a/`, b/":                        {"a/", "b/"},
		"src/ (the handler, mostly)":      {"src/"},
		"a/ (new), b/ (old)":              {"a/", "b/"},
		"`src/` — not `lib/`, never that": {"src/"},
		"src/ # why":                      {"src/"},
		"`notes - old.md`":                {"notes - old.md"},
		"app/(shop)/cart":                 {"app/(shop)/cart"},
		"domain: `proxy`":                 {"domain:proxy"},
		" ":                               {},
	} {
		if got := scope.Split(line); !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, want %q", line, got, want)
		}
	}
}

func TestOverlapIsBySegment(t *testing.T) {
	for want, pairs := range map[bool][][2]string{
		true: {
			{"src", "src/a.go"}, {"src/", "src/new/"}, {"tui/**/*.go", "tui/bridge"}, {"**", "x"}, {"*.go", "main*"},
			{"src/*", "src/a/b.go"}, {"**/a/**", "**/b/**"}, {"{a,b}/x", "b/"}, {"app/[id]/", "app/[id]/page.tsx"},
			{"a.go", "a.go/b"}, {"**/*_test.go", "src/**/a*.go"}, {"café/", "cafe\u0301/x"},
		},
		false: {
			{"src/proxy", "src/proxy2"}, {"src/pro", "src/proxy/"}, {"src/*.go", "src/*.md"}, {"src/*.go", "src/sub/"},
			{"**/*.go", "README.md"}, {"**/*.go", "docs/**/*.md"}, {"{a,b}/x", "c/"}, {"a/", "A/"}, {"a/*/x.go", "a/*/y.go"},
			{"docs/*.md", "src/**"},
		},
	} {
		for _, p := range pairs {
			if scope.Compile(p[0]).Overlaps(scope.Compile(p[1])) != want || scope.Compile(p[1]).Overlaps(scope.Compile(p[0])) != want {
				t.Errorf("Overlap(%q, %q) is not %v both ways", p[0], p[1], want)
			}
		}
	}
}

func TestSurfacesAreMaximal(t *testing.T) {
	got := scope.Surfaces([]string{"src/a.go", "src", "src/", "src/**", "src2/", "tui/**/*.go", "tui/b/c.go", "tui/b/", "docs/*.md", "docs/a.md", "src/"})
	if diff := cmp.Diff([]string{"docs/*.md", "src/", "src2/", "tui/**/*.go", "tui/b/"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestResolveMarksFolders(t *testing.T) {
	got := scope.Resolve([]string{"src", "src/", "lib/nats.go", "new", "a.go"}, []string{"src/x/y.go", "lib/nats.go/README.md", "a.go"})
	if diff := cmp.Diff([]string{"a.go", "lib/nats.go/", "new", "src/"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFilesOutsideTheScopeOrProtectedAreNamed(t *testing.T) {
	rules := scope.Rules{
		Scope:     []string{"src", "tui/**/*.go", "deploy/", ".gitea/", "ops/*.tf", "ops/main.tf", "app/[id]/"},
		Shared:    []string{"reports/"},
		Protected: []string{"deploy", "deploy/secrets/", ".gitea/workflows/", "ops/", "**/*.pem", ".landfall.yml"},
	}
	got := scope.Judge([]string{
		"src/a.go", "tui/a.go", "tui/x/b.go", "reports/r.md", "deploy/app.yml", "ops/main.tf", ".gitea/README.md", "app/[id]/page.tsx",
		"src2/a.go", "tui/a.md", "tui/a.md",
		"deploy/secrets/key", ".gitea/workflows/ci.yml", "ops/other.tf", "src/a.pem", "reports/b.pem", ".landfall.yml",
	}, rules)
	want := scope.Judgement{
		Outside:   []string{"src2/a.go", "tui/a.md"},
		Protected: []string{".gitea/workflows/ci.yml", ".landfall.yml", "deploy/secrets/key", "ops/other.tf", "reports/b.pem", "src/a.pem"},
	}
	if diff := cmp.Diff(want, got); diff != "" || got.OK() {
		t.Error(diff)
	}
	if j := scope.Judge([]string{".landfall.yml"}, scope.Rules{Scope: []string{scope.Everything}, Protected: rules.Protected}); j.OK() {
		t.Error("** passed for naming a protected file")
	}
	if j := scope.Judge([]string{"ops/a"}, scope.Rules{Scope: []string{"ops/**"}, Protected: []string{"ops/**"}}); !j.OK() {
		t.Errorf("a scope that repeats the protected glob failed: %v", j)
	}
}

// Every path of up to four segments is tried as a witness against random pairs of patterns.
func TestOverlapNeverMissesAndCoversNeverOverclaims(t *testing.T) {
	var files []string
	for level, depth := []string{""}, 0; depth < 4; depth++ {
		var next []string
		for _, dir := range level {
			for _, name := range []string{"a", "ab", "a.go", "b.md"} {
				files, next = append(files, dir+name), append(next, dir+name+"/")
			}
		}
		level = next
	}
	random := rand.New(rand.NewPCG(5, 6))
	parts := []string{"a", "a", "ab", "a.go", "b.md", "*", "**", "**", "a*", "*.go", "?", "*b*", "[ab]", "[!a]*", "{a,ab}", "{a/ab,b.md}", "a?go"}
	var patterns []*scope.Pattern
	var index scope.Index[int]
	matches := map[*scope.Pattern][]bool{}
	for i := range 200 {
		var segments []string
		for range 1 + random.IntN(3) {
			segments = append(segments, parts[random.IntN(len(parts))])
		}
		text := strings.Join(segments, "/") + []string{"", "", "/"}[random.IntN(3)]
		p, set := scope.Compile(text), scope.NewSet(text)
		patterns = append(patterns, p)
		index.Add(p, i)
		for _, file := range files {
			matches[p] = append(matches[p], set.Match(file))
			if doublestar.MatchUnvalidated(text, file) && !set.Match(file) {
				t.Fatalf("%s does not match %s, as it does for doublestar", text, file)
			}
		}
	}
	for _, a := range patterns {
		indexed := map[string]bool{}
		for b := range index.Overlapping(a) {
			indexed[b.String()] = true
		}
		for _, b := range patterns {
			overlaps, covers, inA, inB := a.Overlaps(b), a.Covers(b), matches[a], matches[b]
			if overlaps != b.Overlaps(a) || overlaps != indexed[b.String()] {
				t.Fatalf("%s and %s: the two directions and the index disagree", a, b)
			}
			for i, file := range files {
				if inA[i] && inB[i] && !overlaps || covers && inB[i] && !inA[i] {
					t.Fatalf("%s and %s (overlaps %v, covers %v) are wrong about %s", a, b, overlaps, covers, file)
				}
			}
		}
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add("`./src\\proxy/`, docs (new)", "**/*.{go,md}", "src/proxy/a.go")
	f.Add("app/[id]/", "app/*/{a,{b,c}}", "app/[id]/b")
	f.Fuzz(func(t *testing.T, line, other, file string) {
		for _, typed := range append(scope.Split(line), line) {
			clean, err := scope.Clean(typed)
			if err != nil {
				continue
			}
			if again, err := scope.Clean(clean); again != clean || strings.HasPrefix(clean, "/") || slices.Contains(strings.Split(clean, "/"), "..") {
				t.Fatalf("Clean(%q) = %q, and again %q, %v", typed, clean, again, err)
			}
			if !scope.Compile(clean).Covers(scope.Compile(clean)) {
				t.Fatalf("%q does not cover itself", clean)
			}
			if scope.Match(clean, file) && scope.Match(other, file) && !scope.Compile(clean).Overlaps(scope.Compile(other)) {
				t.Fatalf("%q and %q both match %q, but do not overlap", clean, other, file)
			}
		}
	})
}
