#!/usr/bin/env bash
# Netlib's testers, with the drop-in preloaded. Usage: netlib.sh LIBXDBLAS LETTER cold|compiled
set -euo pipefail
library=$(realpath "$1") letter=$2
testers=/usr/lib/$(cc -print-multiarch)/blas
if [[ ! -x $testers/xblat3d ]]; then
    echo "SKIP netlib: needs libblas-test"
    exit 77
fi
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

# Each pair of sizes and scalars is a kernel, so there are fewer sizes where all are compiled.
if [[ $3 == cold ]]; then
    settings=(XD_GEMM_BACKEND=generic) sizes='0 1 2 5 9 17' tier=generic
    [[ -z ${XD_TEST_FULL:-} ]] || sizes='0 1 2 3 5 9 31 65'
else
    settings=(XD_REQUIRE_TIER=llvm) sizes=5 tier=llvm
    [[ -z ${XD_TEST_FULL:-} ]] || sizes='0 1 9'
fi

run() { # PROGRAM INPUT PASSES ROUTINES
    sed -E -e "s/^[0-9]+( +NUMBER OF VALUES OF N)/$(wc -w <<<"$sizes")\1/" \
        -e "s/^[0-9 ]+ (VALUES OF N)/$sizes \1/" \
        -e "/ T PUT F/{/^(cblas_)?.($4) /I!s/ T PUT/ F PUT/}" "$testers/$2" >input
    env "${settings[@]}" XD_GEMM_PRINT=0 LD_LIBRARY_PATH="$testers" LD_PRELOAD="$library" "$testers/$1" <input >output 2>&1
    if [[ $2 == *.in ]]; then cat "${2%.in}.out" >>output; fi
    # A complex GEMV has no shape in the registry.
    if [[ $(grep -c PASSED output) != "$3" ]] || grep -qE 'FAIL|FATAL|ILLEGAL|XD ERROR|NOT DETECTED|INSTEAD' output ||
        { [[ $1 != *2*[cz] && $1 != x[cz]*2 ]] && ! grep -q "event=tier tier=$tier" output; }; then
        cat output
        exit 1
    fi
    grep PASSED output
}

run "xblat3$letter" "${letter}blat3.in" 6 'gemm|syrk|syr2k'
run "x${letter}cblat3" "${letter}in3" 9 'gemm|syrk|syr2k'
run "xblat2$letter" "${letter}blat2.in" 2 gemv
run "x${letter}cblat2" "${letter}in2" 3 gemv
