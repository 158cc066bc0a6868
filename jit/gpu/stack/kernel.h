/* The kernels of shaders/common/stack.h. Each is built when it is first needed, is kept only if it
 * passes its probe, and then lasts as long as the process.
 *
 * Any thread may call these functions, outside a device scope. `config` is one for operands on the
 * device, and its sizes are ignored. A refusal fills in `reason`, and goes into the trace. */
#ifndef XD_JIT_GPU_STACK_KERNEL_H
#define XD_JIT_GPU_STACK_KERNEL_H

#include "jit/gpu/ops/fixed_kernel.h"
#include "jit/gpu/stack/tile.h"

/* The device on which a config's operands lie. */
xd_device_t *xd_config_device(const xd_gemm_config_t *config);

/* Opens the device, and tells whether the config's type and accuracy, and any pin, allow these
 * kernels there. */
bool xd_stack_kernels_suit(const xd_gemm_config_t *config, xd_reason_t *reason);

/* The kernel of a tile, or NULL. It may wait for a build. Call it after xd_stack_kernels_suit. */
const xd_fixed_kernel_t *xd_stack_kernel(const xd_gemm_config_t *config, xd_stack_tile_t tile,
                                         xd_reason_t *reason);

/* If events are traced, writes a line for a call of `items` items. */
void xd_trace_device_run(const char *event, const xd_gemm_config_t *config, const char *tier,
                         int64_t items, int64_t launches);

#endif
