PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint verify bench

demo: .venv/installed
	$(BIN)/grader demo

test: .venv/installed
	$(BIN)/pytest -n auto

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

verify: .venv/installed
	$(BIN)/grader verify

# PyPI's torch for Linux brings gigabytes of CUDA; docs/instructors.md shows how to get the CPU build.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
