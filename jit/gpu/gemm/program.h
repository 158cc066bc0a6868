/* A program is a variant's kernels for one shape. It runs batches whose operands lie on the device.
 * Its owner must discard it; until then, several threads may run it, each with its own lease. Call
 * these functions in a device scope. */
#ifndef XD_JIT_GPU_GEMM_PROGRAM_H
#define XD_JIT_GPU_GEMM_PROGRAM_H

#include "jit/gpu/device/lease.h"
#include "jit/gpu/gemm/segment.h"

typedef struct {
    xd_gpu_plan_t plan; /* plan.variant is NULL in an empty program */
    void *multiply, *scan;
} xd_program_t;

/* Call under the build lock. On failure it fills in `reason`, and leaves the program empty. */
bool xd_program_build(xd_program_t *program, xd_device_t *device, const xd_variant_t *variant,
                      const xd_gemm_shape_t *shape, xd_epilogue_kind_t epilogue,
                      xd_reason_t *reason);
/* Waits for `queue`, or for the whole device if that is NULL, and frees the kernels; they leak if
 * the wait fails. It leaves the program empty, and accepts an empty one. */
void xd_program_discard(xd_program_t *program, const xd_device_t *device, xd_queue_t *queue);

/* Queues a batch, whose config has the program's kind of epilogue and any bias on the device. A
 * failure fills in lease->reason. If xd_variant_spread is not 0, this first scans A and B and waits
 * for the result. If their values are out of the variant's range, it declines with
 * XD_ERROR_UNAVAILABLE, and C is untouched. */
bool xd_program_run(const xd_program_t *program, xd_lease_t *lease, const xd_batch_t *batch);

/* The bounds within which the program needs a batch to be cut. Needs no device scope. */
xd_bounds_t xd_program_bounds(const xd_program_t *program, const xd_device_t *device,
                              const xd_batch_t *batch);

/* As xd_program_run, for a batch whose segments were cut within those bounds, and uploaded. It does
 * not read the batch's lists. With `kept` NULL, it is xd_program_run. */
bool xd_program_run_kept(const xd_program_t *program, xd_lease_t *lease, const xd_batch_t *batch,
                         const xd_kept_segments_t *kept);

#endif
