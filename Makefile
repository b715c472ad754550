PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
PIP := $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check
C_FILES = $(shell git ls-files '*.c' '*.h')

.PHONY: demo test lint sanitize cross fuzz bench clean

demo: $(VENV)/built
	pyaclnn info
	$(CC) examples/five_operators.c $$(pyaclnn --cflags --libs) -o build/five_operators
	build/five_operators
	python examples/five_operators.py
	python examples/step_by_step.py

test: $(VENV)/with-test build/c/build.ninja
	meson test -C build/c --print-errorlogs
	pytest

lint: $(VENV)/with-lint build/c/build.ninja
	ruff check .
	ruff format --check .
	mypy
	clang-format --dry-run --Werror $(C_FILES)
	run-clang-tidy -quiet -p build/c '/csrc/' > build/tidy.log 2>&1 || { grep -A3 -E 'error|warning:' build/tidy.log; exit 1; }

sanitize: $(VENV)/built
	tests/c/sanitize.sh

cross: $(VENV)/built
	tests/c/cross.sh

fuzz: $(VENV)/built
	tests/c/fuzz.sh

bench: $(VENV)/with-bench
	meson setup --reconfigure build/bench -Dbenchmarks=true > /dev/null && meson compile -C build/bench > /dev/null
	python benchmarks/run.py --probes build/bench/benchmarks/probes --chart build/benchmark.png $(BENCH)

clean:
	rm -rf build $(VENV)

# An editable install, which rebuilds the library whenever pyaclnn is imported.
$(VENV)/built: pyproject.toml requirements/build.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) -r requirements/build.txt
	$(PIP) --no-build-isolation --editable . --config-settings=build-dir=build/editable
	touch $@

$(VENV)/with-%: requirements/%.txt $(VENV)/built
	$(PIP) -r $<
	touch $@

build/c/build.ninja: | $(VENV)/built
	meson setup build/c -Dtests=true $(MESON_OPTIONS)
