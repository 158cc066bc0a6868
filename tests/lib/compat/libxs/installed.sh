#!/usr/bin/env bash
# Builds clients of LIBXS against an installed stand-in, in each way that CP2K's and DBCSR's builds find it.
# Usage: installed.sh PREFIX
set -euo pipefail
trap 'echo "line $LINENO failed" >&2' ERR
prefix=$(realpath "$1") here=$(dirname "$(realpath "$0")")
root=$prefix/compat/libxs
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
export XD_CACHE=0 PKG_CONFIG_PATH=$root/lib/pkgconfig

runs_on() { # TIER COMMAND...
    local output
    output=$(LIBXS_GEMM_PRINT=0 LIBXS_GEMM_JIT_WARMUP=1 env "${@:2}" 2>&1)
    grep -E "event=shape .*mnk=2x2x[23] .*tier=$1 " <<<"$output"
}

for name in libxs libxs-shared libxs-static; do
    read -ra flags < <(pkg-config --cflags --libs $name)
    gcc -std=c99 -Wall -Wextra -pedantic -Werror "$here/client.c" "${flags[@]}" -o client
    # Only a program with libxd.so finds the LLVM module in a prefix that has moved.
    [[ $name != libxs-static ]] || export XD_MODULE_PATH=$prefix/lib
    runs_on llvm ./client
done

# The variables: xd's own come first, and the program's BLAS can be chosen.
gcc -I"$root" "$here/client.c" "$root/lib/libxs.a" -Wl,--no-as-needed -lblas -ldl -lm -o client
runs_on llvm ./client
runs_on generic LIBXS_GEMM_JIT_MAX=0 ./client
runs_on blas LIBXS_GEMM_BACKEND=3 ./client
runs_on generic LIBXS_GEMM_BACKEND=3 XD_GEMM_BACKEND=generic ./client
gfortran -I"$root/include/libxs" "$here/client.f90" "$root/lib/libxs.a" -o client
runs_on llvm ./client
unset XD_MODULE_PATH

cmake -S "$here" -B cmake -G Ninja -DCMAKE_PREFIX_PATH="$root" >/dev/null
cmake --build cmake
runs_on llvm cmake/in_c
runs_on llvm cmake/in_fortran

# Nothing collides with a real LIBXS: no symbol, no file outside the stand-in's prefix, and no variable.
if nm -g --defined-only "$root"/lib/*.a | grep -iE ' _*libxs_'; then exit 1; fi
if find "$prefix/lib" -iname 'libxs*' | grep .; then exit 1; fi
[[ -z $(LIBXS_GEMM_PRINT=1 "$prefix/bin/xd" explain 2x2x2 2>&1 >/dev/null) ]]
[[ $(LIBXS_GEMM_JIT_MAX=0 "$prefix/bin/xd" explain 2x2x2) == *llvm*passes* ]]
