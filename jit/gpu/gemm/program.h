/* A variant's kernels for one shape, and their launches over a batch that lies on the device. */
#ifndef XD_JIT_GPU_GEMM_PROGRAM_H
#define XD_JIT_GPU_GEMM_PROGRAM_H

#include "jit/gpu/device/lease.h"
#include "jit/gpu/gemm/plan.h"

typedef struct {
    xd_gpu_plan_t plan; /* its variant is NULL in an empty program */
    void *multiply, *scan;
} xd_program_t;

/* All during a visit. A build that fails leaves the program empty; a discard does too, and first
 * waits for `queue`, as `finish` does. */
bool xd_program_build(xd_program_t *program, xd_device_t *device, const xd_variant_t *variant,
                      const xd_gemm_shape_t *shape, xd_reason_t *reason);
void xd_program_discard(xd_program_t *program, const xd_device_t *device, xd_queue_t *queue);

/* Queues a batch. If the variant has a spread, this first waits for a scan of A and B; it declines
 * with XD_ERROR_UNAVAILABLE, and C untouched, what that cannot take. */
bool xd_program_run(const xd_program_t *program, xd_lease_t *lease, const xd_batch_t *batch);

#endif
