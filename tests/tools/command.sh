#!/usr/bin/env bash
# The xd command, as a user runs it. Usage: command.sh XD cpu|cuda [LIBXDBLAS BLAS_PROGRAM]
set -euo pipefail
trap 'echo "line $LINENO failed" >&2' ERR
xd=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XD_CACHE=1 XD_CACHE_DIR=$scratch/cache VK_ICD_FILENAMES=/nonexistent
unset VK_DRIVER_FILES

says() { # PATTERN ARGUMENT...
    "$xd" "${@:2}" >"$scratch/out"
    grep -E -- "$1" "$scratch/out" || { cat "$scratch/out" && false; }
}

holds() { # PYTHON_EXPRESSION ARGUMENT...
    "$xd" --json "${@:2}" | python3 -c "import json, sys; x = json.load(sys.stdin); assert ($1), x"
}

refuses() { # STATUS MESSAGE ARGUMENT...
    local status=0
    "$xd" --json "${@:3}" >"$scratch/out" 2>"$scratch/errors" || status=$?
    cat "$scratch/errors"
    [[ $status == "$1" && ! -s $scratch/out && $(<"$scratch/errors") == *"$2"* ]]
}

if [[ $2 == cuda ]]; then
    holds '"cuda-f64: matrix" in x["shapes"][0]["gates"][1]["plan"] and "mma.sync" in x["shapes"][0]["ptx"]' \
        explain 64x64x64 --ptx
    holds 'x["checks"]["cuda-wmma"]["outcome"] == x["checks"]["cublas"]["outcome"] == "passed"' selftest
    exit
fi
export CUDA_VISIBLE_DEVICES=

says '^  warm SHAPES' --help
says '^xd [0-9]+\.[0-9]+\.[0-9]+$' --version
holds 'x["version"]' --version
refuses 2 'no command "frob"' frob
refuses 2 'near "--frob"' info --frob
refuses 2 'warm does not take --ir' warm 4x4x4 --ir
refuses 2 'explain needs a shape' explain
refuses 2 'cache does not take "purge"' cache purge

says '^llvm +usable' info
XD_NUM_THREADS=1 says '^threads +1, from (XD_NUM_THREADS|the build)' info
XD_NUM_THREADS=1 holds 'x["threads"] == 1 and x["threads_source"]' info
holds 'x["tiers"]["llvm"]["usable"] and not x["tiers"]["cuda-f64"]["usable"] and x["cuda"]["reason"]' info
XD_MODULE_PATH=/nonexistent says '^llvm +absent: no LLVM module' info
XD_REQUIRE_ISA=frob refuses 1 frob info

says 'llvm +passes: one function for 23 x 23 x 23' explain 23x23x23
says '^  chosen +[0-9.]+ ns  one function for 13 x' explain 13x13x13
holds '[c["chosen"] for c in x["shapes"][0]["candidates"] if c["nanoseconds"] > 0].count(True) == 1' explain 23x23x23
says '^f32 NN 5x5x5 on' explain 5x5x5 f32
holds '[(s["type"], s["m"], s["beta"]) for s in x["shapes"]] == [("f32", 5, 0), ("f64", 4, 1), ("c64", 3, 1)]' \
    explain 5x5x5 f32 TN beta=0 4 4 4 c64,3x3x3
refuses 1 '5x5x5 f33: there is no such file' explain 5x5x5 f33
says 'llvm +declines: intensity 25.0' explain 300x300x300
holds '"define" in x["shapes"][0]["ir"] and ".globl" in x["shapes"][0]["asm"] and x["shapes"][0]["tier"] == "llvm"' \
    explain 5x13x13,f32,TN --ir --asm
refuses 1 '--ptx: ' explain 64x64x64 --ptx
refuses 1 'k is missing' explain 23x23
refuses 1 'Is a directory' warm "$scratch"
refuses 1 'larger than 16 MB' warm /dev/zero
printf 'm;n;k\n4;4;4\n5;five;5\n' >"$scratch/bad"
refuses 1 'bad: line 3: n is "five"' warm "$scratch/bad"
refuses 1 'line 1: k is 200000' warm - <<<'4x4x200000 i8'

holds 'x["cache"]["files"] == 0' cache clear
printf '\xef\xbb\xbfM;N;K\r\n4;4;4\r\n300;300;300\r\n' >"$scratch/list"
says '^\[2/2\] f64 NN 300x300x300: generic, since intensity' warm "$scratch/list"
holds '(x["compiled"], x["found"]) == (0, 2)' warm - <"$scratch/list"
says '^ +2 files' cache
XD_CACHE=0 refuses 1 'XD_CACHE=0' warm 4x4x4

