/* Copies a batch from the host to the device, and its C back. Each distinct matrix, called a block,
 * is copied once, without the gaps between its columns. An xd_staging_t serves one call on one
 * thread, and borrows the host's batch. A function that returns false has filled in `reason` or
 * lease->reason. */
#ifndef XD_JIT_GPU_RUN_STAGING_H
#define XD_JIT_GPU_RUN_STAGING_H

#include "jit/gpu/device/lease.h"
#include "registry/problem/stack/distinct.h"

typedef struct {
    const xd_batch_t *host;
    /* How many items can run in parallel: their count, divided by the most that update one C. */
    int64_t width;
    xd_batch_t batch; /* on the device, once it has been staged in */
    xd_gemm_config_t config;
    /* Each operand's count of distinct blocks. Unless the batch is strided, `listed` has their host
     * addresses, and `items` each item's device addresses. */
    int64_t blocks[XD_OPERANDS];
    xd_distinct_t listed[XD_OPERANDS];
    xd_address_t (*items)[XD_OPERANDS];
} xd_staging_t;

/* Finds the batch's distinct blocks, without using the device. Fails only if memory is exhausted.
 * Call xd_staging_free in either case. */
bool xd_staging_survey(xd_staging_t *staging, const xd_batch_t *host, xd_reason_t *reason);
void xd_staging_free(xd_staging_t *staging);

/* An estimate of the nanoseconds for allocating the buffers beyond XD_KEPT_BYTES, which every call
 * has to allocate anew. */
double xd_staging_allocation_time(const xd_staging_t *staging);

/* Queues the copies into the lease's buffers, and fills in staging->batch. C is not copied if beta
 * is 0. */
bool xd_stage_in(xd_staging_t *staging, xd_lease_t *lease);

/* Queues the copy of `host`'s bias, if it has one, and makes `staged` use the copy. xd_stage_in
 * does this too. */
bool xd_stage_bias(const xd_gemm_config_t *host, xd_gemm_config_t *staged, xd_lease_t *lease);

/* Waits for the queue, and copies C back. On failure, the host's C is untouched. */
bool xd_stage_out(const xd_staging_t *staging, xd_lease_t *lease);

#endif
