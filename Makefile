# Every target works from a fresh clone: it creates .venv and builds what it needs in build/.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

# With these, all checkouts share their entries in ccache.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
export CCACHE_DEPEND := 1

CORES := $(shell getconf _NPROCESSORS_ONLN)
configure = "$(BIN)/cmake" -S . -G Ninja --log-level=NOTICE -DPython_EXECUTABLE="$(BIN)/python" \
	-DCMAKE_CXX_COMPILER_LAUNCHER="$(shell command -v ccache)"
compile = "$(BIN)/cmake" --build $(1) --parallel $(CORES)
ctest = .venv/bin/ctest --test-dir $(1) --parallel $(CORES) --output-on-failure --no-tests=error

.PHONY: run build test bench sanitize sanitize-address sanitize-thread fuzz arm dbt spark answers-spark \
	answers-postgres lint

run: build
	.venv/bin/python -m bench.demo

build: build/build.ninja
	@$(call compile,build) --target _core $$(grep -q cls_tammar $< && echo cls_tammar)

build/build.ninja: .venv/installed
	@$(configure) -B build

# Configuring again finds what has been installed since, such as GoogleTest.
test: .venv/installed .venv/dbt/installed
	@$(configure) -B build -DTAMMAR_TESTS=ON
	@$(call compile,build)
	$(call ctest,build)
	.venv/bin/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile
	@grep -q test_support build/build.ninja || { test -z "$$CI"; status=$$?; echo \
	"The C++ tests were left out. They need GoogleTest: apt install libgtest-dev"; exit $$status; }

# For example: make bench ARGS="--scale 10 --queries 1 6", or OF=NAME for bench/NAME.py
bench: build
	.venv/bin/python -m bench$(OF:%=.%) $(ARGS)

# Each sanitizer has an unoptimised build of its own. They see only memory that comes from malloc.
fuzz sanitize-address sanitize-thread: export ARROW_DEFAULT_MEMORY_POOL := system
# The checks that are left out come at each use of a pointer, and would double the build's time.
FLAGS_address := -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS \
	-fno-sanitize=vptr,null,alignment,pointer-overflow,nonnull-attribute \
	--param=asan-instrumentation-with-call-threshold=0
FLAGS_thread := -fsanitize=thread
configure_sanitizer = $(configure) -B build/$(1) -DTAMMAR_TESTS=ON -DTAMMAR_PYTHON=OFF \
	-DTAMMAR_CEPH=OFF -DCMAKE_REQUIRE_FIND_PACKAGE_GTest=ON -DCMAKE_BUILD_TYPE=None \
	-DCMAKE_CXX_FLAGS="$(FLAGS_$(1))"

sanitize: sanitize-address sanitize-thread
sanitize-address sanitize-thread: sanitize-%: .venv/installed
	@$(call configure_sanitizer,$*)
	@$(call compile,build/$*)
	$(call ctest,build/$*) $(ARGS)

# For example: make fuzz ARGS="100000 7 csv" runs that many trials of one target, from seed 7.
fuzz: .venv/installed
	@$(call configure_sanitizer,address)
	@$(call compile,build/address) --target fuzz
	build/address/tests/fuzz/fuzz $(ARGS)

# Builds for 64-bit Arm, and runs the C++ tests under emulation.
for_arm = --toolchain "$(CURDIR)/cmake/aarch64.cmake"
arm: build/arm/site/pyarrow build/arm/gtest/lib
	@$(configure) -B build/arm $(for_arm) -DTAMMAR_TESTS=ON -DTAMMAR_PYTHON=OFF -DTAMMAR_CEPH=OFF \
		-DTAMMAR_PYARROW_DIR="$(CURDIR)/$<" -DGTest_ROOT="$(CURDIR)/build/arm/gtest"
	@$(call compile,build/arm)
	$(call ctest,build/arm)

build/arm/site/pyarrow: | .venv/installed
	.venv/bin/python -m pip install --quiet --target $(@D) --no-deps \
		--platform manylinux_2_28_aarch64 'pyarrow==27.*'
build/arm/gtest/lib: | .venv/installed
	@"$(BIN)/cmake" -S /usr/src/googletest -B $(@D)/build -G Ninja $(for_arm) --log-level=NOTICE \
		-DBUILD_GMOCK=OFF --install-prefix "$(CURDIR)/$(@D)"
	@$(call compile,$(@D)/build) --target install

# dbt and Spark run in namespaces with no route out.
offline = unshare --map-root-user --net --pid --fork --kill-child --mount-proc \
	sh -c 'ip link set lo up && exec "$$@"' sh

# For example: make dbt ARGS="--lake iceberg"
dbt: build .venv/dbt/installed
	$(offline) .venv/dbt/bin/python -m pytest tests/dbt $(ARGS)

# For example: make spark ARGS="-k delta"
with_spark = PYTHONPATH="$(CURDIR)/build/spark" LC_ALL=C.UTF-8 $(offline)
spark: build build/spark/fetched
	SPARK_JARS="$(CURDIR)/build/spark/jars" $(with_spark) .venv/bin/pytest tests/spark $(ARGS)

# These write the real engine's answers into its table in tests/python/dialects.
answers-spark: build/spark/pyspark
	$(with_spark) .venv/bin/python tests/python/dialects/record.py spark
answers-postgres: build/postgres/psycopg
	PYTHONPATH="$(CURDIR)/build/postgres" .venv/bin/python tests/python/dialects/record.py postgres

build/postgres/psycopg: | .venv/installed
	.venv/bin/python -m pip install --quiet --target build/postgres 'psycopg[binary]'
build/spark/pyspark: | .venv/installed
	.venv/bin/python -m pip install --quiet --upgrade --target build/spark 'pyspark==4.1.*'

# Delta's and Iceberg's libraries are each built for one minor version of Spark.
SPARK_JARS := io.delta:delta-spark_4.1_2.13:4.3.0 io.delta:delta-storage:4.3.0 \
	org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.11.0
build/spark/fetched: | build/spark/pyspark
	for jar in $(SPARK_JARS); do \
		mvn --batch-mode --quiet dependency:copy -Dartifact=$$jar -DoutputDirectory=build/spark/jars || exit; \
	done
	touch $@

lint: .venv/installed
	@$(configure) -B build -DTAMMAR_TESTS=ON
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
	echo "$(CURDIR)/python" > $(call site_packages,.venv)/tammar.pth
	printf '%s\n' '#!/bin/sh' 'exec "$(BIN)/python" -m tammar "$$@"' > .venv/bin/tammar
	chmod +x .venv/bin/tammar
	touch $@

# This one sees the packages of .venv, and holds only dbt and what that needs in other versions.
site_packages = "$$($(1)/bin/python -c 'import site; print(site.getsitepackages()[0])')"
.venv/dbt/installed: .venv/installed
	$(PYTHON) -m venv --without-pip .venv/dbt
	printf '%s\n' $(call site_packages,.venv) "$(CURDIR)/python" > $(call site_packages,.venv/dbt)/outer.pth
	.venv/dbt/bin/python -m pip install --quiet --no-warn-conflicts --group dbt
	touch $@
