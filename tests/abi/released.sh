#!/usr/bin/env bash
# Compiles the released commit's own C and Fortran programs against its headers and modules, and runs those objects on
# the xd in PREFIX. Exits with 77 where the history lacks that commit.
# Usage: tests/abi/released.sh PREFIX
set -euo pipefail
prefix=$(realpath "$1")
cd "$(dirname "$0")/../.."
source tools/setup.sh
release=1a77dca
if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
    echo "SKIP programs of the release: this copy lacks the git history"
    exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git archive $release | tar -x -C "$scratch"
cd "$scratch"
# Configuring writes the Fortran module's source. The released library itself is never built.
quietly meson setup build --auto-features disabled
gfortran -c build/lib/fortran/xd.f90 lib/fortran/{xd_jit,libxs_jit}.f90

symbols() {
    nm -g --defined-only "$@" | awk 'NF == 3 { print $3 }' | sort -u
}

if comm -23 <(symbols ./*.o) <(symbols "$prefix/lib/libxd_fortran.a") | grep .; then
    die "These symbols of the released Fortran modules are gone"
fi

run() { # LINKER OBJECT...
    "$@" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lxd_fortran -lxd -Wl,--no-as-needed -lblas -lm -o program
    quietly ./program "${arguments[@]}"
    say "$2 of the release passes"
}

arguments=()
for source in docs/examples/{gradient,stack}.c tests/libxs_names.c; do
    cc -Iinclude -Iinclude/compat -c "$source"
    XD_REQUIRE_TIER=llvm run cc "$(basename "$source" .c).o"
done
for name in gradient stack; do
    gfortran -c "docs/examples/$name.f90" -o "$name-fortran.o"
    XD_REQUIRE_TIER=llvm run gfortran "$name-fortran.o"
done
arguments=(generic)
cc -Iinclude -c tests/fortran/layout.c
gfortran -c tests/fortran/{module.f90,fixed_form.f}
run gfortran fixed_form.o
arguments=(llvm)
run gfortran module.o layout.o
