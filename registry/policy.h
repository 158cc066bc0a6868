/* When a problem is promoted, as pure functions. Times are in nanoseconds. A problem's heat is the
 * estimated time of all its uses so far. One that has finished its warm-up with little heat is
 * called lukewarm: it is compiled only while the budget of compile time lasts. */
#ifndef XD_REGISTRY_POLICY_H
#define XD_REGISTRY_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* In a process. Each may take two mappings, and Linux allows 65,530 by default. */
    XD_MAX_KERNELS = 16384,
    XD_MAX_SLOTS = 65536, /* in a registry */
    /* Lukewarm problems get a quarter of each cap, so as not to crowd out later, hotter ones. */
    XD_LUKEWARM_SHARE = 4,
    XD_COMPILE_COST = 10000000,
    XD_PROVEN_HEAT = 1000000, /* from here on a problem is served whatever the budget */
    /* A problem must be this many times hotter to be worth an offloading build, with its probes. */
    XD_OFFLOAD_COST = 1000,
    XD_FULL_BUDGET = 250000000, /* the compile time that lukewarm problems may take at once */
    /* Tuning has a budget of its own, which starts empty, so that a short run never pays for it. */
    XD_TUNING_COST = 3 * XD_COMPILE_COST,
};

/* Whether the warm-up is over, for a problem of which one call costs `cost`. */
static inline bool xd_policy_hot(uint64_t uses, double cost, int warmup) {
    return uses >= (uint64_t)warmup || cost > XD_COMPILE_COST;
}

/* Whether a problem that only one-shot calls use gets a slot in a registry that has `slots`. */
static inline bool xd_policy_admits(double heat, size_t slots) {
    return slots < (heat >= XD_PROVEN_HEAT ? XD_MAX_SLOTS : XD_MAX_SLOTS / XD_LUKEWARM_SHARE);
}

/* Whether the worker builds a queued problem now, with nobody waiting for it. */
static inline bool xd_policy_builds(double heat, double budget, int kernels) {
    return heat >= XD_PROVEN_HEAT || (budget > 0 && kernels < XD_MAX_KERNELS / XD_LUKEWARM_SHARE);
}

/* The budget after `elapsed` more time has passed. It refills at 3% of one core. */
static inline double xd_policy_refill(double budget, double elapsed) {
    const double refilled = budget + 0.03 * elapsed;
    return refilled < XD_FULL_BUDGET ? refilled : XD_FULL_BUDGET;
}

/* The budget for tuning after the program has computed for `busy` more time, of which it gets 2%.
 */
static inline double xd_policy_refill_tuning(double budget, double busy) {
    const double refilled = budget + 0.02 * busy;
    return refilled < 2 * XD_TUNING_COST ? refilled : 2 * XD_TUNING_COST;
}

#endif
