#!/usr/bin/env bash
# Checks that each C block of a page occurs verbatim in a program, so that the page shows code that is tested.
# Usage: quoted_code.sh PAGE PROGRAM
set -euo pipefail
program=$(<"$2")
fence='```'
number=0 start=0 blocks=0 status=0

while IFS= read -r line; do
    ((++number))
    if [[ $line == "${fence}c" ]]; then
        start=$number block=$'\n'
    elif ((start)) && [[ $line == "$fence" ]]; then
        if [[ $'\n'$program$'\n' != *"$block"* ]]; then
            echo "$1:$start: this block does not occur in $2"
            status=1
        fi
        ((++blocks))
        start=0
    elif ((start)); then
        block+=$line$'\n'
    fi
done <"$1"

if ((blocks == 0 || start)); then
    echo "$1 has no C block, or one that is not closed"
    status=1
fi
exit $status
