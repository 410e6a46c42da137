# Each target sets up all that it needs: system packages, .venv and the build.

PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
WERROR ?= OFF
UNITY ?= ON

LIBRARY_PACKAGES := zlib1g-dev libisal-dev libzstd-dev libjpeg-dev libpng-dev libre2-dev libfarmhash-dev libhwy-dev libcurl4-openssl-dev
BUILD_PACKAGES := g++ python3-dev python3-venv ccache $(LIBRARY_PACKAGES)
TEST_PACKAGES := libjemalloc2 libtcmalloc-minimal4
LINT_PACKAGES := clang-format clang-tidy
ARM_PACKAGES := g++-aarch64-linux-gnu qemu-user
ARM_SYSROOT := $(CURDIR)/build/arm-sysroot
SANITIZER_PACKAGES := clang libclang-rt-dev
FUZZ_TARGETS := framing example sequence_example tensor index state
SANITIZED_OPTIMISATION ?= -O1
SANITIZED_TESTS ?= tests/core/test_stress.py
FUZZ_FLAGS ?= -max_total_time=600
PEERS := dali tfrecord tfrecord-lite tfx-bsl
PRETRAINING_PEERS := zephon grain litdata
STORE_PEERS := litdata webdataset
PEER_ENVS ?= build/peers
PEER_FLAGS ?= --write
CPP_FILES = $(shell find cpp fuzz tests -name '*.h' -o -name '*.cc')

BIN := $(CURDIR)/.venv/bin
INSTALLED := $(CURDIR)/build/installed
SITE_PACKAGES := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
export PATH := $(BIN):$(PATH)
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
# Packages are compiled as they are first imported, and many tests start a Python of their own.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test bench peers peers-records peers-pretraining peers-stores docs lint format build wheel install-wheel check-package check-arm clean
.PHONY: configure-address configure-thread build-address build-thread fuzz asan tsan

demo: build .venv/has-demo
	$(BIN)/python examples/demo.py

test: build install-wheel .venv/has-test .venv/has-seaweedfs
	scripts/install-system-packages $(TEST_PACKAGES)
	PATH="$(INSTALLED)/bin:$$PATH" $(INSTALLED)/bin/python -m pytest \
	  --numprocesses $(JOBS) --maxprocesses 8 --dist loadfile

bench: build .venv/has-test .venv/has-seaweedfs
	$(BIN)/pytest bench

docs: build .venv/has-docs
	$(BIN)/mkdocs build --strict

