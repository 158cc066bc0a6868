#!/usr/bin/env bash
# Generated kernels have names in perf's map and in gdb, but only on request. Usage: symbols.sh PROGRAM
set -euo pipefail
trap 'echo "line $LINENO failed" >&2' ERR
export XD_REQUIRE_TIER=llvm
name=xd_f64_NT_5x3x4_ld5_3_5

[[ ! -e /tmp/perf-$("$1").map ]]
map=/tmp/perf-$(XD_JIT_SYMBOLS=1 "$1").map
grep -Ex "[0-9a-f]+ [1-9a-f][0-9a-f]+ $name" "$map"
rm "$map"

if ! gdb -batch -ex run /bin/true 2>&1 | grep -q 'exited normally'; then
    echo "SKIP symbols, in part: gdb is missing, or may not trace a process"
    exit
fi
stack=$(XD_JIT_SYMBOLS=1 gdb -batch -ex run -ex 'backtrace 1' -ex 'info inferiors' --args "$1" fault 2>&1)
rm -f "/tmp/perf-$(grep -oE 'process [0-9]+' <<<"$stack" | tail -1 | cut -d' ' -f2).map"
grep -E "^#0 .* in $name " <<<"$stack"
