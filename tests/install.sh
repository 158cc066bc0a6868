#!/usr/bin/env bash
# Installs xd from an archive of `meson dist`, and as a subproject from a git URL. Moves each prefix,
# and builds and runs every kind of client against it.
set -euo pipefail
trap 'echo "line $LINENO failed" >&2' ERR
cd "$(dirname "$0")/.."
source tools/setup.sh
source=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XD_CACHE=0

# `meson dist` and git take only what is committed, so the working tree goes into a repository of its own.
mkdir "$scratch/xd"
git ls-files -z --cached --others --exclude-standard |
    tar -c --null -T - --ignore-failed-read | tar -x -C "$scratch/xd"
cd "$scratch"
git -C xd init -q -b main
git -C xd add -A
git -C xd -c user.name=test -c user.email=test@invalid commit -q -m tree
# shellcheck disable=SC2016  # the backticks are Markdown's
sed -n '/^```c$/,/^```$/{/^```/!p}' xd/README.md >example.c

reaches_llvm() {
    "$@" | grep -x '.* on llvm'
}

build_client() { # PACKAGE COMPILER ARGUMENT...
    local flags
    read -ra flags < <(pkg-config --cflags --libs "$1")
    "${@:2}" "${flags[@]}" -o client
}

use_with_pkg_config() { # PREFIX
    local -x LD_LIBRARY_PATH=$1/lib PKG_CONFIG_PATH=$1/lib/pkgconfig
    local strict=(-Wall -Wextra -pedantic -Werror) fixed_form=("$source/tests/lib/fortran/fixed_form.f" '-Wl,--no-as-needed' -lblas)
    build_client xd gcc -std=c99 "${strict[@]}" example.c
    reaches_llvm ./client
    build_client xd g++ -std=c++11 "${strict[@]}" -x c++ example.c
    reaches_llvm ./client
    build_client xd-fortran gfortran "$source/docs/examples/gradient.f90"
    XD_REQUIRE_TIER=llvm ./client
    build_client xdblas gcc "$source/tests/lib/blas/plain.c"
    XD_REQUIRE_TIER=llvm ./client
    build_client xdblas64 gcc "$source/tests/lib/blas/plain64.c"
    ./client
    build_client xd-libxs gcc "$source/tests/lib/api/libxs_names.c"
    ./client
    build_client xd-libxs gfortran "${fixed_form[@]}"
    ./client generic
    # As with a compiler that the installed module files do not suit.
    build_client xd gfortran -std=f2008 "$1"/include/xd/fortran/{xd,xd_jit}.f90 "$1/include/xd-libxs/libxs_jit.f90" \
        "${fixed_form[@]}"
    ./client generic
    rm ./*.mod
}

use_with_cmake() { # PREFIX
    rm -rf cmake
    quietly cmake -S "$source/tests/lib/cmake" -B cmake -G Ninja -DCMAKE_PREFIX_PATH="$1" -DEXAMPLE="$scratch/example.c"
    quietly cmake --build cmake
    reaches_llvm cmake/xd
    XD_MODULE_PATH=$1/lib reaches_llvm cmake/static
    XD_REQUIRE_TIER=llvm cmake/blas
    XD_REQUIRE_TIER=llvm cmake/fortran
}

move_and_use() { # PREFIX
    mv "$1" "$1-moved"
    set -- "$1-moved"
    use_with_pkg_config "$1"
    use_with_cmake "$1"
    if nm -g --defined-only "$1/lib/libxd.a" | awk 'NF == 3 && $3 !~ /^xd_/' | grep .; then return 1; fi
    "$1/bin/xd" explain 23x23x23 | grep 'llvm  *passes'
    mandoc -T lint "$1/share/man/man1/xd.1"
}

abi_check_notices() { # HEADER SED_SCRIPT
    rm -rf broken
    cp -rs "$scratch/from-archive-moved" broken
    sed -i "$2" "broken/include/xd/$1"
    if "$source/tools/abi" check broken >verdict; then die "The ABI check has missed: $2"; fi
    grep -E 'changed|gone' verdict | sed -n 1p | grep .
}

say "From an archive"
quietly meson setup dist xd --auto-features disabled
quietly meson dist -C dist --no-tests --formats gztar
mkdir unpacked
tar -xf dist/meson-dist/xd-*.tar.gz -C unpacked --strip-components 1
unpacked/tools/dev install from-archive
rm -r dist unpacked
move_and_use "$scratch/from-archive"

say "The stand-in for LIBXS, NumPy's and SciPy's wheels, and Julia"
"$source/tests/lib/compat/libxs/installed.sh" from-archive-moved
for guest in wheels julia; do
    "$source/tests/lib/blas/guests.sh" from-archive-moved $guest || (($? == 77))
done

say "The ABI"
"$source/tools/abi" check from-archive-moved
"$source/tests/abi/released.sh" from-archive-moved || (($? == 77))
abi_check_notices gemm.h 's/xd_dgemm(char transa, char transb, int m/xd_dgemm(char transa, char transb, long m/'
abi_check_notices cache.h 's/folder\[4096\]/folder[1024]/'
abi_check_notices cache.h 's/int readable,/int legible,/'
abi_check_notices explain.h 's/XD_LISTING_IR,/XD_LISTING_IR = 5,/'

say "From a git URL"
export CCACHE_DISABLE=1 # no other build has these paths
mkdir -p parent/subprojects
cp example.c "$source"/{tests/subproject/meson.build,tests/lib/blas/plain.c,docs/examples/gradient.f90} parent
# shellcheck disable=SC2016  # the backticks are Markdown's
sed -n '/^```ini$/,/^```$/{/^```/!p}' xd/docs/building.md |
    sed "s|URL_OF_THE_REPOSITORY|file://$scratch/xd|" >parent/subprojects/xd.wrap
quietly meson setup parent/build parent --buildtype plain --prefix "$scratch/from-git" --libdir lib \
    --wrap-mode forcefallback -Dpkgconfig.relocatable=true -Dxd:llvm=enabled -Dxd:{vulkan,cuda,cache,tests}=disabled
quietly meson test -C parent/build
quietly meson install -C parent/build
rm -rf parent
move_and_use "$scratch/from-git"
