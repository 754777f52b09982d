.DEFAULT_GOAL := help
.PHONY: help build test race lint compat compat-record bench faults golden picture tools pyarrow postgres

# The tools are pinned here, not in go.mod, so that users do not inherit their dependencies.
GOLANGCI_LINT_VERSION := v2.12.2
NATS_VERSION := v0.5.0
PYARROW_VERSION := 27.0.0
POSTGRES_VERSIONS := 15 18
# Under root the servers run as another user, who may not be able to enter the checkout.
POSTGRES_HOME := $(if $(filter 0,$(shell id -u)),/opt/hatbus/postgres,$(CURDIR)/bin/postgres)
INSTALL := CGO_ENABLED=0 GOBIN="$(CURDIR)/bin" go install
RACE := ./...
# RELEASE is the commit that hatbus stays compatible with.
RELEASE := 23dd025
ROLES := producer orchestrator workers sink bus/event

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/hatbus, without cgo
	CGO_ENABLED=0 go build -o bin/ ./cmd/hatbus

test: ## Run the tests; some skip without Chromium, or until "make tools"
	go test ./...

race: ## Run the tests under the race detector, which needs a C compiler; RACE=./bus picks packages
	CGO_ENABLED=1 go test -race -vet=off -timeout 30m $(RACE)

lint: bin/golangci-lint ## Check the format, go vet, golangci-lint and go.mod
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "run gofmt -w on:" $$files; exit 1; }
	@# No linter can forbid a go statement.
	@! grep -rnE '^\s+go [[:alpha:]]' --include='*.go' --exclude='*_test.go' $(ROLES) || { echo "a role starts no goroutine"; exit 1; }
	go vet ./...
	@# A cache shared by checkouts replays findings under another's paths, which the exclusions do not match.
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" bin/golangci-lint run
	go mod tidy -diff

compat: ## Check names, flags, output and stored files against the release; "make test" does too
	go test ./cmd/hatbus -run '^TestCompatible'

compat-record: ## Record what RELEASE promises, from its own source; it needs the git history and PostgreSQL
	cmd/hatbus/testdata/release/record.sh $(RELEASE)

bench: ## Run the benchmarks
	go test -run '^$$' -bench . ./bench

faults: ## Run 100 seeded fault schedules on real servers, which takes some minutes
	go test ./cmd/hatbus -run '^TestFaultSchedules$$' -schedules 100 -parallel 6 -timeout 1h

golden: ## Regenerate the command transcripts in cmd/hatbus/testdata
	go test ./cmd/hatbus -run '^TestTranscripts$$' -update

picture: ## Regenerate docs/report.png, in Chromium
	go test ./cmd/hatbus/internal/report/html -run '^TestPicture$$' -picture "$(CURDIR)/docs/report.png"

tools: bin/golangci-lint bin/nats ## Install the pinned linter and nats CLI into bin/

pyarrow: bin/python/pyarrow ## Install into bin/ the pinned pyarrow, with which a test writes Parquet

postgres: ## Install the versions of PostgreSQL that the tests need and the system lacks, with micromamba
	@for version in $(POSTGRES_VERSIONS); do \
		test -e /usr/lib/postgresql/$$version/bin/initdb || test -e $(POSTGRES_HOME)/$$version/bin/initdb || \
		micromamba create -qy -p $(POSTGRES_HOME)/$$version -c conda-forge postgresql=$$version || exit 1; \
	done

bin/python/pyarrow: Makefile
	python3 -m pip install --quiet --upgrade --target bin/python pyarrow==$(PYARROW_VERSION)
	touch $@

bin/golangci-lint: Makefile
	$(INSTALL) github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

bin/nats: Makefile
	$(INSTALL) github.com/nats-io/natscli/nats@$(NATS_VERSION)
