#!/usr/bin/env bash
# Runs clang-tidy over the library, as the given build folder compiles it.
set -euo pipefail
cd "$(dirname "$0")/../.."
ninja --quiet -C "$1" build.ninja

# A vector kernel reads the same for every instruction set, so one is enough. One of them also covers each set's header.
mkdir -p build/tidy
python - "$1/compile_commands.json" > build/tidy/compile_commands.json <<'END'
import json, re, sys
is_repeated = lambda c: re.search(r"libkernels_(?!portable)|libhccl_part.a.p/core_", c["output"])
is_needed = lambda c: not is_repeated(c) or c["file"].endswith(("engine/move.simd.c", ".avx512.c"))
without_gcc_flags = lambda c: c | {"command": re.sub(r" -f(vect-cost-model=\w+|peel-loops|expensive-optimizations)", "", c["command"])}
json.dump([without_gcc_flags(c) for c in json.load(open(sys.argv[1])) if is_needed(c)], sys.stdout)
END

# The analyzer follows a function's paths until its budget is spent, and the default budget takes three times as long.
budget=(-extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=50000})
run-clang-tidy -quiet -p build/tidy "${budget[@]}" '/csrc/' > build/tidy/log 2>&1 ||
    { grep -A3 -E 'error|warning:' build/tidy/log; exit 1; }
