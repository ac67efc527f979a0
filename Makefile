# A short front to the CMake presets. `PRESET=sanitize make test` runs the tests under the sanitizers.
PRESET ?= release
BUILD := build/$(PRESET)
VENV := build/venv
export GEODESICA_BUILD := $(abspath $(BUILD))

.PHONY: build demo test lint bench check-full configure

build: configure
	cmake --build --preset $(PRESET) --target geodesica_cli

configure:
	@scripts/install-packages build
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET)

demo: build
	@scripts/install-packages demo
	examples/demo.sh $(BUILD)/geodesica build/demo

test: configure $(VENV)/test.installed
	cmake --preset $(PRESET) -DGEODESICA_TESTS=ON
	cmake --build --preset $(PRESET)
	ctest --preset $(PRESET) --parallel $$(nproc)
	$(VENV)/bin/pytest

lint: configure $(VENV)/lint.installed
	cmake --preset $(PRESET) -DGEODESICA_TESTS=ON
	git ls-files -co --exclude-standard '*.cpp' '*.h' | xargs clang-format-19 --dry-run --Werror
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/python scripts/tidy.py $(BUILD)

bench: build $(VENV)/bench.installed
	$(VENV)/bin/python bench/paths.py
	$(VENV)/bin/python bench/training.py

check-full: test $(VENV)/bench.installed
	$(VENV)/bin/pytest -m full

$(VENV)/%.installed: requirements/%.txt scripts/install-packages | configure
	@scripts/install-packages test $*
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r $<
	touch $@
