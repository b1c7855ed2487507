SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.NOTPARALLEL:

# What the targets install goes into .tools, and nowhere else.
export PATH := $(CURDIR)/.tools/rust/bin:$(if $(KUBEBUILDER_ASSETS),$(KUBEBUILDER_ASSETS):)$(CURDIR)/.tools/bin:$(PATH)
export CARGO_TARGET_DIR := $(CURDIR)/target
# Recipes read these from the environment, so that a shell never parses them.
export FILE SETTINGS REGISTRY DRILL DIST

VERSION := $(shell sed -n 's/^version = "\(.*\)"$$/\1/p' Cargo.toml)
PREFIX ?= $(HOME)/.local
FUZZ_SECONDS ?= 600
DIST ?= target/dist
# An image needs a static build for Linux. IMAGE=no leaves it out.
IMAGE ?= $(if $(filter Linux,$(shell uname -s)),yes,no)
STATIC_CLI := $(if $(filter yes,$(IMAGE)),target/static/capi-guard)

WASM := wasm32-unknown-unknown
BUILT := target/$(WASM)/policy
NEED := scripts/install-programs.sh
# Asking for the whole workspace every time keeps the features, and so the builds, the same.
XTASK := cargo build --quiet --locked --workspace --bin xtask && target/debug/xtask
TEST := cargo test --locked --workspace
# Tests that need ../shared, kwctl or providers' checkouts are marked as ignored, and say so in their names.
ifneq ($(wildcard ../shared/corpus),)
OPTIONAL_TESTS := --include-ignored --skip checkouts $(if $(shell command -v kwctl),,--skip kwctl)
endif
# Most tests with servers spend their time waiting for them.
TEST_FLAGS := -- --test-threads=4 $(OPTIONAL_TESTS)
# This one breaks each field of the whole corpus in turn. `make e2e-tests` runs it.
SLOWEST_TEST := no_field_can_trap_the_module_or_leak_bootstrap_data::case_2_shared
# More at once would keep the controllers too busy to see a half-restored cluster.
RUN_DRILL := scripts/on-loopback.sh $(TEST) --offline --test drill -- --test-threads=6 --show-output
# Between them, these run every command that talks to a cluster, and one control that shows the harm.
DRILL_SLICE := adoptions::adopt_plain aws::restore_and_adoption backups::verified_and_restored hazards::missing_machine \
	hazards::wrong_token lookups::infrastructure_machines plans::patched protection::deletions_labelled_plain \
	protection::doctor_sees_the_policy_and_the_protection prunes::the_policies_outlast_a_prune \
	recoveries::velero_classy renderings::with_every_setting \
	transfers::import_classy transfers::move_classy
CLUSTER_PROGRAMS := etcd kube-apiserver kubectl
TEST_PROGRAMS := $(CLUSTER_PROGRAMS) age age-keygen docker-registry go helm jq openssl oras pre-commit prometheus promtool
# Panic messages name source files; their paths must not depend on who builds.
# Built along with an rlib, the module would get no link-time optimisation.
BUILD_WASM := RUSTFLAGS="--remap-path-prefix=$${CARGO_HOME:-$$HOME/.cargo}=/cargo" \
	cargo rustc --locked --target $(WASM) --profile policy --crate-type cdylib

.PHONY: help rust policy.wasm annotated-policy.wasm policies demo cli install push dist dist-cli before-push has-registry \
	fmt lint advisories test test-build wasm-tests e2e-tests dist-test drill drill-slice plan-drill controllers aws vsphere flux argo bench fuzz clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9.-]+:.*## / { printf "  %-22s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

rust:
	@scripts/install-rust.sh

demo: policy.wasm ## Run the module on examples/, or on FILE=my.yaml [SETTINGS=settings.yaml]
	@cargo build --locked --workspace --example demo
	@target/debug/examples/demo $${SETTINGS:+--settings "$$SETTINGS"} $${FILE:+"$$FILE"}

policy.wasm: rust ## Build the module
	@$(BUILD_WASM) --package capi-guard
	@cp $(BUILT)/capi_guard.wasm $@

annotated-policy.wasm: policy.wasm ## Add the metadata that policy-server demands
	@$(XTASK) annotate policy.wasm $@

policies: rust ## Rewrite policies/, chart/ and the metadata from the rules and policies/settings.yaml
	@$(XTASK) policies
	@$(MAKE) --no-print-directory artifacthub-pkg.yml

artifacthub-pkg.yml: metadata.yml questions-ui.yml xtask/src/artifacthub.rs | rust
	@$(XTASK) artifacthub "$$(date -u +%FT%TZ)" >$@

push: before-push ## Publish the module, the image and the chart to REGISTRY=host/path, and point policies/ at it
	@scripts/push.sh "$$REGISTRY" $(VERSION) $(STATIC_CLI)

dist: before-push dist-cli ## Publish to REGISTRY, and write a release's files into DIST
	@CI=true $(NEED) helm syft
	@scripts/dist.sh "$$DIST" "$$REGISTRY" $(VERSION) $(STATIC_CLI)

# krew refuses an archive that has a link in it.
dist-cli: cli ## Write this platform's archive of the CLI into DIST
	mkdir -p "$$DIST"
	tar -czf "$$DIST/capi-guard-$$(scripts/platform.sh).tar.gz" LICENSE -C target/release capi-guard

before-push: has-registry annotated-policy.wasm $(STATIC_CLI)
	@$(NEED) helm oras
	@$(XTASK) oci-annotations >target/oci-annotations.json

has-registry:
	@test -n "$${REGISTRY:-}" || { echo "Set REGISTRY, such as REGISTRY=registry.example/team." >&2; exit 2; }

