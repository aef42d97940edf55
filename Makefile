PYTHON ?= python3
BIN := .venv/bin
# uv installs in seconds, since it leaves compiling a module to its first import.
INSTALL := $(BIN)/uv pip install --quiet
unexport PYTHONDONTWRITEBYTECODE

# A few tests that reach the dependencies and compile few kernels.
LOWEST_TESTS := tests/pinned \
	tests/test_compiling.py tests/io/test_formats_*.py tests/io/test_reading.py \
	tests/reports/test_tables.py tests/experiments/test_measures_and_statistics.py

.PHONY: demo test test-pandas3 test-lowest lint docs

demo: .venv/.base
	@mkdir -p demo
	$(BIN)/deapclust cluster sklearn:wine -k 3 --out demo/clusters.csv --report demo/report.html
	@echo "Each wine's cluster is in demo/clusters.csv. The report is $(CURDIR)/demo/report.html"

test: .venv/.dev
	$(BIN)/python -m pytest -q -n 2

# anndata holds pandas at 2 in .venv, so reading and writing are tested again without it.
test-pandas3: .venv-pandas3/.ready
	.venv-pandas3/bin/python -m pytest -q -n 2 tests/io tests/cli tests/partitions tests/pinned tests/released tests/reports

# At the lower bounds in pyproject.toml. This numba's kernels must not replace the newest one's.
test-lowest: .venv-lowest/.ready
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-lowest/kernels .venv-lowest/bin/python -m pytest -q $(LOWEST_TESTS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/mkdocs build --strict

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) --python .venv --editable ".[all,docs,lint,test]"
	touch $@

.venv-pandas3/.ready: pyproject.toml | $(BIN)/uv
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(INSTALL) --python $(@D) --editable ".[files,test]" "pandas>=3"
	touch $@

.venv-lowest/.ready: pyproject.toml | $(BIN)/uv
	$(PYTHON) -m venv --clear --without-pip $(@D)
	$(INSTALL) --python $(@D) --editable ".[all,test]" --resolution lowest-direct
	touch $@
