PYTHON ?= python3
VENV := .venv
BUILD := build/editable
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
PIP := $(VENV)/bin/python -m pip install --disable-pip-version-check
C_FILES = $(shell git ls-files '*.c' '*.h')

SHELL := bash
.SHELLFLAGS := -o pipefail -c

.PHONY: demo test test-installs records lint sanitize cross fuzz bench clean

demo: $(VENV)/built
	pyaclnn info
	$(CC) examples/five_operators.c $$(pyaclnn --cflags --libs) -o build/five_operators
	build/five_operators
	python examples/five_operators.py
	python examples/step_by_step.py

test: $(VENV)/with-test
	meson test -C $(BUILD) --print-errorlogs
	pytest -m 'not installs' --numprocesses auto --maxprocesses 4 --dist worksteal

test-installs: $(VENV)/with-test
	pytest -m installs

records: $(VENV)/built
	python codegen/records.py
	ninja --quiet -C $(BUILD) tests/c/hashes
	$(BUILD)/tests/c/hashes tests/c/expected_hashes.txt --missing > build/new_hashes.txt
	cat build/new_hashes.txt >> tests/c/expected_hashes.txt

lint: $(VENV)/with-lint
	ruff check .
	ruff format --check .
	mypy
	clang-format --dry-run --Werror $(C_FILES)
	ninja --quiet -C $(BUILD) build.ninja
	run-clang-tidy -quiet -p $(BUILD) '/csrc/' > build/tidy.log 2>&1 || { grep -A3 -E 'error|warning:' build/tidy.log; exit 1; }

sanitize: $(VENV)/built
	tests/c/sanitize.sh

cross: $(VENV)/built
	tests/c/cross.sh

fuzz: $(VENV)/built
	tests/c/fuzz.sh

bench: $(VENV)/with-bench
	ninja --quiet -C $(BUILD) benchmarks/probes
	python benchmarks/run.py --probes $(BUILD)/benchmarks/probes --chart build/benchmark.png $(BENCH)

clean:
	rm -rf build $(VENV)

# An editable install, which rebuilds the library whenever pyaclnn is imported. The C tests link the same objects.
$(VENV)/built: pyproject.toml requirements/build.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) --quiet -r requirements/build.txt
	@mkdir -p build && echo 'Building the library; build/install.log has the details.'
	@$(PIP) --verbose --no-build-isolation --editable . --config-settings=build-dir=$(BUILD) \
	    $(addprefix --config-settings=setup-args=,$(MESON_OPTIONS)) 2>&1 \
	    | tee build/install.log | grep --line-buffered -E '^ *\[[0-9]+/[0-9]+\]|^Successfully installed' \
	    || { cat build/install.log; exit 1; }
	meson configure $(BUILD) -Dtests=true -Dbenchmarks=true >> build/install.log
	ninja -C $(BUILD) >> build/install.log
	touch $@

$(VENV)/with-%: requirements/%.txt $(VENV)/built
	$(PIP) --quiet -r $<
	touch $@
