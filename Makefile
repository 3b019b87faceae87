PYTHON ?= python3
BIN := .venv/bin
EXAMPLES := $(filter-out configs/nightly.yaml,$(wildcard configs/*.yaml))

.PHONY: demo test lint setup

demo: setup
	@for config in $(EXAMPLES); do $(BIN)/reportgen run "$$config" || exit; echo; done
	@$(BIN)/python scripts/replay_nights.py

test: setup
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

setup: .venv/installed
	@$(BIN)/python scripts/ensure_pango.py

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	@test -x $(BIN)/pip || $(PYTHON) scripts/make_venv.py
	PYTHONWARNINGS=ignore $(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
