#!/usr/bin/env bash
# libxd exports what its headers declare and nothing else, and needs no LLVM, C++, OpenMP or GPU library.
# Usage: exports.sh INCLUDE_FOLDER LIBXD [MODULE]
set -euo pipefail

exported() {
    nm -D --defined-only "$1" | awk '{ print $3 }' | grep -v '^__odr_asan' | sort
}

diff <(grep -ho -E '^(XD_API|.*"default".* extern) [^([]*' "$1"/xd/{,unstable/}*.h | grep -o 'xd_[a-z0-9_]*$' | sort) <(exported "$2")
if (($# > 2)); then
    diff <(echo xd_llvm_module) <(exported "$3")
fi
if readelf -d "${@:2}" | grep -E 'NEEDED.*(LLVM|omp|stdc\+\+|blas|mkl|xsmm|vulkan|cuda|nvrtc)'; then
    exit 1
fi
