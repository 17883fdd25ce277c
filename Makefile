PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo bench install test lint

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

# FILE and CORPUS reach the shell as variables, so any name is safe.
demo: install
	@$(BIN)/kkt-lab bench --levels 6 --kkt="--model kkt" --peers gzip,bzip2 -- \
		"$${FILE:-$$($(BIN)/python -c 'import pydoc_data.topics as t; print(t.__file__)')}"

bench: install
	@$(BIN)/kkt-lab bench $(OPTIONS) -- $${CORPUS:+"$$CORPUS"}
