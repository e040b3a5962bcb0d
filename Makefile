PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lab lint benchmark setup

demo: setup  # a simulated class through nbgrader autograde, in a temporary folder
	$(BIN)/foldlab demo

test: setup
	$(BIN)/pytest -n auto --dist loadfile

lab: setup
	$(BIN)/foldlab build
	$(BIN)/jupyter lab --allow-root --LabApp.default_url=/lab/tree/assignments

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy autograder reference
	for lesson in source/*/; do $(BIN)/mypy $$(git ls-files "$$lesson*.py") || exit 1; done

benchmark: setup
	$(BIN)/python -m tests.benchmarks

setup: .venv/ready

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit("foldlab needs Python 3.11 or later" * (sys.version_info < (3, 11)) or 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q autograder
	touch $@
