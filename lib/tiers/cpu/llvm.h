/* The LLVM tier: CPU kernels that are generated for one shape, and give the same bits as the
 * generic tier. Its contract is that of registry/tier.h. In a build without LLVM it declines every
 * problem. */
#ifndef XD_LIB_TIERS_CPU_LLVM_H
#define XD_LIB_TIERS_CPU_LLVM_H

#include "registry/tier.h"

extern const xd_tier_t xd_llvm_tier;

/* On the worker: fills in a zeroed list for xd_gemm_candidates, if this tier has built a kernel for
 * the slot. */
void xd_llvm_candidates(const struct xd_slot *slot, xd_candidates_t *list);

/* The `open` of xd_llvm_tier, and of the `llvm` tiers of other kinds of problem. */
bool xd_open_llvm_tier(const xd_tier_t *tier, const xd_chain_t *chain, xd_reason_t *reason);

#endif
