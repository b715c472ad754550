#!/usr/bin/env bash
# The C tests under AddressSanitizer with UndefinedBehaviorSanitizer, and those with threads under ThreadSanitizer.
set -euo pipefail
cd "$(dirname "$0")/../.."

# A report needs only the line numbers of -g1, and full debugging information is slow to build.
options=(--reconfigure -Dtests=true -Doptimization=1 -Db_ndebug=false -Db_lundef=false)
# CI runs these at a low priority, so a test may wait long for its turn.
run_tests() { meson test --print-errorlogs --timeout-multiplier 3 "$@"; }

meson setup build/address "${options[@]}" -Db_sanitize=address,undefined -Dinstruction_sets=all -Dc_args='-g1 -fno-sanitize-recover=all' > /dev/null
run_tests -C build/address --no-suite slow --no-suite one_thread

# Threads share out the same work whatever the instruction set.
meson setup build/thread "${options[@]}" -Db_sanitize=thread -Dinstruction_sets=common -Dc_args=-g1 > /dev/null
run_tests -C build/thread --suite threads
