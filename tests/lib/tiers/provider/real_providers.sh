#!/usr/bin/env bash
# Builds real_providers.c with conda-forge's MKL, LIBXSMM and OpenBLAS, and runs it.
# Usage: real_providers.sh BUILD_FOLDER
set -euo pipefail
cd "$(dirname "$0")/../../../.."
source tools/setup.sh
build=$(realpath "$1")
fetch_peers

check() { # TIER FLAG...
    gcc -std=c11 -D_GNU_SOURCE -DXD_TRACE=1 -Wall -Wextra -Werror -I. -Iinclude -isystem "$peers/include" \
        tests/lib/tiers/provider/real_providers.c "$build/tests/support/libsupport.a" -L"$build/lib" -lxd -lcmocka -lm \
        -L"$peers/lib" -Wl,--allow-shlib-undefined,-rpath,"$build/lib:$peers/lib" "${@:2}" \
        -o "$build/real_providers"
    MKL_THREADING_LAYER=SEQUENTIAL "${peers_loader[@]}" "$build/real_providers" "$1"
}

check mkl-jit -D__MKL -lmkl_rt
# MKL's own error handler, and one that the program has given to MKL.
for variant in -UOWN_HANDLER -DOWN_HANDLER; do
    gcc "$variant" tests/lib/blas/beside_mkl.c -L"$build/lib/blas" -L"$peers/lib" -Wl,--no-as-needed -lxdblas -lmkl_rt \
        -Wl,--allow-shlib-undefined,-rpath,"$build/lib/blas:$build/lib:$peers/lib" -o "$build/beside_mkl"
    who='XD ERROR: argument'
    [[ $variant == -U* ]] || who='the handler hears of argument'
    MKL_THREADING_LAYER=SEQUENTIAL "${peers_loader[@]}" "$build/beside_mkl" 2>&1 | grep "^$who 9 of cblas_dgemm"
done
check libxsmm -D__LIBXSMM -D__BLAS -lxsmm -lopenblas
check blas -D__BLAS -lopenblas
