#!/usr/bin/env bash
# Clients that use other spellings of the BLAS, on an installed drop-in. Exits with 77 if the client cannot be fetched.
# Usage: guests.sh PREFIX wheels|julia
set -Eeuo pipefail
trap 'echo "line $LINENO failed" >&2' ERR
prefix=$(realpath "$1")
cd "$(dirname "$0")/../../.."
source tools/setup.sh
here=$PWD/tests/lib/blas
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XD_CACHE=0

skip() {
    echo "SKIP $1"
    exit 77
}

# Runs pytest with the drop-in preloaded. A test that fails must fail without it too.
no_new_failure() { # ARGUMENT...
    local pytest=("$fetched/bin/python" -m pytest -q --tb=no -rfE -p no:cacheprovider -m 'not slow' --pyargs "$@") status=0
    XD_GEMM_PRINT=0 XD_GEMM_PRINT_SHAPES=0 LD_PRELOAD=$prefix/lib/libxdblas.so "${pytest[@]}" >output 2>trace || status=$?
    tail -n 1 output
    if ((status > 1)) || ! grep -q ' passed' output; then cat output trace && return 1; fi
    if ((status == 1)); then
        "${pytest[@]}" >baseline || true
        if comm -23 <(failures output) <(failures baseline) | grep .; then return 1; fi
    fi
    grep -m 1 'event=registry .*cold_calls=[1-9]' trace
}

failures() {
    awk '/^(FAILED|ERROR) / { print $2 }' "$1" | sort
}

case $2 in
wheels)
    fetch_python || skip "NumPy's and SciPy's wheels: pip cannot fetch them"
    cd "$scratch"
    no_new_failure numpy._core.tests.test_multiarray -k 'matmul or dot or inner'
    if [[ -n ${XD_TEST_FULL:-} ]]; then
        no_new_failure numpy.linalg
        no_new_failure scipy.linalg
    else
        no_new_failure numpy.linalg -k 'Solve or Inv or Cholesky or MatrixPower or MultiDot or matmul'
        no_new_failure scipy.linalg.tests.test_{blas,fblas}
        echo "SKIP the wheels, in part: all of their linalg tests run with XD_TEST_FULL"
    fi
    # SciPy's tests also call NumPy, so these show that each wheel's own spelling reaches xd.
    XD_GEMM_PRINT=1 LD_PRELOAD=$prefix/lib/libxdblas.so "$fetched/bin/python" -c '
import numpy, scipy.linalg
assert (numpy.ones((3, 7)) @ numpy.ones((7, 5)) == 7).all()
assert (scipy.linalg.blas.dgemm(1, numpy.ones((4, 9)), numpy.ones((9, 6))) == 9).all()' 2>trace
    grep mnk=5x3x7 trace
    grep mnk=4x6x9 trace
    ;;
julia)
    fetch_from_conda xd-julia Julia julia || skip "Julia: it needs micromamba"
    JULIA_DEPOT_PATH=$scratch: XD_GEMM_PRINT=0 "$fetched/bin/julia" --startup-file=no -O0 "$here/julia.jl" \
        "$prefix/lib/libxdblas64.so" 2>"$scratch/trace" || { cat "$scratch/trace" && exit 1; }
    for type in f64 f32 c64 c32; do grep "event=shape type=$type .*mnk=11x5x13" "$scratch/trace"; done
    ;;
*) die "usage: guests.sh PREFIX wheels|julia" ;;
esac
