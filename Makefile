# Every target works from a fresh clone: it creates .venv and builds what it needs in build/.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

# With these, all checkouts share their entries in ccache.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
export CCACHE_DEPEND := 1

# Reconfiguring would rebuild nothing, but takes a few seconds.
configure = grep -qsx 'TAMMAR_TESTS:BOOL=$(1)' build/CMakeCache.txt && test -f build/build.ninja || \
	"$(BIN)/cmake" -S . -B build -G Ninja -DTAMMAR_TESTS=$(1) -DPython_EXECUTABLE="$(BIN)/python" \
	-DCMAKE_CXX_COMPILER_LAUNCHER="$(shell command -v ccache)"
compile = "$(BIN)/cmake" --build build --parallel $(shell getconf _NPROCESSORS_ONLN)

.PHONY: run build test bench fuzz lint

run: build
	.venv/bin/python -m bench.demo

build: .venv/installed
	@test -f build/build.ninja || { $(call configure,OFF); }
	@$(compile) --target _core $$(grep -q cls_tammar build/build.ninja && echo cls_tammar)

test: .venv/installed
	@$(call configure,ON)
	@$(compile)
	.venv/bin/ctest --test-dir build --output-on-failure --no-tests=error
	.venv/bin/pytest

# For example: make bench ARGS="--scale 10 --queries 1 6", or OF=NAME for bench/NAME.py
bench: build
	.venv/bin/python -m bench$(OF:%=.%) $(ARGS)

# For example: make fuzz ARGS="100000 7 csv" runs that many trials of one target, from seed 7.
fuzz: .venv/installed
	@test -f build/build.ninja || { $(call configure,OFF); }
	@$(compile) --target fuzz
	ARROW_DEFAULT_MEMORY_POOL=system build/fuzz $(ARGS)

lint: .venv/installed
	@$(call configure,ON)
	.venv/bin/ruff format --check
	.venv/bin/ruff check
	.venv/bin/mypy
	find include src tests examples -name '*.h' -o -name '*.cc' | xargs clang-format --dry-run --Werror
	.venv/bin/python .ci/layers.py
	.venv/bin/python .ci/tidy.py

# The package is used in place, through a .pth file. Dependency groups need pip 25.1.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet 'pip>=25.1'
	.venv/bin/python .ci/requirements.py project dependencies > .venv/requirements.txt
	.venv/bin/python -m pip install --quiet --requirement .venv/requirements.txt --group dev
	echo "$(CURDIR)/python" > "$$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/tammar.pth"
	printf '%s\n' '#!/bin/sh' 'exec "$(BIN)/python" -m tammar "$$@"' > .venv/bin/tammar
	chmod +x .venv/bin/tammar
	touch $@