# Only the last step differs from that of `make cli`, so the two share their libraries.
target/static/capi-guard: rust
	@cargo rustc --locked --release --package capi-guard-cli --bin capi-guard -- -C target-feature=+crt-static -C strip=symbols || \
		{ echo "The image needs glibc's static libraries. IMAGE=no leaves it out." >&2; exit 2; }
	@install -D target/release/capi-guard $@

cli: rust ## Build target/release/capi-guard
	cargo build --locked --release --package capi-guard-cli

install: cli ## Install the CLI and its kubectl plugin link into PREFIX/bin
	install -d "$(PREFIX)/bin"
	install target/release/capi-guard "$(PREFIX)/bin/capi-guard"
	ln -sf capi-guard "$(PREFIX)/bin/kubectl-capi_guard"

fmt: rust ## Format the code
	cargo fmt --all
	if command -v gofmt >/dev/null; then gofmt -w e2e-tests; fi

lint: rust ## Check format, lints, workflows and licences
	@CI=true $(NEED) actionlint cargo-deny go shellcheck
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --test drill --test release --all-features -- -D warnings
	cargo clippy --locked --target $(WASM) --package capi-guard --package capi-guard-baselines --all-targets --all-features -- -D warnings
	cargo check --locked --target $(WASM) --package capi-guard
	cargo deny --locked --workspace --all-features check --hide-inclusion-graph licenses bans sources
	go -C e2e-tests/controllers vet ./...
	go -C e2e-tests/vsphere vet ./...
	test -z "$$(gofmt -l e2e-tests | tee /dev/stderr)"
	shellcheck .ci/run scripts/*.sh scripts/action/*.sh
	actionlint .github/workflows/*.yml

advisories: rust ## Check the libraries against RustSec's advisories, which needs the internet
	@CI=true $(NEED) cargo-deny
	cargo deny --locked --workspace --all-features check advisories

test: test-build ## Run every test but the drill, the release's and those on wasm32
	@$(NEED) $(TEST_PROGRAMS)
	$(TEST) $(TEST_FLAGS) --skip $(SLOWEST_TEST)

test-build: annotated-policy.wasm
	$(TEST) --no-run

wasm-tests: rust ## Run the policy's unit tests on wasm32, under node
	@$(NEED) node wasm-bindgen-test-runner
	@if command -v node >/dev/null && command -v wasm-bindgen-test-runner >/dev/null; then \
		NODE_PATH="$(CURDIR)/e2e-tests/node" CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER=wasm-bindgen-test-runner \
		cargo test --locked --target $(WASM) --package capi-guard --test policy -- --format terse; \
	else echo "SKIPPED: the unit tests on wasm32 need node and wasm-bindgen-test-runner"; fi

e2e-tests: test-build ## Run the module under wasmtime, kube-apiserver, a registry and, if on PATH, kwctl
	@$(NEED) $(TEST_PROGRAMS)
	$(TEST) --test module --test cluster $(TEST_FLAGS)

dist-test: test-build ## Make a release, push it to a registry on loopback, and install from there alone
	@CI=true $(NEED) $(CLUSTER_PROGRAMS) crane docker-registry helm jq krew openssl oras syft
	$(TEST) --test release

drill: test-build controllers aws vsphere flux argo ## Run the whole drill under real controllers; DRILL=name picks tests
	DRILL_SHUFFLES=$${DRILL_SHUFFLES:-10} DRILL_CONTROL_PLANE=3 $(RUN_DRILL) $${DRILL//,/ }

drill-slice: test-build controllers aws ## Run the part of the drill that CI runs
	$(RUN_DRILL) --exact $(DRILL_SLICE)

plan-drill: test-build controllers ## Compare `plan` with real controllers over 200 random changes
	PLAN_CHANGES=$${PLAN_CHANGES:-200} $(RUN_DRILL) plans:: drawn_edits::

controllers:
	@CI=true $(NEED) $(CLUSTER_PROGRAMS) kube-controller-manager go helm
	cd e2e-tests/controllers && go build -o ../../target/drill/ ./... && go test ./flux ./templates

aws:
	@CI=true $(NEED) go python3
	scripts/install-moto.sh
	scripts/build-managers.sh aws sigs.k8s.io/cluster-api-provider-aws/v2

vsphere:
	@CI=true $(NEED) go
	scripts/build-managers.sh vsphere sigs.k8s.io/cluster-api-provider-vsphere
	cd e2e-tests/vsphere && go build -o ../../target/drill/vsphere/vcenter .

# Unoptimised, they compile in half the time.
flux argo:
	@CI=true $(NEED) go redis-server
	go -C e2e-tests/$@ build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -o ../../target/drill/$@/ tool

bench: annotated-policy.wasm controllers ## Measure the module and the CLI; BENCH=guest|limits|check|plan|repository|latency|scale|monitor|transfer picks one
	@$(NEED) $(CLUSTER_PROGRAMS) helm openssl
	@for baseline in floor usual mutate; do \
		$(BUILD_WASM) --quiet --package capi-guard-baselines --features $$baseline; \
		cp $(BUILT)/capi_guard_baselines.wasm target/baseline-$$baseline.wasm; \
	done
	cargo build --locked --release --workspace --bin bench --bin capi-guard
	target/release/bench $(BENCH)

fuzz: ## Run each fuzz target for FUZZ_SECONDS; needs a nightly Rust and cargo-fuzz
	scripts/fuzz.sh $(FUZZ_SECONDS)

clean: ## Remove what was built; .tools stays
	rm -rf target fuzz/target policy.wasm annotated-policy.wasm
