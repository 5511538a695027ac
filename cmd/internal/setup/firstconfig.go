package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"landfall/internal/config"
	"landfall/internal/textfile"
)

// guess is how a project seems to be tested.
type guess struct {
	// from is the file that it goes by.
	from, setup, proof string
}

// project is the top folder of a checkout.
type project string

func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		found, _ := filepath.Glob(filepath.Join(globEscaper.Replace(string(p)), name)) // the patterns are valid
		return len(found) > 0
	})
}

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// read is empty for a file that is missing or unreadable.
func (p project) read(name string) []byte {
	data, _ := textfile.ReadFile(filepath.Join(string(p), name), 1<<20)
	return textfile.Clean(data)
}

// guess is zero if nothing tells. A Makefile's own target comes first, since it says what the project itself runs.
func (p project) guess() guess {
	testTarget := regexp.MustCompile(`(?m)^(?:[\w.-]+ +)*test(?: +[\w.-]+)* *:(?:[^=]|$)`)
	found := p.node()
	for _, name := range []string{"GNUmakefile", "Makefile", "makefile"} {
		if testTarget.Match(p.read(name)) {
			return guess{from: name, setup: found.setup, proof: "make test"}
		}
	}
	for _, g := range []guess{
		{from: "go.mod", proof: "go test ./..."},
		{from: "Cargo.toml", proof: "cargo test"},
		found,
		{from: "uv.lock", proof: "uv run pytest"},
		{from: "poetry.lock", setup: "poetry install", proof: "poetry run pytest"},
		{from: "pyproject.toml", proof: "python3 -m pytest"},
		{from: "pytest.ini", proof: "python3 -m pytest"},
		{from: "setup.py", proof: "python3 -m pytest"},
		{from: "gradlew", proof: "./gradlew test"},
		{from: "mvnw", proof: "./mvnw --batch-mode test"},
		{from: "pom.xml", proof: "mvn --batch-mode test"},
		{from: "mix.exs", setup: "mix deps.get", proof: "mix test"},
		{from: ".rspec", setup: "bundle install", proof: "bundle exec rspec"},
		{from: "*.sln", proof: "dotnet test"},
		{from: "Package.swift", proof: "swift test"},
	} {
		if g.proof != "" && p.has(g.from) {
			return g
		}
	}
	return guess{}
}

// node has a proof only if package.json has a test script that is not npm's placeholder.
func (p project) node() guess {
	var manifest struct{ Scripts struct{ Test string } }
	if json.Unmarshal(p.read("package.json"), &manifest) != nil {
		return guess{}
	}
	g := guess{from: "package.json", setup: "npm install --no-package-lock", proof: "npm test"}
	switch {
	case p.has("pnpm-lock.yaml"):
		g.setup, g.proof = "pnpm install --frozen-lockfile", "pnpm test"
	case p.has("yarn.lock"):
		g.setup, g.proof = "yarn install --frozen-lockfile", "yarn test"
	case p.has("bun.lock", "bun.lockb"):
		g.setup, g.proof = "bun install --frozen-lockfile", "bun run test"
	case p.has("package-lock.json"):
		g.setup = "npm ci"
	}
	if manifest.Scripts.Test == "" || strings.Contains(manifest.Scripts.Test, "no test specified") {
		g.proof = ""
	}
	return g
}

func firstConfig(agent string, g guess) string {
	var b strings.Builder
	if g.proof == "" {
		b.WriteString("# Name the command that tests this project, and take the # off `verify` below.\n" +
			"# proofs:\n#   test: {run: make test}\n\nwaves:\n  # verify: [test]\n")
	} else {
		fmt.Fprintf(&b,
			"proofs:\n  test:\n    run: %s # guessed from %s\n\nwaves:\n  verify: [test] # every wave must pass these\n", g.proof, g.from)
	}
	if g.setup != "" {
		fmt.Fprintf(&b, "  setup: %s # runs in each fresh worktree\n", g.setup)
	}
	b.WriteString("  land: review # you merge each pull request; with auto, the bot does once its proofs and checks pass\n" +
		"  train: 8 # with auto, so many finished waves are proved together\n")
	fmt.Fprintf(&b, "  routes:\n    - {name: %s, agent: %[1]s, lanes: 2}\n", agent)
	return b.String()
}

// FirstConfig writes a config with one route for an agent, unless the checkout has any.
func (f Files) FirstConfig(ctx context.Context, agent string) error {
	const name = ".landfall.yml"
	g := project(f.Root).guess()
	text := firstConfig(agent, g)
	for _, path := range config.Paths() {
		_, err := os.Lstat(filepath.Join(f.Root, path))
		if err == nil && string(project(f.Root).read(path)) != text {
			f.Report.add(Warning, "files", path+" already exists, and was left as it is",
				fmt.Sprintf("if it has no route for %s, add `- {name: %[1]s, agent: %[1]s}` under waves.routes", agent))
		}
		if err == nil {
			return nil
		}
	}
	if g.proof == "" {
		f.Report.add(Warning, "proofs", "no file here tells how the project is tested, so "+name+" has no proof",
			"add one as its first lines show. Until then an issue needs a Verification section")
	} else {
		f.Report.Note("proofs", "`"+g.proof+"` is a guess from "+g.from+". It must pass before a wave starts, and again before one is done", "")
	}
	return f.create(ctx, name, text, 0o644, "gives waves to "+agent+", once you commit and push it", "move it away and run init again")
}

// NoteFirstWave says what follows FirstConfig.
func (r *Report) NoteFirstWave() {
	r.Note("next", "1. Commit .landfall.yml, and push it to the default branch.\n"+
		"2. With LANDFALL_URL and LANDFALL_TOKEN set, start `landfall worker --with-bot`.\n"+
		"3. Open an issue with the headings Objective and Scope, and comment /dispatch on it.", "")
}
