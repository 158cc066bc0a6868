/* What the `llvm` tiers of problems other than GEMM share. Each makes an xd_flat_plan_t for a
 * problem, and has these functions compile, cache and list it. They are called as the members of an
 * xd_tier_t are. */
#ifndef XD_LIB_TIERS_CPU_FLAT_H
#define XD_LIB_TIERS_CPU_FLAT_H

#include "jit/llvm/plan/flat.h"
#include "registry/chain.h"

/* The `id` for the tier's estimate. It needs no module. */
uint64_t xd_flat_kernel_id(const xd_problem_t *problem);

/* For the tier's `build`: loads the plan's function from the disk cache, or compiles it, and makes
 * it the kernel's XD_ENTRY_CALL. It uses the kernel's `state`. `name` is for perf and gdb. */
bool xd_build_flat(const xd_request_t *request, xd_flat_plan_t plan, const char *name,
                   xd_kernel_t *kernel, xd_reason_t *reason);

/* The tier's `discard`. */
void xd_discard_flat(xd_kernel_t *kernel);

/* For the tier's `list`. */
bool xd_list_flat(xd_flat_plan_t plan, xd_listing_t listing, char **code, xd_reason_t *reason);

#endif
