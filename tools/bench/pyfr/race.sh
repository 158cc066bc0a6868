#!/usr/bin/env bash
# Times whole runs of PyFR on LIBXSMM and on libxdxsmm, with one thread. Each run on xd has an empty cache.
# Usage: race.sh LIBXDXSMM LIBXSMM [LOADER...]
set -euo pipefail
export LC_ALL=C OMP_NUM_THREADS=1 XD_CACHE=1
# shellcheck source=tools/bench/pyfr/case.sh
source "$(dirname "$0")/case.sh"
own=$(realpath "$1") peer=$(realpath "$2") rounds=5
loader=("${@:3}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XD_CACHE_DIR=$scratch/cache

seconds_of() { # LIBRARY RESULT_FILE
    local TIMEFORMAT=%R
    rm -rf "$XD_CACHE_DIR"
    { time run_case "$1" >"$2" 2>errors; } 2>&1 || { cat errors >&2 && exit 1; }
}

race() { # CELLS_ALONG_AN_EDGE ORDER STEPS
    local round peer_time own_time
    prepare_case "$1" "$2" 1
    run_case "$peer" >/dev/null # PyFR compiles its own kernels in its first run
    prepare_case "$@"
    for ((round = 0; round < rounds; round++)); do
        peer_time=$(seconds_of "$peer" expected)
        own_time=$(seconds_of "$own" result)
        paste result expected | awk '{ exit ($2 - $4) ^ 2 > 1e-22 * $4 ^ 2 || ($1 - $3) ^ 2 > 1e-12 * $3 ^ 2 }' ||
            { echo "the solutions differ: $(cat result expected)" >&2 && exit 1; }
        awk -v own="$own_time" -v peer="$peer_time" 'BEGIN { print peer / own, own, peer }'
    done >timings
    sort -g timings | awk -v title="$1^3 hexahedra of order $2, $3 steps" -v middle=$(((rounds + 1) / 2)) 'NR == middle {
        printf "%s: %.2f s against %.2f s, or %.2fx (%s 1.00)\n", title, $2, $3, $1, ($1 >= 1 ? "meets" : "MISSES") }'
}

race 8 3 600
race 16 4 25
