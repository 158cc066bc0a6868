# shellcheck shell=bash
# What tools/dev and the CI scripts share. They source it from the root of the tree.

# The test programs that run on each tier and ISA.
# shellcheck disable=SC2034  # for the scripts that source this one
tier_programs=$(echo tests/lib/tiers/{conformance,batches,syrk,epilogues,types,complex_syrk,vectors,properties,fft} \
    tests/lib/solve/bits tests/lib/bound/products)

# The Meson options of every build that tests run on. A release build would drop the assertions.
# shellcheck disable=SC2034
for_tests=(-Dtests=enabled -Db_ndebug=false)

say() {
    printf '== %s\n' "$*" >&2
}

die() {
    say "$*"
    exit 1
}

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

update_package_lists() {
    if [[ -z ${lists_updated:-} ]]; then
        say "Updating the lists of packages"
        as_root apt-get update -qq >&2 || say "Some lists could not be updated"
        lists_updated=1
    fi
}

is_available() {
    is_installed "$1" && return
    command -v apt-get >/dev/null || return
    update_package_lists
    [[ $(apt-cache policy "$1") == *Candidate:\ [0-9]* ]]
}

# Installs those of these Debian packages that are missing, and says so first.
need_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null; then
        say "No apt-get here; going on as if the equivalents of these were installed: $*"
        return
    fi
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "About to install with apt-get: ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null ||
        die "Could not install: ${missing[*]}"
}

need_build_packages() {
    local llvm='llvm-dev'
    if is_available llvm-19-dev; then llvm='llvm-19-dev'; fi
    need_packages gcc g++ gfortran libc6-dev meson ninja-build pkg-config "$llvm" zlib1g-dev libzstd-dev \
        libxxhash-dev libvulkan-dev glslang-tools
    choose_glslang
}

need_test_packages() {
    need_build_packages
    local libomp=libomp5
    if is_available libomp5-19; then libomp=libomp5-19; fi
    need_packages "$libomp" valgrind gdb libcmocka-dev libblas-dev libblas-test liblapack-test scalapack-mpi-test openmpi-bin \
        python3 python3-dev python3-venv python3-numpy libfftw3-double3 libsimde-dev qemu-user mesa-vulkan-drivers vulkan-validationlayers
    fetch_from_conda xd-gpu "a lavapipe with cooperative matrices, its validation layer and nvdisasm" \
        mesa-lavapipe vulkan-validation-layers cuda-nvdisasm || return 0
    # Names the layer's library by its full path, so that its folder need not be on the library path.
    sed -i "s|\"libVkLayer|\"$fetched/lib/libVkLayer|" "$fetched"/share/vulkan/explicit_layer.d/*.json
}

# fetch_from_conda NAME WHAT PACKAGE...: sets `fetched` to their folder, or says why not and fails.
fetch_from_conda() {
    fetched=${XDG_CACHE_HOME:-$HOME/.cache}/$1
    [[ $(cat "$fetched/complete" 2>/dev/null) != "${*:3}" ]] || return 0
    if ! command -v micromamba >/dev/null; then
        say "Without micromamba, going on without $2"
        return 1
    fi
    say "About to fetch $2 from conda-forge into $fetched"
    rm -rf "$fetched"
    quietly micromamba create -y -p "$fetched" -c conda-forge --override-channels "${@:3}" &&
        echo "${*:3}" >"$fetched/complete"
}

# fetch_from_pypi NAME WHAT REQUIREMENT...: sets `fetched` to a virtual environment with them, or says why not
# and fails.
fetch_from_pypi() {
    fetched=${XDG_CACHE_HOME:-$HOME/.cache}/$1
    [[ $(cat "$fetched/complete" 2>/dev/null) != "${*:3}" ]] || return 0
    say "About to fetch $2 with pip into $fetched"
    rm -rf "$fetched"
    if quietly python3 -m venv "$fetched" && quietly "$fetched/bin/pip" install --retries 1 "${@:3}"; then
        echo "${*:3}" >"$fetched/complete"
    else
        say "Going on without $2"
        return 1
    fi
}

# What builds, lints and races the Python package, and what runs the tests of NumPy's and SciPy's wheels. The linters
# are pinned, so that a release of theirs cannot fail a tree that has passed.
fetch_python() {
    fetch_from_pypi xd-python "NumPy, SciPy and Python's tools" 'pip>=23.1' numpy scipy pytest hypothesis threadpoolctl \
        meson-python ruff==0.17.8 mypy==2.5.0
}

fetch_pyfr() {
    fetch_from_pypi xd-pyfr PyFR pyfr==3.1
}

# Sets `glslang` to a Meson option. Debian 12's own is older than cooperative matrices.
choose_glslang() {
    glslang=-Dglslang=
    glslangValidator --target-env vulkan1.2 -Ishaders -DBITS=32 shaders/vulkan/coopmat.comp \
        -o /dev/null &>/dev/null && return
    if fetch_from_conda xd-glslang "a newer glslang" glslang; then
        glslang+=$fetched/bin/glslang
    else
        say "vulkan-coopmat will be missing: this glslang does not know GL_KHR_cooperative_matrix"
    fi
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    return 1
}

# build FOLDER [MESON OPTION...]: starts afresh if the options, the place or the packages changed.
# `only` may list the targets.
build() {
    local folder=$1 stamp targets
    read -ra targets <<<"${only:-}"
    stamp="$PWD $* ${CC:-} $(cksum /var/lib/dpkg/status 2>/dev/null || true)"
    say "Building in $folder"
    if [[ $(cat "$folder/stamp" 2>/dev/null) != "$stamp" ]]; then
        rm -rf "$folder"
        quietly meson setup "$@" || return
        printf '%s\n' "$stamp" >"$folder/stamp"
    fi
    quietly ninja -C "$folder" "${targets[@]}"
}

# run_tests FOLDER [OPTION OF meson test...]: leaves FOLDER/tally, with a line for each test.
run_tests() {
    local status=0
    rm -f "$1/meson-logs/testlog.txt" "$1/tally"
    meson test -C "$1" --no-rebuild --print-errorlogs "${@:2}" || status=$?
    awk -f tools/tally.awk "$1/meson-logs/testlog.txt" >"$1/tally"
    return $status
}

# Lists what the tallies have skipped or failed, and counts it all. Fails if any test has failed.
summarise() {
    echo
    grep -hv '^passed' "$@" | sort -u
    awk '{ count[$1]++ }
        END {
            printf "%d passed, %d failed, %d skipped\n", count["passed"], count["failed"], count["skipped"]
            exit count["failed"] > 0
        }' "$@"
}

# Fetches the libraries that xd races, or says why not and fails. They need a newer glibc than
# Debian 12 has, so a program that opens them is started by `peers_loader`.
fetch_peers() {
    if [[ $(uname -m) != x86_64 ]]; then
        say "The peers can be fetched only on x86-64; only installed ones can be used"
        return 1
    fi
    fetch_from_conda xd-peers "LIBXSMM, LIBXS, MKL, OpenBLAS, BLIS and FFTW" \
        libxsmm=2 libxs=1 mkl-devel openblas blis fftw sysroot_linux-64=2.39 || return
    peers=$fetched
    local glibc=$peers/x86_64-conda-linux-gnu/sysroot/lib64
    peers_loader=(env)
    if ! printf '%s\n' 'glibc 2.39' "$(getconf GNU_LIBC_VERSION)" | sort -CV; then
        peers_loader=("$glibc/ld-linux-x86-64.so.2" --library-path "$glibc:/usr/lib/x86_64-linux-gnu")
    fi
    export peers peers_loader
}
