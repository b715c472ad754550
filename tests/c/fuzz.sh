#!/usr/bin/env bash
# Runs each fuzz target with libFuzzer for FUZZ_SECONDS. The corpora and any failing input stay in build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
flags='-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
CC=clang meson setup --reconfigure build/fuzz -Dtests=true -Dfuzz=true -Dbuildtype=debugoptimized -Db_lundef=false \
    -Dc_args="$flags" -Dc_link_args="$flags" > /dev/null
for target in fuzz_operators fuzz_runtime fuzz_messages; do
    ninja --quiet -C build/fuzz "tests/c/$target"
    mkdir -p "build/fuzz/$target.corpus"
    "build/fuzz/tests/c/$target" -max_total_time="${FUZZ_SECONDS:-600}" -timeout=20 -max_len=1000 \
        -artifact_prefix=build/fuzz/ "build/fuzz/$target.corpus"
done
