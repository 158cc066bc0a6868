#include "registry/policy.h"

static const double compile_cost = 1e7;
static const double refill_rate = 0.03; /* of one core */

/* A shape that has cost this much is really hot, and is served whatever the budget. */
static const double proven_heat = 1e6;

/* Lukewarm shapes get a quarter of each cap, so that they cannot crowd out later, hotter ones. */
enum { LUKEWARM_SHARE = 4 };

bool xd_policy_hot(uint64_t uses, double cost, int warmup) {
    return uses >= (uint64_t)warmup || cost > compile_cost;
}

bool xd_policy_admits(double heat, size_t slots) {
    return slots < (heat >= proven_heat ? XD_MAX_SLOTS : XD_MAX_SLOTS / LUKEWARM_SHARE);
}

bool xd_policy_builds(double heat, double budget, int kernels) {
    return heat >= proven_heat || (budget > 0 && kernels < XD_MAX_KERNELS / LUKEWARM_SHARE);
}

double xd_policy_refill(double budget, double elapsed) {
    const double refilled = budget + refill_rate * elapsed;
    return refilled < XD_FULL_BUDGET ? refilled : XD_FULL_BUDGET;
}
