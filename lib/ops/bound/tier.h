/* The tiers of bound operands whose zeros are skipped. lib/ops/bound/panels.h describes their
 * kernels. */
#ifndef XD_LIB_OPS_BOUND_TIER_H
#define XD_LIB_OPS_BOUND_TIER_H

#include "registry/chain.h"

extern const xd_tier_t xd_sparse_llvm_tier;

/* The one chain of that kind of problem; NULL if XD_REQUIRE_TIER names a tier that it lacks. Any
 * thread may call it after xd_start. */
xd_chain_t *xd_sparse_chain(void);

#endif
