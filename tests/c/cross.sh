#!/usr/bin/env bash
# Builds for the other architecture, runs that under qemu-user, and compares its hashes with the native ones.
set -euo pipefail
cd "$(dirname "$0")/../.."
if [ "$(uname -m)" = aarch64 ]; then other=x86_64; else other=aarch64; fi

mkdir -p build
cat > build/cross.ini <<END
[binaries]
c = '$other-linux-gnu-gcc'
ar = '$other-linux-gnu-ar'
strip = '$other-linux-gnu-strip'

[host_machine]
system = 'linux'
cpu_family = '$other'
cpu = '$other'
endian = 'little'
END
meson setup --reconfigure build/cross --cross-file build/cross.ini -Dtests=true -Dwerror=true > /dev/null
meson setup --reconfigure build/c -Dtests=true > /dev/null
ninja --quiet -C build/cross tests/c/hashes tests/c/concurrency
ninja --quiet -C build/c tests/c/hashes

emulated() { "qemu-$other" -L "/usr/$other-linux-gnu" "$@"; }
build/c/tests/c/hashes > build/native_hashes.txt
emulated build/cross/tests/c/hashes build/native_hashes.txt > build/cross_hashes.txt || { cat build/cross_hashes.txt; exit 1; }
emulated build/cross/tests/c/concurrency modes
echo "$other gives the native hashes for all $(wc -l < build/cross_hashes.txt) operators"
