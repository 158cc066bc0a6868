#!/usr/bin/env bash
# Checks that includes run one way: lib -> jit -> registry -> include, with no cycle between any
# folders. It then plants faults in a copy of the sources, to show that it would notice them.
# Usage: layers.sh SOURCE_ROOT
set -uo pipefail
export LC_ALL=C
cd "$1" || exit
layers=(registry jit lib tools)
directive='^\s*#\s*include\s*'

# The checks below work on the current folder, and print nothing unless they find a fault.

forbid() { # PATTERN PATH...
    grep -rnP "$directive$1" "${@:2}" 2>&1 | sed 's/^/not allowed: /'
}

check_rules() {
    forbid '["<](\.\./)*(registry|jit|lib|tests|tools)/' include tools
    forbid '["<](\.\./|jit/|lib/|tests/|tools/)' registry
    forbid '["<](\.\./|lib/|tests/|tools/)' jit
    forbid '["<](\.\./|tests/|tools/)' lib
    forbid '"(registry/|jit/|lib/(?!blas/))' lib/blas
    forbid '"(registry/|jit/|lib/(?!blas/|python/))' lib/python lib/compat/libxs
    forbid '(<llvm|"jit/llvm/emit/)' include registry lib tools jit/llvm/plan jit/llvm/module/{loader.[ch],module.h}
    forbid '<(vulkan/|cuda\.h|nvrtc|cublas)' include registry lib tools jit/gpu jit/llvm jit/{cuda,vulkan}/tiers.[ch]
    forbid '"jit/(cuda|vulkan)/' jit/gpu
    forbid '"jit/(cuda|vulkan)/(context|loader)' lib
    forbid '["<](include|registry|jit|lib)/' shaders
}

# Prints "FOLDER HEADER_FOLDER FILE HEADER" for each `#include "..."` that leaves its folder. Like
# the compiler, it looks beside the including file first. A header that a macro names is not seen.
list_edges() {
    local file header
    grep -roP --include='*.[ch]' "$directive\"\K[^\"]+" "${layers[@]}" | while IFS=: read -r file header; do
        [[ ! -e ${file%/*}/$header ]] || header=$(realpath -s --relative-to=. "${file%/*}/$header")
        [[ ${file%/*} == "${header%/*}" ]] || echo "${file%/*} ${header%/*} $file $header"
    done | sort
}

# tsort names the folders of each cycle on stderr, a line for each, after a line that ends in ":".
check_cycles() {
    local edges cycle
    edges=$(list_edges)
    { cut -d' ' -f1,2 <<<"$edges" | uniq | tsort >/dev/null; } 2>&1 |
        awk '{ printf "%s", /:$/ ? "\n" : " " $NF } END { print "" }' | grep . | while read -r cycle; do
        echo "cycle: $cycle"
        awk -v folders=" $cycle " 'index(folders, " " $1 " ") && index(folders, " " $2 " ") && !seen[$1, $2]++ {
            print "    " $3 " includes " $4 }' <<<"$edges"
    done
}

list_faults() {
    local folder
    for folder in "${layers[@]}"; do
        grep -rqP --include='*.[ch]' "$directive\"" "$folder" || echo "no sources in $folder"
    done
    check_rules
    check_cycles
}

status=0
faults=$(list_faults 2>&1)
if [[ -n $faults ]]; then
    echo "$faults"
    status=1
fi

expect_fault() { # PATTERN
    [[ $(list_faults 2>&1) =~ $1 ]] && return
    echo "a planted fault went unnoticed: $1"
    status=1
}

scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
cp -r include shaders "${layers[@]}" "$scratch" && cd "$scratch" || exit

mkdir -p registry/planted lib/planted/{one,two}
echo '#include "lib/planted/one/one.h"' >registry/planted/upwards.c
expect_fault 'not allowed: registry/planted/upwards.c'
echo '#include "lib/planted/two/two.h"' >lib/planted/one/one.h
echo '#include "lib/planted/one/one.h"' >lib/planted/two/two.c
expect_fault 'cycle: lib/planted/(one|two) lib/planted/(one|two)'
find jit -name '*.[ch]' -delete
expect_fault 'no sources in jit'
exit $status
