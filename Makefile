VERSION   ?= v$(shell cat VERSION)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
BENCH     ?= .
FUZZTIME  ?= 2m
EVENTS    ?= 1000
SEED      ?= 1

locate := go run ./internal/program/locate

# The race detector otherwise sleeps for a second as each test binary exits, and makes each collection dear.
test test-real: export GORACE = atexit_sleep_ms=0
test test-real: export GOGC = 300

.PHONY: build demo picture test test-real tools lint apidiff bench soak fuzz dist test-install docs

build: ## both binaries, into bin/
	go build -o bin/ ./cmd/...

demo: ## the whole story on a throwaway Gitea
	@go run ./internal/demo

picture: ## the README's picture, from the demo
	@go run ./internal/demo -picture docs/status.png

test: tools ## the tests, against a real Gitea, PostgreSQL and Chromium
	go test -race -parallel 4 -timeout 20m ./...

test-real: tools ## the tests under the tag real: Gitea's own runner, the real agents against scripted models, the long stories; and two suites as on Gitea 1.27
	@$(locate) gitea runner >/dev/null
	@bash .ci/real
	GITEATEST_AS=1.27 go test -race -count 1 -parallel 4 -timeout 20m ./internal/forge/conformance ./convergence

tools: ## find or install what the tests run
	@bash .ci/chromium
	@$(locate) gitea postgres actionlint >/dev/null

# The linter's cache holds results with their paths, so one that checkouts share reports on files that are gone.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/lint
lint: ## type-check and lint all code, tests too
	go build ./...
	go vet -tags soak,install,live,real ./...
	linter="$$($(locate) golangci-lint)" && "$$linter" run --allow-serial-runners --build-tags soak,install,live,real

apidiff: ## compare the public packages with the released commit's
	@bash .ci/apidiff

bench: SHELL = bash
bench: ## each figure beside its yardstick; BENCH=Name picks some
	set -o pipefail; go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -p 1 -timeout 2h ./... | \
		grep --line-buffered -Ev '^(\?|ok |PASS|goos|goarch|cpu|pkg)'

soak: ## a stray answer to each request in turn, and twenty racing admissions; then EVENTS random events under faults, compared with a model; SEED picks the run
	go test -tags soak -count 1 -timeout 30m -run 'Stray|Twenty' ./bot ./cmd/internal/cli
	go test -tags soak -count 1 -timeout 3h -v ./internal/soak -events $(EVENTS) -seed $(SEED)

fuzz: ## each fuzz target for FUZZTIME
	@git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; done

dist: ## static archives with checksums, into dist/
	go run ./internal/dist -version $(VERSION) $(PLATFORMS)

test-install: ## go install from a clone, and this platform's archive, each converge a repository
	go test -tags install -count 1 -timeout 30m ./internal/dist

docs: ## rewrite the parts of docs/ that follow from the code
	UPDATE_DOCS=1 go test -short -count 1 -p 1 -run '^TestDocs' ./...
