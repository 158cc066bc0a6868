#!/bin/sh
# Writes a C file with a table of files; see jit/gpu/device/shaders.h. Usage: embed.sh TABLE [FILE]...
# SPIR-V is known by its file's name, and source by its folder's and its own.
set -eu
table=$1
shift
echo '#include "jit/gpu/device/shaders.h"'
number=0
for file; do
    echo "static _Alignas(4) const unsigned char file_$((number += 1))[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done
echo "const xd_shader_t ${table}[] = {"
number=0
for file; do
    name=${file##*/}
    [ "${name##*.}" = spv ] || name=$(basename "$(dirname "$file")")/$name
    echo "{\"$name\", file_$((number += 1)), sizeof file_$number - 1},"
done
echo '{NULL, NULL, 0}};'
