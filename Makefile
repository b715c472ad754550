PYTHON ?= python3
VENV := .venv
BUILD := build/editable
CLIENTS := build/clients
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
INSTALL := -m pip install --disable-pip-version-check
PIP := $(VENV)/bin/python $(INSTALL)
# --no-compile spares the many modules that are never imported. Python must then keep those that it does compile.
unexport PYTHONDONTWRITEBYTECODE
# pytest has a worker on each core already, so NumPy's threads would only spin.
test test-installs clients: export OPENBLAS_NUM_THREADS := 1
# AMX adds in an order of its own, which rules it out for us. So by default PyTorch is timed without it.
bench-operators bench-torch-npu: export ONEDNN_MAX_CPU_ISA ?= AVX512_CORE_BF16
bench-operators bench-torch-npu: export MKL_ENABLE_INSTRUCTIONS ?= AVX512_E3
IN_PARALLEL := --numprocesses auto --maxprocesses 4 --dist worksteal
C_FILES = $(shell git ls-files '*.c' '*.h')
on_each_product = for soc in Ascend910B3 Ascend950PR_9599; do pyaclnn run --soc $$soc -- $(CLIENTS)/bin/python $(1) || exit; done
LLAMA_OPTIONS := -DGGML_CANN=on -DSOC_TYPE=Ascend910B3 -DCMAKE_INSTALL_LIBDIR=llama_cpp/lib -DLLAVA_BUILD=OFF \
    -DUSE_ACL_GRAPH=ON

SHELL := bash
.SHELLFLAGS := -o pipefail -c

.PHONY: demo test test-installs clients records lint sanitize cross fuzz bench bench-operators bench-torch-npu \
    bench-collectives bench-llama clean

demo: $(VENV)/built
	pyaclnn info
	$(CC) examples/five_operators.c $$(pyaclnn --cflags --libs) -o build/five_operators
	build/five_operators
	python examples/five_operators.py
	python examples/step_by_step.py

test: $(VENV)/with-test
	meson test -C $(BUILD) --print-errorlogs
	pytest -m 'not installs and not clients' $(IN_PARALLEL)

test-installs: $(VENV)/with-test
	pytest -m installs $(IN_PARALLEL)

clients: $(VENV)/with-test $(CLIENTS)/ready build/llama-lean/ready
	export ACLNN_REF_CHECK=abort ACLNN_REF_IGNORE=leak; $(call on_each_product,-m pytest tests/clients/through_torch_npu)
	pytest -m clients $(IN_PARALLEL)

records: $(VENV)/built
	python codegen/records.py
	ninja --quiet -C $(BUILD) tests/c/hashes
	$(BUILD)/tests/c/hashes tests/c/expected_hashes.txt --missing > build/new_hashes.txt
	cat build/new_hashes.txt >> tests/c/expected_hashes.txt

lint: $(VENV)/with-lint
	ruff check .
	ruff format --check .
	mypy
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	tests/c/tidy.sh $(BUILD)

sanitize: $(VENV)/built
	tests/c/sanitize.sh

cross: $(VENV)/built
	tests/c/cross.sh

fuzz: $(VENV)/built
	tests/c/fuzz.sh

bench: bench-operators $(if $(BENCH),,bench-torch-npu bench-collectives bench-llama)

bench-operators: $(VENV)/with-bench
	ninja --quiet -C $(BUILD) benchmarks/probes
	python benchmarks/run.py --probes $(BUILD)/benchmarks/probes --chart build/benchmark.png $(BENCH)

bench-torch-npu: $(CLIENTS)/ready $(VENV)/built
	pyaclnn run --soc Ascend910B3 -- $(CLIENTS)/bin/python benchmarks/everyday_lines.py
	$(call on_each_product,benchmarks/through_torch_npu.py)

bench-collectives: $(CLIENTS)/ready $(VENV)/built
	for ranks in 2 4; do \
	    pyaclnn run -- $(CLIENTS)/bin/torchrun --nproc-per-node $$ranks benchmarks/collectives.py || exit; done

bench-llama: build/llama-optimised/ready
	models=$$(for type in F16 Q8_0 Q4_0; do $(<D)/bin/python examples/convert_to_gguf.py --type $$type || exit; done) && \
	    pyaclnn run -- $(<D)/bin/python benchmarks/through_llama_cpp.py $$models

clean:
	rm -rf build $(VENV)

# An editable install, which rebuilds the library whenever pyaclnn is imported. The C tests link the same objects.
$(VENV)/built: pyproject.toml requirements/build.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) --quiet -r requirements/build.txt
	@mkdir -p build && echo 'Building the library; build/install.log has the details.'
	@$(PIP) --verbose --no-build-isolation --editable . --config-settings=build-dir=$(BUILD) \
	    $(addprefix --config-settings=setup-args=,-Db_ndebug=false $(MESON_OPTIONS)) 2>&1 \
	    | tee build/install.log | grep --line-buffered -E '^ *\[[0-9]+/[0-9]+\]|^Successfully installed' \
	    || { cat build/install.log; exit 1; }
	meson configure $(BUILD) -Dtests=true -Dbenchmarks=true >> build/install.log
	ninja -C $(BUILD) >> build/install.log
	touch $@

$(VENV)/with-%: requirements/%.txt $(VENV)/built
	$(PIP) --quiet --no-compile -r $<
	touch $@

# Once it is installed, torch_npu loads on every `import torch`, so it gets an environment of its own.
$(CLIENTS)/ready: requirements/clients.txt
	$(PYTHON) -m venv $(CLIENTS)
	$(CLIENTS)/bin/python $(INSTALL) --quiet --no-compile torch==2.13.0
	$(CLIENTS)/bin/python $(INSTALL) --quiet --no-compile -r $<
	touch $@

# The tests need no speed of llama.cpp's own code, and the lean build takes a fraction of the time.
build/llama-lean/ready: LLAMA_OPTIONS += -DLLAMA_OPENSSL=OFF -DLLAMA_USE_PREBUILT_UI=OFF -DGGML_LLAMAFILE=OFF \
    -DGGML_CPU_REPACK=OFF -DCMAKE_C_FLAGS_RELEASE=-O1 \
    -DCMAKE_CXX_FLAGS_RELEASE=-O0 '-DCMAKE_PROJECT_llama.cpp_INCLUDE=$(CURDIR)/tests/clients/lean_llama.cmake'
build/llama-%/ready: requirements/llama.txt | $(VENV)/built
	$(PYTHON) -m venv $(@D)
	CMAKE_ARGS="$(LLAMA_OPTIONS)" pyaclnn run -- $(@D)/bin/python $(INSTALL) --quiet --no-compile --no-cache-dir -r $<
	touch $@
