#!/usr/bin/env bash
# Runs clang-tidy over the library, as the given build folder compiles it.
set -euo pipefail
cd "$(dirname "$0")/../.."
ninja --quiet -C "$1" build.ninja

# A typed file reads the same for every instruction set, so one is enough. The *.simd.c files cover each set's header.
mkdir -p build/tidy
python - "$1/compile_commands.json" > build/tidy/compile_commands.json <<'END'
import json, sys
commands = json.load(open(sys.argv[1]))
is_typed = lambda c: "libkernels_" in c["output"] and c["file"].endswith((".typed.c", ".generated.c"))
json.dump([c for c in commands if not is_typed(c) or "_portable_" in c["output"]], sys.stdout)
END

# The analyzer follows a function's paths until its budget is spent, and the default budget takes three times as long.
budget=(-extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=50000})
run-clang-tidy -quiet -p build/tidy "${budget[@]}" '/csrc/' > build/tidy/log 2>&1 ||
    { grep -A3 -E 'error|warning:' build/tidy/log; exit 1; }
