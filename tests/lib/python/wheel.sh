#!/usr/bin/env bash
# Builds the wheel, installs it in a fresh environment, and tests it outside the tree. With XD_TEST_FULL, it does the
# same with pip's own build from a git URL, with LLVM and without. Exits with 77 if pip cannot fetch what it needs.
set -euo pipefail
trap 'echo "line $LINENO failed" >&2' ERR
cd "$(dirname "$0")/../../.."
source tools/setup.sh
fetch_python || { echo "SKIP the wheel: pip cannot fetch NumPy and meson-python" && exit 77; }
tree=$PWD tools=$fetched
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The system's Meson gives the flags of the other builds, whose objects ccache may have.
MESON=$(command -v meson)
export MESON XD_CACHE=0 PIP_DISABLE_PIP_VERSION_CHECK=1

test_installed() { # TIER
    (cd "$scratch" && XD_TEST_TIER=$1 env/bin/python "$tree/tests/lib/python/run.py" && env/bin/python example.py)
}

# shellcheck disable=SC2016  # the backticks are Markdown's
sed -n '/^```python$/,/^```$/{/^```/!p}' README.md docs/python.md >"$scratch/example.py"
[[ -s $scratch/example.py ]]

say "From a wheel"
quietly "$tools/bin/pip" wheel --no-build-isolation --no-deps --wheel-dir "$scratch" .
"$tools/bin/python" -m venv --without-pip "$scratch/env"
quietly "$tools/bin/pip" --python "$scratch/env/bin/python" install --no-compile "$scratch"/xd-*.whl scipy threadpoolctl
test_installed llvm
# A user's type checker finds the annotations.
(cd "$scratch" && printf 'import xd\nreveal_type(xd.capabilities()["isa"])\n' >typed.py &&
    "$tools/bin/mypy" --python-executable env/bin/python --cache-dir /dev/null typed.py | grep 'Revealed type is ".*str"')

if [[ -z ${XD_TEST_FULL:-} ]]; then
    echo "SKIP the wheel, in part: the builds from a git URL and without LLVM run with XD_TEST_FULL"
    exit
fi
# git takes only what is committed, so the working tree goes into a repository of its own.
git init -q -b main "$scratch/xd"
git --git-dir "$scratch/xd/.git" --work-tree . add -A
git -C "$scratch/xd" -c user.name=test -c user.email=test@invalid commit -q -m tree
for tier in llvm generic; do
    say "From a git URL, for the tier $tier"
    options=()
    [[ $tier == llvm ]] || options=(--config-settings setup-args=-Dllvm=disabled)
    quietly "$tools/bin/pip" --python "$scratch/env/bin/python" install --no-cache-dir --force-reinstall --no-deps \
        "${options[@]}" "git+file://$scratch/xd"
    XD_TEST_FULL='' test_installed $tier
done
