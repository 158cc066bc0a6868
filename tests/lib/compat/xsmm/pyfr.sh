#!/usr/bin/env bash
# PyFR, unmodified, solves a flow on libxdxsmm. Usage: pyfr.sh LIBXDXSMM llvm|generic
set -euo pipefail
library=$(realpath "$1")
# shellcheck source=tools/bench/pyfr/case.sh
source "$(dirname "$0")/../../../../tools/bench/pyfr/case.sh"
if [[ ! -x $pyfr ]]; then
    echo "SKIP PyFR: needs the package, which tools/dev test fetches where it can"
    exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

prepare_case 4 3 100
OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive XD_GEMM_JIT_WARMUP=1 XD_GEMM_PRINT=0 run_case "$library" >result 2>trace ||
    { cat trace && exit 1; }
cat trace result

# The wave has moved by a tenth of its length, and the exact integral of the change is 0.04 (1 - cos(pi / 5)).
# The error of this order on this mesh is 6.6e-8.
awk '{ exit !($1 < 1e-7 && ($2 - 0.00763932) ^ 2 < 1e-14) }' result
[[ -s result ]]
(($(grep -cE "event=shape op=bound_b .* calls=[0-9]{4}" trace) == 5))
grep -E "event=shape op=bound_b .* tier=$2 " trace
