#!/usr/bin/env bash
# Includes run one way. Usage: layers.sh SOURCE_ROOT
set -euo pipefail
cd "$1"
status=0

forbid() { # PATTERN FOLDER...
    if grep -rnE "^#\s*include\s*$1" "${@:2}"; then
        echo "the includes above are not allowed in: ${*:2}"
        status=1
    fi
}

forbid '["<](\.\./)*(registry|jit|lib|tests|tools)/' include tools
forbid '["<](\.\./|jit/|lib/|tests/|tools/)' registry
forbid '["<](\.\./|lib/|tests/|tools/)' jit
forbid '["<](\.\./|tests/|tools/)' lib
forbid '"(registry|jit|lib/(api|batch|cpu|ops|threads|tiers))/' lib/blas
forbid '(<llvm|"jit/llvm/emit/)' include registry lib tools jit/llvm/plan jit/llvm/module/{loader.[ch],module.h}
forbid '<(vulkan/|cuda\.h|nvrtc|cublas)' include registry lib tools jit/gpu jit/llvm jit/{cuda,vulkan}/tiers.[ch]
forbid '"jit/(cuda|vulkan)/' jit/gpu
forbid '"jit/(cuda|vulkan)/(context|loader)' lib
forbid '["<](include|registry|jit|lib)/' shaders
exit $status
