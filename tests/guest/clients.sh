#!/usr/bin/env bash
# Whole programs, each in a setting that a cluster has.
# Usage: clients.sh LIB_FOLDER TIER affinity|mpi|plugins|static|valgrind|cp2k
# LIB_FOLDER is the build's, and TIER is the one that a small hot shape reaches in it.
set -euo pipefail
trap 'echo "line $LINENO failed" >&2' ERR
lib=$(realpath "$1") tier=$2 source=$(realpath "$(dirname "$0")/../..")
drop_in=$lib/blas/libxdblas.so
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset XD_NUM_THREADS OMP_NUM_THREADS

need() { # COMMAND PACKAGE
    command -v "$1" >/dev/null && return
    echo "SKIP $1: needs $2"
    exit 77
}

build_client() {
    cc -I"$source/include" "$source/tests/guest/client.c" -L"$lib" -Wl,-rpath,"$lib" -lxd -pthread -lm -ldl -o client
}

case $3 in
affinity)
    for setting in OMP_PROC_BIND=true OMP_PLACES=cores GOMP_CPU_AFFINITY=0; do
        diff <(env "$setting" grep Cpus_allowed /proc/self/status) \
            <(env "$setting" LD_PRELOAD="$drop_in" grep Cpus_allowed /proc/self/status)
    done
    ;;
mpi)
    need mpirun.openmpi openmpi-bin
    /usr/bin/python3 -c 'import numpy' 2>/dev/null || need NumPy python3-numpy
    # Each rank prints its affinity after products that are large, and hot.
    cat >rank.py <<'END'
import numpy, os
for n in [300] + 20 * [9]:
    assert (numpy.ones((n, n)) @ numpy.ones((n, n)) == n).all()
os.write(1, f"{os.environ['OMPI_COMM_WORLD_RANK']} {sorted(os.sched_getaffinity(0))}\n".encode())
END
    ranks() { # BINDING PRELOAD
        mpirun.openmpi --allow-run-as-root --oversubscribe -np 2 --bind-to "$1" -x LD_PRELOAD="$2" -x XD_GEMM_PRINT=0 \
            -x OMP_PROC_BIND=true -x LD_LIBRARY_PATH="/usr/lib/$(cc -print-multiarch)/blas" /usr/bin/python3 rank.py 2>trace | sort
    }
    for binding in none hwthread:overload-allowed; do
        ranks "$binding" '' >without
        ranks "$binding" "$drop_in" | tee with
        diff without with
        (($(wc -l <with) == 2 && $(grep -c 'event=shape.*mnk=9x9x9' trace) == 2))
    done
    ;;
plugins)
    # Each plugin brings its own library of a common name, with a symbol that the system's lacks.
    build_client
    echo 'void newer(void) {}' >newer.c
    echo 'void newer(void); void use(void) { newer(); }' >plugin.c
    for name in libgomp.so.1 libz.so.1 libzstd.so.1 libstdc++.so.6; do
        cc -shared -fPIC newer.c -Wl,-soname,"$name" -o "own-$name"
        mkdir "with-$name"
        mv "own-$name" "with-$name/$name"
        cc -shared -fPIC plugin.c "with-$name/$name" -Wl,-rpath,"$scratch/with-$name" -o "with-$name/plugin.so"
    done
    ./client "$scratch"/with-*/plugin.so | tee /dev/stderr | grep -qx "8 on $tier"
    ;;
static)
    [[ $tier != generic ]] || echo "SKIP static, in part: the refusal of the LLVM tier needs LLVM"
    for kind in -static -static-pie; do
        cc -I"$source/include" "$source/tests/guest/client.c" "$lib/libxd.a" "$kind" -pthread -lm -ldl -o client 2>/dev/null
        XD_MODULE_PATH=$lib XD_GEMM_PRINT=999 XD_GEMM_GPU_THRESHOLD=0 XD_GEMM_JIT_WARMUP=1 ./client 2>trace | grep -x '8 on generic'
        [[ $tier == generic ]] || grep 'refused_by=llvm reason="the program is linked statically' trace
    done
    ;;
valgrind)
    need valgrind valgrind
    build_client
    for _ in compiled cached; do
        XD_CACHE=1 XD_CACHE_DIR=$scratch/cache valgrind -q --leak-check=full --error-exitcode=1 ./client | grep -x "8 on $tier"
    done
    ;;
cp2k)
    need cp2k.psmp cp2k
    # The benchmark's input, with 8 molecules unless the run is a full one.
    cells='2 2 2'
    [[ -z ${XD_TEST_FULL:-} ]] || cells='3 3 3'
    sed "s/3 3 3/$cells/" "$source/tools/bench/water.inp" >water.inp
    energy() { # PRELOAD
        OMP_NUM_THREADS=2 OMP_PROC_BIND=true XD_GEMM_PRINT=0 LD_PRELOAD=$1 CP2K_DATA_DIR=/usr/share/cp2k \
            cp2k.psmp -i water.inp 2>trace | tee output | awk '/ENERGY\| Total FORCE_EVAL/ { print $NF }'
    }
    without=$(energy '') with=$(energy "$drop_in")
    echo "the energy is $with with xd, and $without without it"
    grep -E 'threads for this process +2' output
    grep -m1 "event=shape.* tier=$tier" trace
    awk -v x="$with" -v y="$without" 'BEGIN { exit !(y < 0 && (x - y) ^ 2 < 1e-18) }'
    ;;
esac
