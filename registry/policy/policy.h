/* When a problem is promoted, as pure functions. Times are in nanoseconds. docs/promotion.md gives
 * the rules for users.
 *
 * A problem's heat is the estimated time of all its uses so far. Its missed saving is the time that
 * those uses would have saved if they had had the kernel. */
#ifndef XD_REGISTRY_POLICY_POLICY_H
#define XD_REGISTRY_POLICY_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* In a process. Each may take two mappings, and Linux allows 65,530 by default. */
    XD_MAX_KERNELS = 16384,
    XD_MAX_SLOTS = 65536, /* in a registry */
    /* One-shot problems with less heat than XD_PROVEN_HEAT get only this many of the slots, so as
     * not to crowd out later, hotter ones. */
    XD_UNPROVEN_SLOTS = XD_MAX_SLOTS / 4,
    XD_PROVEN_HEAT = 1000000,
    /* So many problems that differ only in their leading dimensions get kernels of their own. Later
     * ones share a kernel. */
    XD_OWN_KERNELS = 4,

    XD_COMPILE_COST = 8000000,
    XD_OPEN_COST = 20000000,      /* of loading the compiler */
    XD_OFFLOAD_COST = 1000000000, /* of a build for a GPU, with its probes */
    XD_TUNING_COST = 10 * XD_COMPILE_COST,

    /* A problem is expected to be used this many times as often again as it has been so far. */
    XD_EXPECTED_REUSE = 2,
    /* The time of a spare core counts for this many times less than the program's own. */
    XD_SPARE_DISCOUNT = 5,
    /* With a spare core, the first hot problems of a process are built whatever they save. */
    XD_FREE_BUILDS = 8,
    /* What a run may spend beyond its balance, on kernels that earlier runs have missed. */
    XD_ADVANCE = 50000000,
    /* A kernel's savings go to the balance until they have covered its price this many times. */
    XD_REPAYMENTS = 8,
    /* They also stop once the savings would pay for all builds so far and this much more, since
     * counting them slows a kernel's calls by a few percent. */
    XD_SURPLUS = 32 * XD_COMPILE_COST,
    XD_KERNEL_BYTES = 2048, /* of the code of a typical compact plan */
    XD_FEW_KERNELS = 64,    /* as many first plans as fill the smallest L2 */
};

/* Whether the warm-up is over, for a problem of which one call costs `cost`. */
static inline bool xd_policy_hot(uint64_t uses, double cost, int warmup) {
    return uses >= (uint64_t)warmup || cost > XD_COMPILE_COST;
}

/* Whether a problem that only one-shot calls use gets a slot in a registry that has `slots`. */
static inline bool xd_policy_admits(double heat, size_t slots) {
    return slots < (heat >= XD_PROVEN_HEAT ? XD_MAX_SLOTS : XD_UNPROVEN_SLOTS);
}

/* What is known of a kernel that could be built. */
typedef struct {
    double price;           /* the time to build it */
    double missed, earlier; /* its missed saving in this process, and in earlier ones */
    bool ready;             /* it only has to be loaded */
    bool offloads;
} xd_prospect_t;

/* What the process can spend on builds now. */
typedef struct {
    bool spare_core;
    int builds;     /* so far, of those that nobody has waited for */
    double balance; /* from xd_policy_balance */
} xd_budget_t;

/* The missed saving in this process from which the kernel is expected to cover its price. It may be
 * negative. */
static inline double xd_policy_break_even(const xd_prospect_t *kernel, bool spare_core) {
    const int discount = spare_core && !kernel->offloads ? XD_SPARE_DISCOUNT : 1;
    return kernel->ready ? 0 : kernel->price / XD_EXPECTED_REUSE / discount - kernel->earlier;
}

/* Whether earlier processes alone have missed enough for the kernel to cover its price. */
static inline bool xd_policy_is_overdue(const xd_prospect_t *kernel) {
    return !kernel->ready && xd_policy_break_even(kernel, false) <= 0;
}

static inline bool xd_policy_builds_freely(xd_budget_t budget) {
    return budget.spare_core && budget.builds < XD_FREE_BUILDS;
}

/* Whether the savings of the process's build number `build`, from 1, go to the balance. Estimates
 * assume that a kernel's code is in the caches, and kernels that overfill L2 push each other out.
 */
static inline bool xd_policy_credits(int build, int64_t l2_bytes) {
    return build <= XD_FEW_KERNELS || build <= l2_bytes / XD_KERNEL_BYTES;
}

/* A quarter of what kernels are estimated to have `saved`, less what builds have `spent`. Where
 * hundreds of kernels take turns, they have been measured to save a third of their estimates. */
static inline int64_t xd_policy_surplus(int64_t saved, int64_t spent) {
    return saved / 4 - spent;
}

/* The time that builds may still take from a program that has no spare core: 2% of the time for
 * which it has `computed`, and its `surplus`. So a run loses at most that much, even if it ends
 * just after a build. */
static inline double xd_policy_balance(double computed, int64_t surplus) {
    return 0.02 * computed + (double)surplus - XD_OPEN_COST;
}

/* What the balance must hold beyond one price before builds resume, while so many are waiting for
 * it. A build that follows another finds the compiler in the caches, and so is faster. */
static inline double xd_policy_reserve(int waiting) {
    enum { BURST = 4 };
    return waiting > 1 ? ((waiting < BURST ? waiting : BURST) - 1.0) * XD_COMPILE_COST : 0;
}

/* Whether the worker builds a kernel now, with nobody waiting for it. A kernel that offloads needs
 * no balance, since it must have been missed for a long time, and then gains far more. */
static inline bool xd_policy_builds(const xd_prospect_t *kernel, xd_budget_t budget) {
    if (kernel->ready || xd_policy_builds_freely(budget))
        return true;
    const double advance = xd_policy_is_overdue(kernel) ? XD_ADVANCE : 0;
    return kernel->missed >= xd_policy_break_even(kernel, budget.spare_core) &&
           (budget.spare_core || kernel->offloads || budget.balance + advance >= kernel->price);
}

/* Tuning has a budget of its own, which starts empty, so that a short run never pays for it. This
 * is that budget after the program has computed for `busy` more time. */
static inline double xd_policy_refill_tuning(double budget, double busy, bool spare_core) {
    const double refilled = budget + (spare_core ? 0.02 : 0.005) * busy;
    return refilled < 2 * XD_TUNING_COST ? refilled : 2 * XD_TUNING_COST;
}

#endif