# Once the cache is warmed from a trace, the program that printed the trace compiles nothing.
export XD_GEMM_JIT_WARMUP=1
XD_CACHE=0 XD_GEMM_PRINT=0 "$4" 2>"$scratch/trace"
holds 'x["compiled"] > 0' warm "$scratch/trace"
XD_GEMM_PRINT=0 "$4" 2>&1 | grep -E 'event=cache loaded=[1-9][0-9]* compiled=0'
unset XD_GEMM_JIT_WARMUP

holds 'x["shapes"][0]["blas"][0]["ratio"] > 0 and x["shapes"][1]["blas"][0]["ratio"] is None' \
    bench 7x5x6,c32,CN,ldb=9 4x4x4,i8 --blas "$3"
says '^f64 NN 7x5x6 +llvm +[0-9]' bench 7x5x6
holds '[(t["call"], t["operands"]) for t in x["shapes"][0]["times"] if t["seconds"] > 0] ==
    [(c, o) for o in ("cache", "memory") for c in ("xd_gemm_call", "xd_gemm")]' bench 27x25x26
refuses 1 'has no dgemm_' bench 4x4x4 --blas libm.so.6
refuses 1 'too many to time' bench 99999x99999x9

printf '%%%%MatrixMarket matrix coordinate real general\r\n9 8 2\r\n1 1 2\r\n9 3 -1\r\n' >"$scratch/op.mtx"
cp "$scratch/op.mtx" "$scratch/op.txt"
says '9 x 8 with 2 nonzeros, whose zeros are skipped; times 40 columns' explain "$scratch/op.txt"
holds '[(o["type"], o["columns"], o["order"], o["beta"], o["gates"][0]["passed"], "define" in o["ir"]) for o in x["operators"]] ==
    [("f32", 9, "column-major", 1, True, True)] and len(x["shapes"]) == 1' \
    explain "$scratch/op.mtx" f32 columns=9 column-major beta=1 4x4x4 --ir
holds '[t["operands"] for t in x["operators"][0]["times"] if min(t["ratios"]["dense"], t["ratios"]["1"]) > 0] == ["cache", "memory"]' \
    bench "$scratch/op.mtx" columns=400 --blas "$3"
holds 'x["compiled"] == 1' warm "$scratch/op.mtx" columns=24
refuses 1 'columns must be a whole number' explain "$scratch/op.mtx" columns=2.5
refuses 1 'absent.mtx: No such file' explain absent.mtx
echo '10 1 1' >>"$scratch/op.mtx"
refuses 1 'op.mtx: line 5: the file has more than the 2 entries' explain "$scratch/op.mtx"
truncate -s 300M "$scratch/op.mtx"
refuses 1 'larger than 256 MB' bench "$scratch/op.mtx"

says 'llvm +passes: a batch: [0-9]+ items? at a time' explain gesv 4x2 f32
holds '[(s.get("kind"), s["n"], s["tier"]) for s in x["shapes"]] ==
    [("potrf", 3, "llvm"), (None, 4, "llvm"), ("trsm", 40, "generic")]' \
    explain potrf 3 uplo=U 4x4x4 trsm,40x2,side=R
refuses 1 'gesv takes no uplo' explain gesv 4 uplo=U
refuses 1 'a solve takes only f64 and f32' warm inverse 4 c64
holds '"llvm.sqrt" in x["shapes"][0]["ir"]' explain posv 2 --ir
holds '(x["compiled"], x["found"]) == (2, 0)' warm getrs 3 trans=T
holds '(x["compiled"], x["found"]) == (0, 2)' warm - <<<'getrs 3x1 trans=T'
holds '[(t["call"], t["operands"]) for t in x["shapes"][0]["times"] if t["seconds"] > 0] ==
    [(c, o) for o in ("cache", "memory") for c in ("xd_solve_strided", "xd_solve_call")]' bench potrs 12
refuses 1 "lacks LAPACK's routines for getrf f64 4" bench getrf 4 --blas libm.so.6

holds '(x["passed"], x["failed"]) == (3, 0) and x["checks"]["cublas"]["reason"]' selftest
if XD_REQUIRE_ISA=frob "$xd" selftest; then exit 1; fi
