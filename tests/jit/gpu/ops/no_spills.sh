#!/usr/bin/env bash
# Runs a test on the stand-in, and fails if a kernel that xd has kept spills registers or has arrays in
# local memory. On hardware it only runs the test. Usage: no_spills.sh PROGRAM
set -euo pipefail
((${XD_TEST_HARDWARE:-0} == 0)) || exec "$@"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
XD_EMULATE_DUMP=$folder "$@"
for log in "$folder"/*.log; do
    # xd drops a kernel that spills to fit several blocks, and compiles it again for one.
    if grep -q ' 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads' "$log" ||
        { ! grep -q ' 0 bytes spill stores' "$log" && grep -qE 'minnctapersm ([2-9]|1[0-9])' "${log%.log}.ptx"; }; then
        continue
    fi
    cat "$log"
    exit 1
done
