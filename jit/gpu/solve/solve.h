/* Solves on operands that lie on the CUDA device. A function that returns false has filled in
 * `reason`. */
#ifndef XD_JIT_GPU_SOLVE_SOLVE_H
#define XD_JIT_GPU_SOLVE_SOLVE_H

#include "jit/gpu/solve/launch.h"

/* The functions of xd_tier_t; the device is the tier's `context`. The chain's fallback must have an
 * xd_cpu_solve_fn as its XD_ENTRY_CALL, for the probe. */
bool xd_gpu_accept_solve(const xd_request_t *request, xd_reason_t *reason);
bool xd_gpu_build_solve(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason);
bool xd_gpu_describe_solve(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                           xd_reason_t *reason);
bool xd_gpu_list_solve(const xd_tier_t *tier, const xd_request_t *request, xd_listing_t listing,
                       char **code, xd_reason_t *reason);

/* Checks the arrays, and queues the batch on this thread's stream. `kernel` is NULL for a problem
 * with nothing to compute, and then only `info` is cleared. Any thread may call this. */
bool xd_gpu_run_solves(xd_device_t *device, const xd_kernel_t *kernel,
                       const xd_resident_solves_t *batch, xd_reason_t *reason);

#endif
