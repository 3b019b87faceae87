PYTHON ?= python3
BIN := .venv/bin
EXAMPLES := $(filter-out configs/nightly.yaml,$(wildcard configs/*.yaml))

.PHONY: demo test test-floors lint setup

demo: setup
	@for config in $(EXAMPLES); do $(BIN)/reportgen run "$$config" || exit; echo; done
	@$(BIN)/python scripts/replay_nights.py

test: setup
	$(BIN)/pytest

# The same tests on the oldest release of each library that pyproject.toml allows.
test-floors: setup
	$(BIN)/python -m venv .venv/floors
	.venv/floors/bin/pip install --quiet --editable '.[test]' $$($(BIN)/python scripts/floors.py)
	.venv/floors/bin/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	DENO_NO_UPDATE_CHECK=1 $(BIN)/deno lint
	DENO_NO_UPDATE_CHECK=1 $(BIN)/deno fmt --check

setup: .venv/installed
	@$(BIN)/python scripts/ensure_pango.py

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	@test -x $(BIN)/pip || $(PYTHON) scripts/make_venv.py
	PYTHONWARNINGS=ignore $(BIN)/pip install --quiet --editable '.[test,lint]'
	@touch $@
