#!/usr/bin/env bash
# Installs xd, moves the prefix, and builds the README's example against it as C99 and as C++.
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
