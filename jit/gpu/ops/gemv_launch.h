/* Cuts a GEMV or a reduction into launches of a fixed kernel, which must match its type and layout.
 * Both functions may overwrite the lease's buffers for A and B, and they fill in lease->reason on
 * failure. */
#ifndef XD_JIT_GPU_OPS_GEMV_LAUNCH_H
#define XD_JIT_GPU_OPS_GEMV_LAUNCH_H

#include "jit/gpu/ops/fixed_kernel.h"
#include "registry/problem/vector.h"

/* Queues a GEMV, and does not wait for it. */
bool xd_launch_gemv(const xd_fixed_kernel_t *fixed, xd_lease_t *lease, const xd_gemv_t *gemv);

/* Reduces a single real row, and waits for the result. `mode` is one of the XD_GEMV_* modes in
 * shaders/common/arguments.h, and `factor` is for XD_GEMV_SQUARES alone. */
bool xd_launch_reduction(const xd_fixed_kernel_t *fixed, xd_lease_t *lease, xd_gemv_t row, int mode,
                         double factor, double *result);

#endif