lint: configure-address .venv/has-test .venv/has-lint
	scripts/install-system-packages $(LINT_PACKAGES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/lint-imports --no-cache
	$(BIN)/python scripts/check_import_circles.py
	$(BIN)/mypy
	@clang-format --dry-run --Werror $(CPP_FILES)
	run-clang-tidy -quiet -j $(JOBS) -p build/address

format: .venv/has-lint
	scripts/install-system-packages $(LINT_PACKAGES)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	@clang-format -i $(CPP_FILES)

CMAKE = $(BIN)/cmake -S . -G Ninja --log-level=WARNING -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
  -DFEEDLINE_WERROR=$(WERROR) -DFEEDLINE_UNITY=$(UNITY) -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
  -DPython_EXECUTABLE=$(BIN)/python -Dpybind11_DIR="$$($(BIN)/python -m pybind11 --cmakedir)"

build: .venv/has-build
	$(CMAKE) -B build/dev
	$(BIN)/cmake --build build/dev --parallel $(JOBS)

configure-address configure-thread: configure-%: .venv/has-build
	scripts/install-system-packages $(SANITIZER_PACKAGES)
	CXX=$(if $(filter address,$*),clang++,g++) $(CMAKE) -B build/$* -DFEEDLINE_SANITIZE=$* \
	  -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=$(SANITIZED_OPTIMISATION)

# Each has a copy of the package around its own core.
build-address build-thread: build-%: configure-%
	$(BIN)/cmake --build build/$* --parallel $(JOBS)
	rm -rf build/$*/site && mkdir build/$*/site && cp -r python/feedline build/$*/site
	cp build/$*/_core.*.so build/$*/site/feedline

fuzz: build build-address .venv/has-fuzz
	printf '%s\n' $(FUZZ_TARGETS) | xargs -P $(JOBS) -I TARGET fuzz/run TARGET $(FUZZ_FLAGS)

# Without capturing, which would swallow a sanitizer's last words.
asan: build-address .venv/has-test
	scripts/sanitized address python -m pytest --capture=no $(SANITIZED_TESTS)

tsan: build-thread .venv/has-test
	scripts/sanitized thread python -m pytest --capture=no $(SANITIZED_TESTS)

# One after the other, even with -j.
peers:
	$(MAKE) peers-records
	$(MAKE) peers-pretraining
	$(MAKE) peers-stores

peers-stores: build .venv/has-test .venv/has-seaweedfs $(STORE_PEERS:%=$(PEER_ENVS)/%/ready)
	scripts/install-system-packages curl
	cd bench && PYTHONPATH=../tests $(BIN)/python ../tests/isolation.py $(BIN)/python -m peers.stores \
	  --environments $(abspath $(PEER_ENVS)) $(PEER_FLAGS)

peers-pretraining: build .venv/has-test .venv/has-seaweedfs $(PRETRAINING_PEERS:%=$(PEER_ENVS)/%/ready)
	cd bench && PYTHONPATH=../tests $(BIN)/python ../tests/isolation.py $(BIN)/python -m peers.pretraining \
	  --environments $(abspath $(PEER_ENVS)) $(PEER_FLAGS)

peers-records: build .venv/has-test $(PEERS:%=$(PEER_ENVS)/%/ready)
	cd bench && $(BIN)/python ../tests/isolation.py $(BIN)/python -m peers \
	  --environments $(abspath $(PEER_ENVS)) $(PEER_FLAGS)

# With the options of `build`, so that ccache has its objects.
wheel: .venv/has-build .venv/has-wheel
	scripts/build-wheel -DFEEDLINE_WERROR=$(WERROR) -DFEEDLINE_UNITY=$(UNITY) \
	  -DCMAKE_CXX_COMPILER_LAUNCHER=ccache

# An environment that has the wheel, and finds the other packages in .venv but not python/.
install-wheel: wheel
	$(BIN)/python -m venv --clear --without-pip $(INSTALLED)
	$(BIN)/python -m pip --python $(INSTALLED)/bin/python install --quiet --no-deps dist/feedline-*.whl
	$(BIN)/python $(SITE_PACKAGES) > "$$($(INSTALLED)/bin/python $(SITE_PACKAGES))/others.pth"

check-package: wheel
	scripts/check-package dist/feedline-*.whl

check-arm: .venv/has-build $(ARM_SYSROOT)/ready
	scripts/install-system-packages $(ARM_PACKAGES)
	CXX=aarch64-linux-gnu-g++ $(CMAKE) -B build/arm -DFEEDLINE_KERNEL_CHECK=ON \
	  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT=$(ARM_SYSROOT) \
	  -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY --no-warn-unused-cli
	$(BIN)/cmake --build build/arm --parallel $(JOBS)
	qemu-aarch64 -L $(ARM_SYSROOT) build/arm/check_kernels arm
	FEEDLINE_CPU=portable qemu-aarch64 -L $(ARM_SYSROOT) build/arm/check_kernels portable

clean:
	rm -rf build python/feedline/_core.*.so

# The environment imports feedline straight from python/, where the build puts the core.
.venv/ready: Makefile
	scripts/install-system-packages $(BUILD_PACKAGES)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	echo $(CURDIR)/python > "$$($(BIN)/python $(SITE_PACKAGES))/feedline-dev.pth"
	touch $@

# A real S3 server for the tests, which use moto's where this one cannot be had.
.venv/has-seaweedfs: .venv/ready
	if command -v micromamba >/dev/null; then \
	  micromamba create -q -y -p $(CURDIR)/.venv/seaweedfs --override-channels -c conda-forge seaweedfs \
	    || echo 'SeaweedFS could not be installed, so the tests will use moto.'; \
	fi
	touch $@

$(ARM_SYSROOT)/ready:
	scripts/unpack-arm-libraries $(@D) $(LIBRARY_PACKAGES)
	touch $@

# tfx-bsl's decoder needs neither Beam nor TensorFlow, which the package would bring.
$(PEER_ENVS)/%/ready: pyproject.toml | .venv/ready
	$(BIN)/python -m venv --without-pip $(@D)
	$(BIN)/python -m pip --python $(@D)/bin/python install --quiet --group peer-$*
	$(if $(filter tfx-bsl,$*),$(BIN)/python -m pip --python $(@D)/bin/python install --quiet --no-deps --group peer-$*-itself)
	touch $@

# The core needs one header from it, and none of its requirements.
.venv/has-fft: pyproject.toml .venv/ready
	$(BIN)/python -m pip install --quiet --no-compile --no-deps --group fft
	touch $@

.venv/has-build: .venv/has-fft

.venv/has-%: pyproject.toml .venv/ready
	$(BIN)/python -m pip install --quiet --no-compile --group $*
	touch $@
