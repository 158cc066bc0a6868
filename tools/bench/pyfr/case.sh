# shellcheck shell=bash
# A case for PyFR, which its test and its benchmark share.
case_folder=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
environment=${XDG_CACHE_HOME:-$HOME/.cache}/xd-pyfr # from fetch_pyfr in tools/setup.sh
pyfr=$environment/bin/pyfr
loader=() # may name a dynamic loader and its options, for a library that needs another C library
export PYFR_OMP_CACHE_DIR=$environment/kernels

# Writes the mesh and the settings to the current folder.
prepare_case() { # CELLS_ALONG_AN_EDGE ORDER STEPS
    awk -v n="$1" -f "$case_folder/mesh.awk" >cube.msh
    sed "s/@ORDER@/$2/; s/@STEPS@/$3/" "$case_folder/wave.ini" >wave.ini
    "$pyfr" import cube.msh cube.pyfrm
}

# Prints two integrals over the cube at the end: the squares of the error of the density, and of its change.
run_case() { # LIBRARY
    rm -f integrals.csv
    PYFR_XSMM_LIBRARY_PATH=$1 "${loader[@]}" "$environment/bin/python" "$pyfr" run -b openmp cube.pyfrm wave.ini &&
        tail -n 1 integrals.csv | awk -F, '{ print $2, $3 }'
}
