PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test lint bench spec redis

serve: .venv/installed redis
	$(BIN)/fiedler serve $(ARGS)

test: .venv/installed-dev redis
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench redis
	$(BIN)/python -m benchmarks $(ARGS)

spec: .venv/installed
	$(BIN)/python -m service.api > openapi.yaml

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet -c constraints.txt -e '.[$*]'
	touch $@ .venv/installed

redis: | .venv/pyvenv.cfg
	@scripts/install-program redis-server redis-server redis valkey-server
