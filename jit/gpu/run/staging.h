/* Takes a batch from the host to the device and back. Each distinct block goes once, without the
 * gaps between its columns. */
#ifndef XD_JIT_GPU_RUN_STAGING_H
#define XD_JIT_GPU_RUN_STAGING_H

#include "jit/gpu/device/lease.h"
#include "jit/gpu/gemm/distinct.h"

typedef struct {
    const xd_batch_t *host;
    int64_t width;    /* its items over the most that update one C: how many can run side by side */
    xd_batch_t batch; /* on the device, once it has been staged in */
    xd_gemm_config_t config;
    int64_t blocks[XD_OPERANDS];
    xd_distinct_t listed[XD_OPERANDS];
    xd_address_t (*items)[XD_OPERANDS];
} xd_staging_t;

/* False if memory is exhausted; it is to be freed either way. */
bool xd_staging_survey(xd_staging_t *staging, const xd_batch_t *host, xd_reason_t *reason);
void xd_staging_free(xd_staging_t *staging);

/* A guess at the nanoseconds that go into buffers which are too large to be kept. */
double xd_staging_allocation_time(const xd_staging_t *staging);

bool xd_stage_in(xd_staging_t *staging, xd_lease_t *lease);

/* Writes to the host only when all of C has arrived. */
bool xd_stage_out(const xd_staging_t *staging, xd_lease_t *lease);

#endif
