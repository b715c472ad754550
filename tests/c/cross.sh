#!/usr/bin/env bash
# Builds for the other architecture, runs that under qemu-user, and holds it to the pinned hashes.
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
ninja --quiet -C build/cross tests/c/hashes tests/c/concurrency

emulated() { "qemu-$other" -L "/usr/$other-linux-gnu" "$@"; }
emulated build/cross/tests/c/concurrency modes &
emulated build/cross/tests/c/hashes tests/c/expected_hashes.txt
wait $!
echo "$other gives the pinned hashes"
