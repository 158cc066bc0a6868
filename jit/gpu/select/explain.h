/* A device's part of <xd/explain.h>. Call these functions on the worker, with the device open. One
 * that returns false has filled in `reason`. */
#ifndef XD_JIT_GPU_SELECT_EXPLAIN_H
#define XD_JIT_GPU_SELECT_EXPLAIN_H

#include "jit/gpu/device/device.h"

/* Writes to `out` the plan of each tier that is eligible for the request. */
bool xd_gpu_describe(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                     xd_reason_t *reason);

/* Returns the code of the first eligible variant that is not a vendor's library. The caller frees
 * it. The device must have the operation `list`. */
bool xd_gpu_list(const xd_tier_t *tier, const xd_request_t *request, xd_listing_t listing,
                 char **code, xd_reason_t *reason);

#endif
