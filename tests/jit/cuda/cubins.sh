#!/usr/bin/env bash
# Every kernel that claims an architecture compiles for it with no spills, runs on the stand-in, and
# has DMMA or HMMA where they are meant. Usage: cubins.sh ARCHITECTURE PROGRAM
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
PATH=$PATH:${XDG_CACHE_HOME:-$HOME/.cache}/xd-gpu/bin
if ! command -v nvdisasm >/dev/null; then
    echo "SKIP cubins: no nvdisasm; tools/dev fetches one where there is micromamba"
    exit 77
fi
export XD_EMULATE_ARCH=$1
program=$2

check() { # MATRIX_INSTRUCTION SETTING...
    local folder found cubin
    folder=$(mktemp -d -p "$scratch")
    env XD_EMULATE_DUMP="$folder" "${@:2}" "$program" >"$folder/output" 2>&1 || { cat "$folder/output" && exit 1; }
    for cubin in "$folder"/*.cubin; do
        if ! grep -q ' 0 bytes spill stores, 0 bytes spill loads' "${cubin%.cubin}.log"; then
            # xd drops a kernel that spills to fit several blocks, and compiles it again for one.
            grep -E 'minnctapersm ([2-9]|1[0-9])' "${cubin%.cubin}.ptx" || { cat "${cubin%.cubin}.log" && exit 1; }
            continue
        fi
        nvdisasm "$cubin" >>"$folder/code"
    done
    grep -q "sm_$XD_EMULATE_ARCH" "$folder/code"
    found=$({ grep -oE '[DH]MMA' "$folder/code" || echo none; } | sort -u | xargs)
    echo "${*:2}: $found"
    [[ $found == "$1" ]]
}

tensor=none
if [[ $1 == 80 || $1 == 90 ]]; then
    tensor=DMMA
    check none XD_REQUIRE_TIER=cuda-f64 XD_CUDA_MMA=0
fi
check $tensor XD_REQUIRE_TIER=cuda-f64 XD_CUDA_MMA=1
check none XD_REQUIRE_TIER=cuda-f32
check HMMA XD_REQUIRE_TIER=cuda-wmma
check HMMA XD_REQUIRE_TIER=cuda-wmma XD_TEST_ACCURACY=reduced
