PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.base
	$(BIN)/deapclust cluster sklearn:wine -k 3

test: .venv/.test
	$(BIN)/python -m pytest -q -n 2

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.%: .venv/.base
	$(BIN)/python -m pip install --quiet --editable ".[all,$*]"
	touch $@
