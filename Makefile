PYTHON ?= python3
VENV ?= .venv
# Versions to test against, such as PINS="pytest==8.* tokenizers==0.*"
PINS ?=
EXTRAS ?= dev,sdks
BIN = $(VENV)/bin

.PHONY: routing phrasing test test-lowest lint venv

routing phrasing: venv
	$(BIN)/pytest -m $@

test: lint
	$(BIN)/pytest tests -n auto
	$(BIN)/pytest fixtures --route-sealed --route-strict --benchmark-disable

test-lowest: venv
	$(MAKE) venv VENV=$(VENV)-lowest EXTRAS=dev PINS="$$($(BIN)/python .ci/lowest.py)"
	$(VENV)-lowest/bin/pytest tests -n auto

lint: venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

venv: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]" $(PINS)
	touch $@
