PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin
export PATH := $(PATH):$(CURDIR)/.tools/redis/bin:$(CURDIR)/.tools/compose/bin

.PHONY: install demo test lint benchmark

install: $(UV)
	$(UV) sync --locked --inexact --quiet --python $(PYTHON)

demo: install
	$(BIN)/shapeyard demo

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	scripts/ensure-tools.sh
	$(BIN)/python -c "from shapeyard.workers.attempt import warm_up; warm_up(None)"
	$(BIN)/pytest --numprocesses 2 --dist worksteal

benchmark: install
	$(UV) sync --locked --inexact --quiet --group peers
	$(BIN)/python -m benchmarks

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet "uv>=0.9"
