#!/usr/bin/env bash
# Every spelling of a routine is exported, and is the function for its width of integers.
# Usage: spellings.sh LIBXDBLAS LIBXDBLAS64
set -euo pipefail
declare -A address

same() { # NAME...
    local name
    for name; do
        [[ ${address[$name]:-missing} == "${address[$1]}" ]] || { echo "$library: $name is not $1" && exit 1; }
    done
}

for library; do
    address=()
    while read -r at _ name; do address[$name]=$at; done < <(nm -D --defined-only "$library")
    for r in {s,d,c,z}{gemm,gemv,syrk,syr2k,gemm_batch,gemm_batch_strided}; do
        same "${r}_64_" "${r}_64" "${r^^}_64" "scipy_${r}_64_"
        same "cblas_${r}64_" "cblas_${r}_64" "scipy_cblas_${r}64_"
        same "${r}_" "$r" "${r^^}"
        if [[ $library == "$1" ]]; then
            same "${r}_" "scipy_${r}_"
            same "cblas_$r" "scipy_cblas_$r"
            [[ ${address[${r}_]} != "${address[${r}_64_]}" && ${address[cblas_$r]} != "${address[cblas_${r}64_]}" ]]
        else
            same "${r}_64_" "${r}_"
            same "cblas_${r}64_" "cblas_$r"
            [[ -z ${address[scipy_${r}_]:-}${address[scipy_cblas_$r]:-} ]] # SciPy's have 32-bit integers
        fi
    done
done
