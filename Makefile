# A short front to the CMake presets. `PRESET=sanitize make test` runs the tests under the sanitizers.
PRESET ?= release
WERROR ?= OFF
BUILD := build/$(PRESET)
VENV := $(abspath build/venv)
export GEODESICA_BUILD := $(abspath $(BUILD))
export PYTHONPATH := $(GEODESICA_BUILD)/python

# Only the release build has the Python module, and is packaged.
RELEASE := $(filter release,$(PRESET))

# Training to the end is too slow under the thread sanitizer; tests/cli/test_threads.py runs the same code briefly.
LEFT_OUT := $(if $(RELEASE),,python packaging counterfactual) $(if $(filter threads,$(PRESET)),explain flows models test_manual.py)

.PHONY: build demo test lint stub docs bench check-full check-gpu check-arm fuzz wheel wheel-arm deb configure configure-all all

build: configure
	cmake --build --preset $(PRESET) --target geodesica_cli

configure:
	@scripts/install-packages build $(if $(filter sanitize,$(PRESET)),clang)
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET)

configure-all: configure $(VENV)/test.installed
	cmake --preset $(PRESET) -DGEODESICA_TESTS=ON -DGEODESICA_WERROR=$(WERROR) \
	  -DGEODESICA_PYTHON=$(if $(RELEASE),ON,OFF) -DPython_EXECUTABLE=$(VENV)/bin/python

all: configure-all
	cmake --build --preset $(PRESET)

demo: build
	@scripts/install-packages demo
	examples/demo.sh $(BUILD)/geodesica build/demo

test: all $(if $(RELEASE),wheel)
	ctest --preset $(PRESET) --parallel $$(nproc)
	$(VENV)/bin/pytest $(addprefix --ignore=tests/,$(LEFT_OUT))

lint: configure-all $(VENV)/lint.installed
	git ls-files -co --exclude-standard '*.cpp' '*.h' | xargs clang-format-19 --dry-run --Werror
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	PYTHONPATH= $(VENV)/bin/mypy --cache-dir=/dev/null
	$(VENV)/bin/python scripts/tidy.py $(BUILD)

# The types of the native module, for mypy and for editors.
stub: all
	$(VENV)/bin/python -m nanobind.stubgen -q -m geodesica._native -o python/geodesica/_native.pyi

# The reference is read from the program and the Python module.
docs: configure-all $(VENV)/docs.installed
	cmake --build --preset $(PRESET) --target geodesica_cli _native
	$(VENV)/bin/python scripts/build_docs.py $(BUILD)/geodesica
	@echo "Open $(abspath build/docs/index.html) in a browser."

bench: all $(VENV)/bench.installed
	$(VENV)/bin/python bench/features.py
	$(VENV)/bin/python bench/paths.py
	$(VENV)/bin/python bench/accuracy.py
	$(VENV)/bin/python bench/compiled.py
	$(VENV)/bin/python bench/first_path.py
	$(VENV)/bin/python bench/other_decoders.py
	$(VENV)/bin/python bench/scaling.py
	$(VENV)/bin/python bench/bulk.py
	$(VENV)/bin/python bench/generators.py
	$(VENV)/bin/python bench/counterfactuals.py
	$(VENV)/bin/python bench/tables.py
	$(VENV)/bin/python bench/training.py
	$(VENV)/bin/python bench/wordnet.py
	$(VENV)/bin/python bench/wordnet_protocols.py
	$(VENV)/bin/python bench/deep_hierarchies.py
	$(VENV)/bin/python bench/trials.py
	$(VENV)/bin/python bench/exact_posteriors.py
	$(VENV)/bin/python bench/pages.py

check-full: test $(VENV)/bench.installed
	$(VENV)/bin/pytest -m full -rfEP

DEVICE ?= cuda
check-gpu: all
	GEODESICA_DEVICE=$(DEVICE) $(VENV)/bin/pytest tests/python/test_devices.py
	$(VENV)/bin/python bench/devices.py $(DEVICE)

check-arm: wheel-arm
	scripts/check-arm
	$(VENV)/bin/pytest tests/packaging/arm_wheel.py

FUZZ_SECONDS ?= 600
fuzz: $(VENV)/test.installed
	@scripts/install-packages clang
	cmake --preset fuzz
	cmake --build --preset fuzz --target fuzz_readers
	$(VENV)/bin/python fuzz/run.py $(FUZZ_SECONDS)

# With the flags of the release build, so that ccache serves it.
wheel: $(VENV)/test.installed
	rm -rf build/dist build/bare
	CMAKE_ARGS=-DGEODESICA_WERROR=$(WERROR) $(VENV)/bin/pip wheel --quiet --no-deps --no-build-isolation -w build/bare .
	PATH=$(VENV)/bin:$$PATH auditwheel repair -w build/dist build/bare/*.whl
	$(VENV)/bin/python scripts/add_licenses.py build/dist/*.whl

wheel-arm: $(VENV)/test.installed
	scripts/arm-wheel $(VENV)

deb: build
	@scripts/install-packages deb
	cpack --config $(BUILD)/CPackConfig.cmake -B build/deb

$(VENV)/%.installed: requirements/%.txt requirements/test.txt scripts/install-packages | configure
	@scripts/install-packages test deb $*
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r $<
	touch $@
