/* Cuts a GEMV into launches of its routine. */
#ifndef XD_JIT_GPU_OPS_GEMV_LAUNCH_H
#define XD_JIT_GPU_OPS_GEMV_LAUNCH_H

#include "jit/gpu/ops/fixed_kernel.h"
#include "registry/problem/vector.h"

/* Queues it. These use the lease's first two buffers. */
bool xd_launch_gemv(const xd_fixed_kernel_t *fixed, xd_lease_t *lease, const xd_gemv_t *gemv);

/* Reduces a single real row in one of the modes, and waits. `factor` is that of XD_GEMV_SQUARES. */
bool xd_launch_reduction(const xd_fixed_kernel_t *fixed, xd_lease_t *lease, xd_gemv_t row, int mode,
                         double factor, double *result);

#endif
