/* What a generated kernel is expected to cost and to save, before anything has been planned. The
 * functions are the `estimate` and the `generalise` of the LLVM tier; see registry/tier.h. */
#ifndef XD_LIB_TIERS_CPU_ESTIMATE_H
#define XD_LIB_TIERS_CPU_ESTIMATE_H

#include "registry/tier.h"

xd_estimate_t xd_estimate_kernel(const xd_request_t *request, int place);

bool xd_generalise_product(const xd_problem_t *problem, xd_problem_t *general);

#endif
