PYTHON ?= python3
BIN := .venv/bin
# Programs that scripts/install-program puts into .venv are found like any other.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: serve test lint bench chaos stored spec constraints redis test-programs

serve: .venv/installed redis
	$(BIN)/fiedler serve $(ARGS)

test: .venv/installed-dev redis test-programs
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench redis
	$(BIN)/python -m benchmarks $(ARGS)

chaos stored: .venv/installed-dev redis
	$(BIN)/python -m tests.support.$@

spec: .venv/installed
	$(BIN)/python -m service.api > openapi.yaml

# Pins new dependencies for every Python and platform. ARGS=--upgrade moves the old pins too.
constraints: | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command 'make constraints' -o constraints.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit( \
		"Fiedler needs Python 3.11 or newer. Name one, as in: make serve PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e '.[$*]'
	touch $@ .venv/installed

redis: | $(BIN)/pip
	@scripts/install-program redis-server redis-server redis redis-server valkey-server

test-programs: | $(BIN)/pip
	@scripts/install-program chromium - - chromium google-chrome
	@scripts/install-program weed seaweedfs seaweedfs -
	@scripts/install-program docker-compose docker-compose docker-compose -
