/* A chain says how a problem is served: which tiers are tried for it, with which options, and what
 * runs it until one of them has built a kernel. A chain must outlive every registry that uses it.
 * Once it is in use only its links change, on the worker, so any thread may read it. */
#ifndef XD_REGISTRY_CHAIN_H
#define XD_REGISTRY_CHAIN_H

#include "registry/base/settings.h"
#include "registry/problem/options.h"
#include "registry/tier.h"

enum { XD_MAX_TIERS = 16 };

/* A tier in a chain, with what came of opening it. */
typedef struct {
    const xd_tier_t *tier;
    atomic_bool tried; /* once it is set, `opened` and `failure` are valid */
    bool opened;
    xd_reason_t failure;
} xd_link_t;

/* The tiers of the CPU, best first, and then those that offload, best first. */
typedef struct {
    int count;
    xd_link_t links[XD_MAX_TIERS];
    const xd_tier_t *named; /* by a setting or by the call; may be NULL */
    bool required; /* only `named` may run a problem; otherwise tiers are tried from it on */
    bool pinned;   /* there is no warm-up, and a problem that no link builds is an error */
} xd_tier_list_t;

/* What serves a problem while it warms up. */
typedef struct {
    xd_kernel_t kernel; /* runs any problem of the chain, and needs no build */
    /* A slot's `entry` while it is `counting`: it calls xd_note_use, and then the active kernel. It
     * may be NULL if the kind's callers do both themselves, and never read `entry`. */
    xd_entry_fn *counting;
    /* The same while only the slot's meter is on: it calls the active kernel between xd_begin_uses
     * and xd_end_uses, as must all of the kind's callers that do not read `entry`. If it is NULL,
     * the meter stays off and the slot goes on counting instead. */
    xd_entry_fn *sampling;
    /* A quicker `sampling` that runs `kernel` itself, and counts nothing for the summary. Most
     * shapes of most programs stay on it for good. It may be NULL. */
    xd_entry_fn *sampling_kernel;
    /* A quicker `sampling` for a slot whose meter is `summarised`. It may be NULL. */
    xd_entry_fn *summarising;
} xd_fallback_t;

/* How many threads the CPU would give to work of this many nanoseconds. Only tiers that offload ask
 * it, to know what they have to beat. */
typedef int xd_thread_policy_fn(double nanoseconds);

struct xd_chain {
    int number; /* below 65,536, and different for each chain of a kind: it is part of every key */
    xd_tier_list_t tiers;
    xd_kernel_options_t options;
    xd_fallback_t fallback;
    xd_thread_policy_fn *threads;
    const void *context; /* for its tiers */
};

/* Whether every hot problem is to be built whatever that saves, while its caller waits. */
static inline bool xd_chain_is_eager(const xd_chain_t *chain) {
    return chain->tiers.pinned || xd_settings()->wait;
}

/* On the worker: opens the tier of a link, unless that has been tried. */
void xd_chain_open(xd_chain_t *chain, int link);

/* The intensity gate, for the `accept` of tiers that generate small kernels. */
bool xd_request_passes_gate(const xd_request_t *request, xd_reason_t *reason);

/* Sets the last error to say that XD_REQUIRE_TIER cannot be honoured, and returns its status. */
xd_status_t xd_refuse_pin(const char *reason);

/* As xd_refuse_pin, for a chain whose tier is required, whether by XD_REQUIRE_TIER or by the call
 * itself. */
xd_status_t xd_refuse_required(const xd_chain_t *chain, const char *reason);

#endif
