PYTHON ?= python3
NEO4J ?= pinned
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
MEDIA_BIN := .venv/media/$(SCRIPTS)

.PHONY: demo test test-server test-media lint

demo: .venv/installed
	$(BIN)/graphmem demo

test: .venv/installed-dev
	$(BIN)/python -m pytest -q -n 2 --dist loadgroup

# Through neo4j://, on a separately started server: `make test-server NEO4J=5.26.30`.
test-server: .venv/installed-dev
	$(BIN)/python -m scripts.on_server $(NEO4J) --ignore=tests/language

# The real image and speech models. PyTorch and they take several gigabytes, so they get an environment of their own.
test-media: .venv/media/installed
	$(MEDIA_BIN)/python -m pytest -q tests/models

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-compile --quiet --disable-pip-version-check -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --no-compile --quiet --disable-pip-version-check -e ".[dev]"
	touch $@

.venv/media/installed: pyproject.toml
	$(PYTHON) -m venv .venv/media
	$(MEDIA_BIN)/python -m pip install --no-compile --quiet --disable-pip-version-check -e ".[dev,media]" piper-tts scikit-image
	touch $@
