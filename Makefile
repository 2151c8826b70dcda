PYTHON ?= python3
export VENV ?= .venv
BIN := $(VENV)/bin
# Programs that scripts/install-program puts there are found like any other.
export PATH := $(abspath $(BIN)):$(PATH)
CORE_TESTS := tests/clustering tests/worker
# With a test process on each core, scikit-learn's OpenMP threads would only wait for each other.
quick floors: export OMP_NUM_THREADS := 1

.PHONY: serve test quick floors lint bench chaos stored spec constraints redis test-programs

serve: $(VENV)/installed redis
	$(BIN)/fiedler serve $(ARGS)

test: $(VENV)/installed-dev redis test-programs
	$(BIN)/pytest $(ARGS)

# For everyday work: the tests that start no service, on every core.
quick: $(VENV)/installed-dev redis
	$(BIN)/pytest --quiet --numprocesses auto $(CORE_TESTS) $(ARGS)

# The same tests on the oldest Python and dependencies that pyproject.toml allows.
floors: $(BIN)/uv redis
	$(BIN)/uv venv --quiet --clear --python "$$(scripts/find-python 3.11)" build/floors
	$(BIN)/uv pip compile pyproject.toml --quiet --python build/floors --extra s3 \
		--resolution lowest-direct -o build/floors/floors.txt
	$(BIN)/uv pip install --quiet --python build/floors -c build/floors/floors.txt -e '.[dev]'
	build/floors/bin/pytest --quiet --numprocesses auto $(CORE_TESTS) $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-bench redis
	$(BIN)/python -m benchmarks $(ARGS)

chaos stored: $(VENV)/installed-dev redis
	$(BIN)/python -m tests.support.$@

spec: $(VENV)/installed
	$(BIN)/python -m service.api > openapi.yaml

# Pins new dependencies for every Python and platform. ARGS=--upgrade moves the old pins too.
constraints: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command 'make constraints' -o constraints.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit( \
		"Fiedler needs Python 3.11 or newer. Name one, as in: make serve PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet uv

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e '.[$*]'
	touch $@ $(VENV)/installed

redis: | $(BIN)/pip
	@scripts/install-program redis-server redis-server redis redis-server valkey-server

test-programs: | $(BIN)/pip
	@scripts/install-program chromium - - chromium google-chrome
	@scripts/install-program weed seaweedfs seaweedfs -
	@scripts/install-program docker-compose docker-compose docker-compose -
