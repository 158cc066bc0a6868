#!/usr/bin/env bash
# Programs that nobody has recompiled. Usage: clients.sh LIBXDBLAS numpy|lapack|scalapack HAS_CACHE
set -euo pipefail
library=$(realpath "$1")
folder=/usr/lib/$(cc -print-multiarch)
export LD_LIBRARY_PATH=$folder/blas:$folder/lapack

skip() {
    echo "SKIP $1: needs $2"
    exit 77
}

preloaded() {
    XD_GEMM_PRINT=0 LD_PRELOAD=$library "$@" 2>&1
}

case $2 in
numpy)
    /usr/bin/python3 -c 'import numpy' 2>/dev/null || skip NumPy python3-numpy
    output=$(preloaded /usr/bin/python3 -c '
import numpy
for kind in "fdFD":
    a, b = (numpy.arange(n * 13).reshape(13, n) % 7 for n in (11, 5))
    if kind in "FD":
        a = a + 1j * a[::-1]
    a, b = a.astype(kind), b.astype(kind)
    for _ in range(20):
        for x, y in (a.T, b), (a.T, a), (a, a.T), (a.T, b[:, 1]), (b[:, 2], a):
            plain = numpy.einsum("ij,jk", numpy.atleast_2d(x), y.reshape(len(y), -1))
            assert (x @ y == plain.squeeze()).all()
') || { echo "$output" && exit 1; }
    for type in f64 f32 c64 c32; do grep "event=shape type=$type .*mnk=5x11x13" <<<"$output"; done
    ;;
lapack)
    [[ -x $folder/lapack/xlintstd ]] || skip LAPACK liblapack-test
    letters=(d)
    [[ -z ${XD_TEST_FULL:-} ]] || letters=(s d c z)
    for letter in "${letters[@]}"; do
        output=$(preloaded "$folder/lapack/xlintst$letter" <"$folder/lapack/${letter}test.in")
        if grep -iE 'fail|XD ERROR|\*\*\*' <<<"$output"; then exit 1; fi
        grep -E 'End of tests|event=(registry|tier)' <<<"$output"
        [[ $output == *'End of tests'*event=shape* || $output == *event=shape*'End of tests'* ]]
    done
    ;;
scalapack)
    cd "$folder/scalapack/openmpi-tests/PBLAS" 2>/dev/null || skip ScaLAPACK scalapack-mpi-test
    command -v mpirun.openmpi >/dev/null || skip ScaLAPACK openmpi-bin
    XD_CACHE_DIR=$(mktemp -d)
    trap 'rm -rf "$XD_CACHE_DIR"' EXIT
    # With no warm-up the ranks compile at the same moments, and the same shapes in each run.
    export XD_CACHE=1 XD_CACHE_DIR XD_GEMM_JIT_WARMUP=1 XD_GEMM_PRINT=0
    total() { grep -o "event=cache .*" <<<"$output" | grep -o "$1=[0-9]*" | awk -F= '{ n += $2 } END { print n + 0 }'; }
    letters=(d d)
    [[ -z ${XD_TEST_FULL:-} ]] || letters=(s d c z z)
    [[ $3 == true ]] || echo "SKIP ScaLAPACK, in part: sharing kernels between ranks needs LLVM and the cache"
    for letter in "${letters[@]}"; do
        before=$(find "$XD_CACHE_DIR" -name '*.llvm' | wc -l)
        output=$(mpirun.openmpi --allow-run-as-root --oversubscribe --mca btl self,vader \
            -np 4 -x LD_PRELOAD="$library" "./${letter}pb3tst" 2>&1)
        if grep -E 'FAILED +\*|XD ERROR' <<<"$output"; then exit 1; fi
        for routine in GEMM SYRK SYR2K; do grep -E "P.$routine +16 +16 +0 +0" <<<"$output"; done
        for rank in 0 1 2 3; do grep -E "XD INFO\[$rank\]: event=shape " <<<"$output" | sed -n 1p | grep .; done
        [[ $3 == true ]] || continue
        echo "the ranks compiled $(total compiled) kernels, and loaded $(total loaded)"
        (($(total loaded) > 0 && before + $(total compiled) == $(find "$XD_CACHE_DIR" -name '*.llvm' | wc -l)))
    done
    (($(total compiled) == 0))
    ;;
esac
