/* The interface between the registry and whatever makes kernels. A tier is a constant table of
 * functions that lasts as long as the process. Each function that returns false has filled in its
 * `reason`; declining is no error, and the problem then goes to the chain's next tier. */
#ifndef XD_REGISTRY_TIER_H
#define XD_REGISTRY_TIER_H

#include "registry/policy/payback.h"
#include "registry/problem/problem.h"

#include <stdatomic.h>
#include <stdio.h>
#include <xd/explain.h>

typedef struct xd_tier xd_tier_t;
typedef struct xd_chain xd_chain_t;

/* Any entry point of a kernel. Each kind of problem says which it has and what their true types
 * are, and its callers cast to those. The registry never calls one. */
typedef void xd_entry_fn(void);

/* Stands where an entry point must not be NULL, for a kind whose callers never jump to it. */
xd_entry_fn xd_unused_entry;

/* Place 0 holds the entry point that runs one problem, which every kernel has. */
enum { XD_ENTRY_CALL = 0, XD_MAX_ENTRY_POINTS = 13 };

typedef struct {
    const xd_tier_t *tier;
    /* NULL where the tier has built none, and callers then do without. They are atomic because the
     * tier's `tune` and `extend` set them while calls run. */
    _Atomic(xd_entry_fn *) entry[XD_MAX_ENTRY_POINTS];
    void *state;      /* the tier's own, until its `discard` */
    bool provisional; /* set by `build`, to ask for a later call of `tune` */
    /* Set by `build`: bit i says that `extend` can add entry point i. */
    unsigned lazy_entries;
    /* For a `tune` that returns false: those of `lazy_entries` that would gain more than the
     * kernel loses elsewhere. A slot whose callers want one stays on the kernel, or returns to it.
     */
    unsigned decisive_entries;
    /* Nanoseconds in each use, against the fallback. The registry sets it to the tier's estimate
     * before `build`, and the tier may replace that by a measurement. */
    _Atomic float saving;
} xd_kernel_t;

XD_INLINE xd_entry_fn *xd_entry_point(const xd_kernel_t *kernel, int place) {
    return atomic_load_explicit(&kernel->entry[place], memory_order_acquire);
}

/* What a tier is asked to build. It is valid only during that call. */
typedef struct {
    xd_problem_t problem; /* unless the chain is exact, other uses may have other scalars */
    xd_chain_t *chain;
    struct xd_slot *slot; /* whose CPU kernel an offloading tier has to beat; NULL for `describe` */
} xd_request_t;

struct xd_tier {
    const char *name;
    /* Whether to try this problem. It may run on a caller's thread with the registry's lock held,
     * so it must be quick and load nothing. It skips its speed gates if the chain is pinned. The
     * trace leaves out a reason that is empty or quiet. */
    bool (*accept)(const xd_request_t *request, xd_reason_t *reason);
    /* Runs on the worker before the first build of each chain, and loads what the tier needs. May
     * be NULL. */
    bool (*open)(const xd_tier_t *tier, const xd_chain_t *chain, xd_reason_t *reason);
    /* Runs on the worker. `kernel` comes zeroed but for its `saving` and its `tier`, which it may
     * replace by a more specific one. */
    bool (*build)(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason);
    /* Runs on the worker, at most once, for a provisional kernel on the CPU that is in use. It may
     * replace the entry points by faster ones, but the old ones must stay valid until `discard`.
     * Returns false if the chain's fallback is faster still. */
    bool (*tune)(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason);
    /* Runs on the worker when a caller has missed the entry point at `place`, which is one of the
     * kernel's `lazy_entries`, and at most once for each. It may add others with it. */
    bool (*extend)(const xd_request_t *request, xd_kernel_t *kernel, int place,
                   xd_reason_t *reason);
    /* What `extend` would cost and save for `place`, or `build` for XD_ENTRY_CALL. It is called as
     * `accept` is. If it is NULL, a build counts as quick on the CPU, and as slow if the tier
     * offloads. */
    xd_estimate_t (*estimate)(const xd_request_t *request, int place);
    /* Whether one kernel can serve all problems that differ from this one only in their leading
     * dimensions. If so, it sets `general` to the problem for which to build that kernel, whose key
     * is that of no valid problem. It is called as `accept` is, and may be NULL. */
    bool (*generalise)(const xd_problem_t *problem, xd_problem_t *general);
    /* Frees what `build` made. Unless the tier offloads, no build runs meanwhile. May be NULL. */
    void (*discard)(xd_kernel_t *kernel);
    /* For xd_gemm_explain: writes what `build` would plan. Runs on the worker, and may be NULL. */
    bool (*describe)(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                     xd_reason_t *reason);
    /* For xd_gemm_listing: gives the code as text, from malloc. Runs on the worker, and may be
     * NULL. */
    bool (*list)(const xd_tier_t *tier, const xd_request_t *request, xd_listing_t listing,
                 char **code, xd_reason_t *reason);
    /* Its kernel runs on a GPU, and stands beside the slot's CPU kernel, which takes whatever calls
     * it declines. */
    bool offloads;
    void *context; /* for functions that several tiers share; that of a GPU tier is its device */
};

#endif
