GOLANGCI_LINT_VERSION := v2.15.0
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/odradek/golangci-lint-$(GOLANGCI_LINT_VERSION)

# Property tests replay the same cases on every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist

.PHONY: build dist test test-all test-long race mutants coverage fuzz lint bench peers

# One static binary, ./odradek.
build:
	CGO_ENABLED=0 go build -trimpath -o odradek ./cmd/odradek

# An archive for each platform, in ./dist. PLATFORMS=linux/arm64 builds one.
dist:
	cmd/odradek/dist/pack.sh "$(DIST)" $(PLATFORMS)

# Needs only Go.
test:
	go test -count 1 ./...

# Adds a short test with each real peer.
test-all: peers
	go test -count 1 -tags peers -timeout 15m ./...

# Adds the client matrices, outside suites, long sweeps and all mutants.
# With TESTFLAGS=-json it tells of each failure at once.
test-long: peers
	go test -count 1 -tags peers,long -timeout 120m $(TESTFLAGS) ./...

# The tests of real sockets and processes, with the race detector in the tests and in each node. It needs a C compiler.
# Reports go to files, since a test may kill the node that makes one.
RACE ?= ./realio/... ./cmd/... ./scenarios/contract ./scenarios/process ./scenarios/protocol ./scenarios/operations ./scenarios/mirror ./scenarios/schemas ./scenarios/streams
race: peers
	dir=$$(mktemp -d) && trap 'rm -r "$$dir"' EXIT && mkdir "$$dir/reports" && \
	go build -race -o "$$dir/odradek" ./cmd/odradek && \
	ODRADEK="$$dir/odradek" GORACE="log_path=$$dir/reports/race atexit_sleep_ms=0" go test -race -count 1 -p 1 -tags peers -timeout 60m $(TESTFLAGS) $(RACE); \
	status=$$?; ! grep -rh '' "$$dir/reports" && exit $$status

# Removes each protection in turn, reports how many seeds it took to notice, and shrinks each failure.
mutants:
	go test -tags long -timeout 180m -count 1 -v ./scenarios/mutants -shrink

# The statements of the five core packages that a sweep reaches.
SWEEP ?= --seeds 2000
CORE := odradek/node/internal/replica,odradek/node/internal/log,odradek/node/internal/controller,odradek/node/internal/group,odradek/node/internal/txn
coverage:
	dir=$$(mktemp -d) && trap 'rm -r "$$dir"' EXIT && \
	go build -cover -coverpkg ./cmd/odradek,$(CORE) -o "$$dir/odradek" ./cmd/odradek && \
	GOCOVERDIR="$$dir" "$$dir/odradek" sim sweep --no-shrink $(SWEEP) && \
	go tool covdata percent -i "$$dir" -pkg $(CORE)

# Each fuzz target in turn. The other targets run only their seeds. FUZZ=Frames picks by name.
FUZZTIME ?= 10m
fuzz:
	grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*$(FUZZ)[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s "$$(dirname "$$file")" || exit; \
	done

lint: $(TOOLS)/golangci-lint
	go build ./...
	go vet -tags peers,long ./...
	GOOS=darwin go vet ./realio
	$(TOOLS)/golangci-lint run

# Odradek beside Apache Kafka. Run it with nothing else running.
# BENCH="-nodes 3 odradek" runs a part, and docs/performance.md lists the others.
bench: peers
	CGO_ENABLED=0 go run ./scenarios/bench $(BENCH)

peers:
	scenarios/install-peers.sh

$(TOOLS)/golangci-lint:
	GOBIN=$(TOOLS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
