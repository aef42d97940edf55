PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-pandas3 lint docs

demo: .venv/.base
	@mkdir -p demo
	$(BIN)/deapclust cluster sklearn:wine -k 3 --out demo/clusters.csv --report demo/report.html
	@echo "Each wine's cluster is in demo/clusters.csv. The report is $(CURDIR)/demo/report.html"

test: .venv/.test
	$(BIN)/python -m pytest -q -n 2

# anndata holds pandas at 2 in .venv, so reading and writing are tested again without it.
test-pandas3: .venv-pandas3/.ready
	.venv-pandas3/bin/python -m pytest -q -n 2 tests/io tests/cli tests/partitions tests/pinned tests/released tests/reports

.venv-pandas3/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-pandas3
	.venv-pandas3/bin/python -m pip install --quiet --editable ".[files,test]" "pandas>=3"
	touch $@

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.docs
	$(BIN)/mkdocs build --strict

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.%: .venv/.base
	$(BIN)/python -m pip install --quiet --editable ".[all,$*]"
	touch $@
