/* When a shape is promoted, as pure functions. Times are nanoseconds; a shape's heat is the time
 * that its uses so far have cost, by xd_product_cost. */
#ifndef XD_REGISTRY_POLICY_H
#define XD_REGISTRY_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* In a process. Each may take two mappings, and Linux allows 65,530 by default. */
    XD_MAX_KERNELS = 16384,
    XD_MAX_SLOTS = 65536, /* in a registry */
    /* A shape must be this many times hotter to be worth an offloading build, with its probes. */
    XD_OFFLOAD_COST = 1000,
};

/* The compile time that may be spent on lukewarm shapes at once. */
#define XD_FULL_BUDGET 2.5e8

/* Whether the warm-up is over, for a shape of which one call costs `cost`. */
bool xd_policy_hot(uint64_t uses, double cost, int warmup);

/* Whether a shape that only one-shot calls use gets a slot in a registry that has `slots`. */
bool xd_policy_admits(double heat, size_t slots);

/* Whether the worker builds a queued shape now, with nobody waiting for it. */
bool xd_policy_builds(double heat, double budget, int kernels);

/* Whether it would if the budget were full. */
static inline bool xd_policy_may_build(double heat, int kernels) {
    return xd_policy_builds(heat, XD_FULL_BUDGET, kernels);
}

/* The budget after `elapsed` more time has passed. */
double xd_policy_refill(double budget, double elapsed);

#endif
