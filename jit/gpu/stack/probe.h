/* The precision probe of a kernel for stacks. */
#ifndef XD_JIT_GPU_STACK_PROBE_H
#define XD_JIT_GPU_STACK_PROBE_H

#include "jit/gpu/ops/fixed_kernel.h"
#include "jit/gpu/stack/tile.h"

/* Whether the kernel of `tile` matches the CPU, to the config's accuracy, on stacks that xd
 * generates: one in a table, one in lists of indices and, where a kernel can follow them, one in
 * lists of pointers. Call in a build scope. A failure fills in lease->reason. */
bool xd_probe_stack_kernel(const xd_fixed_kernel_t *kernel, const xd_gemm_config_t *config,
                           xd_stack_tile_t tile, xd_lease_t *lease);

#endif
