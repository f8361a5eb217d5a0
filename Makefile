PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: help demo test lint up down wipe bench chaos constraints

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

demo: .venv/.runtime ## Install into .venv and run the demo; needs no server
	@$(BIN)/driftward demo

test: lint ## Lint, check types and run every test, on real Kafka and TimescaleDB
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/.dev ## Check style, types and the order of imports between packages
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

up: .venv/.runtime ## Start Kafka and TimescaleDB on loopback and write their addresses to .env
	@$(BIN)/python -m infra.servers up

down: .venv/.runtime ## Stop those servers and keep their data
	@$(BIN)/python -m infra.servers down

wipe: .venv/.runtime ## Stop those servers and delete their data
	@$(BIN)/python -m infra.servers wipe

bench: .venv/.dev ## Run the benchmarks; ARGS=worker picks one
	$(BIN)/python -m benchmarks $(ARGS)

chaos: .venv/.dev ## Put a million events through three workers while things break
	$(BIN)/python -m tests.production.chaos $(ARGS)

constraints: ## Pin every dependency at its newest allowed version
	@set -e; venv=$$(mktemp -d); trap 'rm -r "$$venv"' EXIT; \
	$(PYTHON) -m venv "$$venv"; \
	"$$venv/bin/pip" install --quiet --editable '.[dev]'; \
	"$$venv/bin/pip" freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Driftward needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Driftward into .venv (a minute or two, once)"
	@$(INSTALL) --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Driftward and its test tools into .venv (a minute or two, once)"
	@$(INSTALL) --editable '.[dev]'
	@touch .venv/.runtime $@
