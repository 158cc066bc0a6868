#!/usr/bin/env bash
# Installs xd, moves the prefix, and builds the README's example against it as C99 and as C++,
# and clients of the static library, the drop-in, the Fortran modules and the LIBXS names, with
# pkg-config and with CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

tools/dev install "$scratch/first"
mv "$scratch/first" "$scratch/moved"
read -ra flags < <(PKG_CONFIG_PATH=$scratch/moved/lib/pkgconfig pkg-config --cflags --libs xd)
# shellcheck disable=SC2016  # the backticks are Markdown's
sed -n '/^```c$/,/^```$/{/^```/!p}' README.md >"$scratch/example.c"

for compiler in 'gcc -std=c99' 'g++ -std=c++11 -x c++'; do
    $compiler -Wall -Wextra -pedantic -Werror "$scratch/example.c" "${flags[@]}" -o "$scratch/example"
    LD_LIBRARY_PATH=$scratch/moved/lib "$scratch/example" | grep -x '.* on llvm'
done

cmake -S tests/cmake -B "$scratch/cmake" -G Ninja -DCMAKE_PREFIX_PATH="$scratch/moved" -DEXAMPLE="$scratch/example.c" >/dev/null
cmake --build "$scratch/cmake"
"$scratch/cmake/xd" | grep -x '.* on llvm'
XD_MODULE_PATH=$scratch/moved/lib "$scratch/cmake/static" | grep -x '.* on llvm'
XD_REQUIRE_TIER=llvm "$scratch/cmake/blas"
XD_REQUIRE_TIER=llvm "$scratch/cmake/fortran"
if nm -g --defined-only "$scratch/moved/lib/libxd.a" | awk 'NF == 3 && $3 !~ /^xd_/' | grep .; then exit 1; fi

export LD_LIBRARY_PATH=$scratch/moved/lib PKG_CONFIG_PATH=$scratch/moved/lib/pkgconfig
source=$PWD
cd "$scratch"
try() { # PACKAGE COMPILER SOURCE...
    read -ra flags < <(pkg-config --cflags --libs "$1")
    "${@:2}" "${flags[@]}" "${libraries[@]}" -o client
    ./client generic
}

# Only xd_jit needs a BLAS.
libraries=()
try xdblas gcc "$source/tests/blas/plain.c"
try xd-fortran gfortran "$source/docs/examples/gradient.f90"
try xd-libxs gcc "$source/tests/libxs_names.c"
libraries=(-lblas)
try xd-libxs gfortran "$source/tests/fortran/fixed_form.f"
# As with a compiler that the installed module files do not suit.
try xd gfortran -std=f2008 moved/include/xd/fortran/{xd,xd_jit}.f90 moved/include/xd-libxs/libxs_jit.f90 \
    "$source/tests/fortran/fixed_form.f"
