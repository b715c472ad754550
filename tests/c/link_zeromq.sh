#!/usr/bin/env bash
# Makes the given path a link to the libzmq that pyzmq brings.
set -euo pipefail
packages=$(python3 -c 'import pathlib, zmq; print(pathlib.Path(zmq.__file__).parents[1])')
ln -sf "$packages"/pyzmq.libs/libzmq-* "$1"
