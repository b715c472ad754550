#!/usr/bin/env bash
# The C tests under AddressSanitizer with UndefinedBehaviorSanitizer, and those with threads under ThreadSanitizer.
set -euo pipefail
cd "$(dirname "$0")/../.."
options=(--reconfigure -Dtests=true -Dbuildtype=debugoptimized -Db_lundef=false)

meson setup build/address "${options[@]}" -Db_sanitize=address,undefined -Dc_args=-fno-sanitize-recover=all > /dev/null
meson test -C build/address --print-errorlogs --no-suite slow

meson setup build/thread "${options[@]}" -Db_sanitize=thread > /dev/null
meson test -C build/thread --print-errorlogs --suite threads
