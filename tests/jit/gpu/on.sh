#!/usr/bin/env bash
# Runs a test on these drivers. Usage: on.sh DRIVER[,DRIVER] STAND_IN_FOLDER COMMAND...
#   old, new   the system's lavapipe, or conda-forge's; each under its validation layer
#   cuda       the stand-in
# XD_TEST_HARDWARE=1 puts the machine's own drivers in place of `new` and `cuda`.
# XD_TEST_NO_SKIP=1 makes a skip a failure.
# XD_TEST_SLOW_KERNELS=1 takes the smallest sample, except on hardware and with XD_TEST_FULL.
set -uo pipefail
fetched=${XDG_CACHE_HOME:-$HOME/.cache}/xd-gpu
drivers=$1 stand_in=$2
shift 2

skip() {
    echo "SKIP $drivers: $1"
    exit $((${XD_TEST_NO_SKIP:-0} ? 1 : 77))
}

use_lavapipe() { # PREFIX HOW_TO_GET_IT
    export VK_ICD_FILENAMES=$1/share/vulkan/icd.d/lvp_icd.$HOSTTYPE.json VK_LAYER_PATH=$1/share/vulkan/explicit_layer.d
    [[ -e $VK_ICD_FILENAMES ]] || VK_ICD_FILENAMES=${VK_ICD_FILENAMES/.$HOSTTYPE/}
    [[ -e $VK_ICD_FILENAMES && -e $VK_LAYER_PATH/VkLayer_khronos_validation.json ]] || skip "$2"
    unset VK_DRIVER_FILES
    export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
}

for driver in ${drivers//,/ }; do
    case $driver,${XD_TEST_HARDWARE:-0} in
    old,0) use_lavapipe /usr "needs mesa-vulkan-drivers and vulkan-validationlayers" ;;
    new,0)
        use_lavapipe "$fetched" "needs conda-forge's lavapipe, which tools/dev fetches where there is micromamba"
        export XD_TEST_COOPMAT=1
        ;;
    cuda,0) export CUDA_PATH=$stand_in LD_LIBRARY_PATH=$stand_in${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} ;;
    esac
done

if [[ ${XD_TEST_SLOW_KERNELS:-} && ! ${XD_TEST_FULL:-} && ${XD_TEST_HARDWARE:-0} == 0 ]]; then export XD_TEST_LIGHT=1; fi

output=$("$@" 2>&1)
status=$?
printf '%s\n' "$output"
if grep -qE 'Validation (Error|Warning)|VUID-|^stand-in' <<<"$output"; then
    echo "the validation layer or the stand-in objects"
    exit 1
fi
if ((status == 77 && ${XD_TEST_NO_SKIP:-0})); then exit 1; fi
exit $status
