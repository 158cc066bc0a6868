#!/usr/bin/env bash
# Times unmodified programs on OpenBLAS, with and without the drop-in before it.
# Usage: programs.sh LIBXDBLAS LIBOPENBLAS [ROUNDS]
set -euo pipefail
export LC_ALL=C OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 XD_NUM_THREADS=1 XD_CACHE=1
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
drop_in=$(realpath "$1") openblas=$(realpath "$2") rounds=${3:-3}
input=$(dirname "$(realpath "$0")")/water.inp
reference=/usr/lib/$(cc -print-multiarch)/lapack
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir blas lapack
ln -s "$openblas" blas/libblas.so.3
ln -s "$openblas" lapack/liblapack.so.3
export XD_CACHE_DIR=$scratch/cache

# Each run_ function prints one result that must be the same with and without the drop-in.
run_cp2k() { # PRELOAD
    LD_PRELOAD=$1 LD_LIBRARY_PATH=$scratch/blas:$scratch/lapack CP2K_DATA_DIR=/usr/share/cp2k \
        cp2k.psmp -i "$input" | awk '/ENERGY\| Total FORCE_EVAL/ { print $NF }'
}

run_lapack() { # PRELOAD
    LD_PRELOAD=$1 LD_LIBRARY_PATH=$scratch/blas:$reference "$reference/xlintstd" <"$reference/dtest.in" |
        awk '/passed the threshold/ { n += substr($0, index($0, "(") + 1) } /failed/ { exit 1 } END { print n }'
}

# Leaves a line for each run in the files openblas, cold and warm: its times, and its result.
race() { # PROGRAM
    local TIMEFORMAT='%R %U %S' round contestant preload
    rm -f openblas cold warm
    for ((round = 0; round < rounds; round++)); do
        rm -rf "$XD_CACHE_DIR"
        for contestant in openblas cold warm; do
            preload=$drop_in
            [[ $contestant != openblas ]] || preload=
            { time "run_$1" "$preload" >result 2>errors; } 2>timing || { cat errors >&2 && exit 1; }
            paste -d ' ' timing result >>$contestant
        done
    done
    awk 'NR == 1 { first = $4 } NF < 4 || ($4 - first) ^ 2 > 1e-18 { print "the results differ:", first, $4; exit 1 }' \
        openblas cold warm
}

median() { # FILE EXPRESSION
    awk "{ print $2 }" "$1" | sort -g | sed -n "$(((rounds + 1) / 2))p"
}

report() { # EXPRESSION AWK_PROGRAM
    local cache
    for cache in cold warm; do
        awk -v cache=$cache -v own="$(median $cache "$1")" -v peer="$(median openblas "$1")" \
            "BEGIN { printf \"  %s cache: %.2f s against %.2f s, \", cache, own, peer; $2 }"
    done
}

# shellcheck disable=SC2016  # the fields are awk's
{
    race cp2k
    echo "CP2K, to the energy $(awk 'END { print $4 }' warm) against $(awk 'END { print $4 }' openblas)"
    report '$1' 'printf "%.2fx (%s 1.80)\n", peer / own, (peer / own >= 1.8 ? "meets" : "MISSES")'
    race lapack
    echo "LAPACK's $(awk 'END { print $4 }' warm) linear-equation tests in f64, by CPU time"
    report '$2 + $3' 'limit = 1.1 * peer + 1; printf "%s the limit of %.2f s\n", (own <= limit ? "meets" : "MISSES"), limit'
}
