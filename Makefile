PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo bench install test lint fuzz soak

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[test]"
	$(BIN)/python -m compileall -q kkt_compress
	touch $@

test: install
	$(BIN)/pytest -q -n 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

HARDEN := PYTHONPATH=tests/support $(BIN)/python tests/hardening

fuzz: export KKT_CHECKED = 1
fuzz: install
	$(HARDEN)/fuzz_decoder.py 200000
	$(HARDEN)/fuzz_encoder.py 900
	$(HARDEN)/extremes.py 120000

soak: install
	$(HARDEN)/soak.py 5120

# FILE and CORPUS reach the shell as variables, so any name is safe.
demo: install
	@$(BIN)/kkt-lab bench --levels 6 --kkt="--model kkt" --peers gzip,bzip2 -- \
		"$${FILE:-$$($(BIN)/python -c 'import pydoc_data.topics as t; print(t.__file__)')}"

bench: install
	@$(BIN)/kkt-lab bench $(OPTIONS) -- $${CORPUS:+"$$CORPUS"}
