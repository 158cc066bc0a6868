/* The llvm tier for solves. Its kernels have the type xd_solve_fn, and are unrolled in full, so it
 * takes only small problems. */
#ifndef XD_LIB_TIERS_SOLVE_LLVM_H
#define XD_LIB_TIERS_SOLVE_LLVM_H

#include "registry/tier.h"

extern const xd_tier_t xd_llvm_solve_tier;

#endif
