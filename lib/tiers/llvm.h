/* The LLVM tier: CPU kernels that are generated for one shape, with the bits of the generic tier.
 */
#ifndef XD_LIB_TIERS_LLVM_H
#define XD_LIB_TIERS_LLVM_H

#include "registry/tier.h"

extern const xd_tier_t xd_llvm_tier;

#endif
