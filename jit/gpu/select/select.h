/* Which of a device's kernels a shape gets. */
#ifndef XD_JIT_GPU_SELECT_SELECT_H
#define XD_JIT_GPU_SELECT_SELECT_H

#include "jit/gpu/select/route.h"

/* Whether the settings and the descriptor allow a variant, and it is worth a build. */
bool xd_is_eligible(const xd_device_t *device, const xd_variant_t *variant,
                    const xd_request_t *request);

/* Builds, probes and races those that are allowed, under the lock of builds. Fills in the fastest
 * and its standby; for operands on the host and no pin, only if they beat the CPU. */
bool xd_select_programs(xd_route_t *route, const xd_request_t *request, xd_lease_t *lease);

#endif
