.PHONY: help peers trials load-trials diagnosis-trials command-trials flink-demo nats-demo bench bench-full test test-integration coverage docs types lint format typecheck
.DEFAULT_GOAL := help

WEIR := node bin/weir.js
TSX := node --import tsx
DEPS := node_modules/.package-lock.json

help: ## List these commands
	@grep -hE '^[a-z-]+:.*## ' Makefile | awk -F ':.*## ' '{ printf "make %-18s%s\n", $$1, $$2 }'

$(DEPS): package.json package-lock.json
	npm ci --include=dev
	@touch $@

bench: $(DEPS) ## Run the benchmarks on a short plan, within four minutes (ARGS="Row -f 1")
	$(WEIR) bench --short $(ARGS)

bench-full: $(DEPS) ## Run every benchmark on its full plan (ARGS as above)
	$(WEIR) bench $(ARGS)

peers: $(DEPS) ## Race the engine, the driver and the harness against their peers (ARGS=REGEX picks races, KEEP=DIR takes the results)
	$(TSX) benchmarks/peers/peers.ts '$(ARGS)' $(KEEP)

trials: $(DEPS) ## Count the verdicts of live comparisons whose truth is known (hours; it can be taken up again)
	$(TSX) benchmarks/peers/trials/live_trials.ts $(ARGS)

load-trials: $(DEPS) ## Count the capacities, tails and leaks found where the truth is known (an hour; it can be taken up again)
	$(TSX) benchmarks/peers/trials/load_trials.ts $(ARGS)

diagnosis-trials: $(DEPS) ## Count the diagnoses whose truth is known (an hour, with FLINK_HOME; it can be taken up again)
	$(TSX) benchmarks/peers/trials/diagnosis_trials.ts $(ARGS)

command-trials: $(DEPS) ## Count the verdicts on a command beside hyperfine's, which must be on the PATH (an hour; it can be taken up again)
	$(TSX) benchmarks/peers/trials/command_trials.ts $(ARGS)

flink-demo: $(DEPS) ## Start a local Flink (FLINK_HOME), find a job's capacity, and stop it
	$(TSX) benchmarks/peers/demos/flink_demo.ts $(ARGS)

nats-demo: $(DEPS) ## Start a local NATS with processors in queue groups, and find their capacity
	$(TSX) benchmarks/peers/demos/nats_demo.ts $(ARGS)

test: $(DEPS) ## Run the tests that need no server or browser (ARGS=REGEX picks files)
	@$(TSX) testing/run_tests.ts '$(ARGS)'

test-integration: $(DEPS) ## Run the tests that need servers or a browser (.ci/run installs them)
	@$(TSX) testing/run_tests.ts --integration '$(ARGS)'

coverage: $(DEPS) ## Run the tests that count for coverage, and report the lines that they reach
	@export COVERAGE=$$(mktemp -d); trap 'rm -rf "$$COVERAGE"' EXIT; \
	$(TSX) testing/run_tests.ts && $(TSX) testing/run_tests.ts --integration --covered && $(TSX) testing/coverage.ts "$$COVERAGE"

docs: $(DEPS) ## Write docs/flags.md from the tools' declarations
	$(TSX) testing/flags_page.ts > docs/flags.md

types: $(DEPS) ## Write the types in bin/ from the source
	$(TSX) testing/declarations.ts

lint: $(DEPS) ## Lint all code and check its format
	npx biome check --error-on-warnings

format: $(DEPS) ## Format all code
	npx biome check --write

typecheck: $(DEPS) ## Check the source's types
	npx tsc
	npx tsc -p reports/render/browser
