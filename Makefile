PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo bench corpus snapshot install test test-arm64 test-numbas test-release lint fuzz soak

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[test]"
	$(BIN)/python -m compileall -q kkt_compress
	touch $@

test: install
	$(BIN)/pytest -q -n 2

test-arm64: install
	BIN=$(BIN) tests/native/elsewhere.sh arm64

# Every release that pyproject.toml allows.
NUMBAS ?= 0.62 0.63 0.64 0.65 0.66 0.67 0.68

test-numbas: install
	for release in $(NUMBAS); do BIN=$(BIN) PYTHON=$(PYTHON) tests/native/elsewhere.sh numba $$release || exit; done

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

WITH_SUPPORT := PYTHONPATH=tests:tests/support $(BIN)/python
HARDEN := $(WITH_SUPPORT) tests/hardening

snapshot: install
	$(WITH_SUPPORT) tests/ratio/snapshot.py

test-release: install
	$(WITH_SUPPORT) tests/frozen/check_release.py

fuzz: export KKT_CHECKED = 1
fuzz: install
	$(HARDEN)/fuzz_decoder.py 200000
	$(HARDEN)/fuzz_encoder.py 900
	$(HARDEN)/fuzz_jpeg.py 20000
	$(HARDEN)/fuzz_linked.py 20000
	$(HARDEN)/fuzz_packed.py 5000
	$(HARDEN)/fuzz_tokens.py 20000
	$(HARDEN)/extremes.py 120000

soak: install
	$(HARDEN)/soak.py 5120
	$(HARDEN)/soak.py 10240 --long=64M

# FILE, CORPUS and FOLDER reach the shell as variables, so any name is safe.
demo: install
	@$(BIN)/kkt-lab bench --levels 6 --kkt="--model kkt" --peers gzip,bzip2 -- \
		"$${FILE:-$$($(BIN)/python -c 'import pydoc_data.topics as t; print(t.__file__)')}"

bench: install
	@$(BIN)/kkt-lab bench $(OPTIONS) -- $${CORPUS:+"$$CORPUS"}

corpus: install
	$(BIN)/python benchmarks/collect.py "$${FOLDER:-/tmp/kkt-data}"
