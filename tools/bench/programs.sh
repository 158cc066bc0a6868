#!/usr/bin/env bash
# Times unmodified programs on OpenBLAS, with and without the drop-in before it.
# Usage: programs.sh LIBXDBLAS LIBOPENBLAS [ROUNDS]
set -euo pipefail
export LC_ALL=C OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 XD_NUM_THREADS=1 XD_CACHE=1
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
drop_in=$(realpath "$1") openblas=$(realpath "$2") rounds=${3:-5}
input=$(dirname "$(realpath "$0")")/water.inp
reference=/usr/lib/$(cc -print-multiarch)/lapack
tester=/usr/lib/$(cc -print-multiarch)/scalapack/openmpi-tests/xdlu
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

run_scalapack() { # PRELOAD
    LD_LIBRARY_PATH=$scratch/blas:$reference mpirun --allow-run-as-root --oversubscribe -n 2 -x LD_PRELOAD="$1" \
        "$tester" | awk '/completed and passed/ { n = $1 } /completed and failed/ && $1 { exit 1 } END { print n }'
}

# The tester's input: three sizes in three sizes of block, on both grids of two ranks.
printf '%s\n' "'LU'" "'two ranks'" "'LU.out'" 6 3 '200 600 1200' '200 600 1200' 3 '8 24 64' 1 4 1 4 2 '1 2' '2 1' \
    10.0 F >LU.dat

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

# The median over the rounds of EXPRESSION for the drop-in over EXPRESSION for OpenBLAS.
median_ratio() { # FILE EXPRESSION
    paste <(awk "{ print $2 }" "$1") <(awk "{ print $2 }" openblas) | awk '{ print $1 / $2 }' >ratios
    # shellcheck disable=SC2016  # the field is awk's
    median ratios '$1'
}

# Prints the speed of each run with the drop-in, and whether the cold one has the least that is wanted.
report() { # EXPRESSION LEAST_SPEED
    local cache
    for cache in cold warm; do
        awk -v cache=$cache -v own="$(median $cache "$1")" -v peer="$(median openblas "$1")" \
            -v ratio="$(median_ratio $cache "$1")" -v least="$2" 'BEGIN {
                printf "  %s cache: %.2f s against %.2f s; by pairs %.2f of the time, or %.2fx (%s %.2f)\n",
                    cache, own, peer, ratio, 1 / ratio, (1 / ratio >= least ? "meets" : "MISSES"), least }'
    done
}

# shellcheck disable=SC2016  # the fields are awk's
{
    race cp2k
    echo "CP2K, to the energy $(awk 'END { print $4 }' warm) against $(awk 'END { print $4 }' openblas)"
    report '$1' "$(grep -q avx512vl /proc/cpuinfo && echo 1.25 || echo 1.6)"
    OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=2 XD_NUM_THREADS=2 race cp2k
    echo "CP2K on two threads"
    report '$1' 1
    rounds=$((3 * rounds)) # the speed of a machine can halve for as long as one of these runs takes
    race scalapack
    echo "ScaLAPACK's $(awk 'END { print $4 }' warm) tests of LU in f64, on two ranks"
    report '$1' 1
    race lapack
    echo "LAPACK's $(awk 'END { print $4 }' warm) linear-equation tests in f64, by CPU time"
    report '$2 + $3' 0.87
}
