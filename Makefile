PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test install bench calibration extremes lint check-exports requirements

run: install
	@$(BIN)/circpc setup || echo "Starting without Stan. The exact engine still works."
	$(BIN)/circpc app

test: install
	$(BIN)/circpc setup
	$(BIN)/python -m compileall -q circpc_core benchmarks
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "circpc needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps -e .
	touch $@

# About fifty minutes. ONLY="fits reading" picks parts.
bench: install
	$(BIN)/circpc setup
	$(BIN)/python -m benchmarks $(ONLY)

# Simulation-based calibration of both engines and the mixtures. About forty minutes.
calibration: install
	$(BIN)/circpc setup
	$(BIN)/python -m benchmarks.calibration $(ONLY)

# 10,000 generated pairs of data and prior. About fifteen minutes.
extremes: install
	$(BIN)/python -m benchmarks.extremes

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Runs the exported code in the real brms and PyMC, which it installs first. About ten minutes.
check-exports: install
	$(BIN)/pytest tests/external

# Needs uv. Run it after changing the dependencies in pyproject.toml.
requirements:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make requirements" -o requirements.txt
