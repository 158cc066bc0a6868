/* The chains of problems whose operands lie on a device, and that only CUDA can run: solves and
 * bound operands. Any thread may call these functions after xd_start. */
#ifndef XD_LIB_TIERS_CUDA_ONLY_H
#define XD_LIB_TIERS_CUDA_ONLY_H

#include "jit/gpu/device/device.h"

extern const xd_tier_t xd_cuda_solve_tier, xd_cuda_operator_tier;

/* Sets the tiers of a zeroed chain. It is pinned to `tier`, one of those two, so its slots are
 * built at their first use. */
void xd_link_cuda_only(xd_chain_t *chain, const xd_tier_t *tier);

/* Fails, sets the last error and traces the refusal, unless `device` is CUDA's. `what` names the
 * kind of problem in the plural. */
xd_status_t xd_require_cuda(const xd_device_t *device, const xd_problem_t *problem,
                            const char *what);

/* False if XD_REQUIRE_TIER names another tier than the one that has such kernels for this type,
 * which is f64 or f32. */
bool xd_pin_admits_cuda_only(xd_data_t type);

#endif
