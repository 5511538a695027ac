VERSION   ?= v$(shell cat VERSION)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
BENCH     ?= .
FUZZTIME  ?= 2m
EVENTS    ?= 1000
SEED      ?= 1

locate := go run ./internal/program/locate

.PHONY: build demo test tools lint bench soak fuzz dist test-install docs

build: ## both binaries, into bin/
	go build -o bin/ ./cmd/...

demo: ## the whole story on a throwaway Gitea
	@go run ./internal/demo

test: tools ## every test, against a real Gitea, PostgreSQL, act and Chromium
	go test -race -timeout 20m ./...

tools: ## find or install what the tests run
	@bash .ci/chromium
	@$(locate) gitea postgres act actionlint >/dev/null

lint: ## type-check and lint all code, tests too
	go build ./...
	go vet -tags soak,install,live ./...
	linter="$$($(locate) golangci-lint)" && "$$linter" run --allow-serial-runners --build-tags soak,install,live

bench: ## each figure beside its yardstick; BENCH=Name picks some
	go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -p 1 -timeout 2h ./... | awk '!/^(\?|ok |PASS|goos|goarch|cpu|pkg)/ {print; fflush()} /FAIL/ {failed = 1} END {exit failed}'

soak: ## EVENTS random events under faults, compared with a model; SEED picks the run
	go test -tags soak -count 1 -timeout 3h -v ./internal/soak -events $(EVENTS) -seed $(SEED)

fuzz: ## each fuzz target for FUZZTIME
	@git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) || exit; done

dist: ## static archives with checksums, into dist/
	go run ./internal/dist -version $(VERSION) $(PLATFORMS)

test-install: ## go install from a clone, and this platform's archive, each converge a repository
	go test -tags install -count 1 -timeout 30m ./internal/dist

docs: ## rewrite the parts of docs/ that follow from the code
	UPDATE_DOCS=1 go test -short -count 1 -p 1 -run '^TestDocs' ./...
