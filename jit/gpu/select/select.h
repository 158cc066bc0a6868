/* Selects which of a device's GEMM variants a shape gets. */
#ifndef XD_JIT_GPU_SELECT_SELECT_H
#define XD_JIT_GPU_SELECT_SELECT_H

#include "jit/gpu/select/route.h"

/* Whether the settings and the descriptor allow a variant, and the shape makes it worth building.
 * Any thread may call this. */
bool xd_is_eligible(const xd_device_t *device, const xd_variant_t *variant,
                    const xd_request_t *request);

/* Fills in the reason that holds if no variant is eligible. */
void xd_decline_all_variants(const xd_request_t *request, xd_reason_t *reason);

/* Builds, probes and times the eligible variants. Call on the worker, with a route that is zeroed
 * but for its open device. It sets route->best to the fastest, and route->standby if the fastest
 * cannot take every batch; the route then owns both. For operands on the host, a program that is
 * timed must also beat the CPU at some batch size. If no program is left, this returns false and
 * fills in `reason`. */
bool xd_select_programs(xd_route_t *route, const xd_request_t *request, xd_reason_t *reason);

#endif
