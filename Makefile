# Any Python can install uv, which then finds the version in .python-version.
PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin
NETWORK := .tools/dinov2/installed
export PATH := $(PATH):$(CURDIR)/.tools/uv/bin:$(CURDIR)/.tools/redis/bin:$(CURDIR)/.tools/compose/bin:$(CURDIR)/.tools/s3/bin

.PHONY: install kernels demo test collect lint tools benchmark

# Every process that runs units is a new interpreter, whose imports take thrice as long uncompiled.
# So where Python may not keep what it compiles, everything is compiled ahead.
install: $(UV)
	$(UV) sync --locked --inexact --quiet $(if $(PYTHONDONTWRITEBYTECODE),--compile-bytecode)
	$(BIN)/python -m compileall -q shapeyard

kernels: install
	$(BIN)/python -c "from shapeyard.workers.attempt import warm_up; warm_up(None)"

demo: kernels
	$(BIN)/shapeyard demo

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

tools:
	scripts/ensure-tools.sh

# Fills Python's, pytest's and Hypothesis's caches once, and not in each test process.
# It may run beside `kernels`, so it keeps out of their cache.
collect: install
	NUMBA_CACHE_DIR=.pytest_cache/numba $(BIN)/pytest --collect-only --quiet | tail -n 1

test: kernels lint collect tools
	$(BIN)/pytest --numprocesses 4 --dist loadgroup --no-loadscope-reorder

benchmark: install $(if $(filter network,$(or $(PARTS),network)),$(NETWORK))
	$(UV) sync --locked --inexact --quiet --group peers
	scripts/ensure-tools.sh
	$(BIN)/python -m benchmarks $(PARTS)

# An environment of its own keeps PyTorch out of the lock file.
$(NETWORK): | $(UV)
	$(UV) venv --quiet --allow-existing .tools/dinov2
	$(UV) pip install --quiet --python .tools/dinov2 torch transformers scikit-learn pillow
	touch $@

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet "uv>=0.14"
