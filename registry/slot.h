/* A slot holds the kernels of one problem in one chain, and follows its uses until it has settled.
 * Only slot.c changes its state:
 *
 *   COLD --hot, and a tier accepts--> QUEUED --no tier is left to try--> SETTLED
 *     \---------hot, and no tier accepts----------------------------------^
 *
 * and xd_slot_demote takes it back to COLD. A slot stays QUEUED for as long as its kernel would not
 * pay. The jobs of upgrade.c improve a kernel after its build, which changes only where calls go.
 *
 * A slot belongs to its registry. Unless a function says otherwise, any thread may call it, without
 * the lock of worker.h. */
#ifndef XD_REGISTRY_SLOT_H
#define XD_REGISTRY_SLOT_H

#include "registry/policy/meter.h"
#include "registry/worker.h"

typedef enum { XD_SLOT_COLD, XD_SLOT_QUEUED, XD_SLOT_SETTLED } xd_slot_state_t;

/* How much a slot deserves a place in a small table that is looked at before the registry. */
typedef enum __attribute__((packed)) {
    XD_RANK_NONE,
    XD_RANK_FREQUENT, /* it has had very many uses, or has settled and counts them no more */
    XD_RANK_PROMOTED, /* it has settled on a CPU kernel of its own */
} xd_slot_rank_t;

/* A kernel for all the slots of a registry whose problems differ only in their leading dimensions.
 * The first of them to be due builds it, and the others borrow it. The registry owns it. */
typedef struct {
    xd_key_t key;         /* first, as xd_table_t needs it */
    xd_problem_t problem; /* from the `generalise` of the chain's first tier */
    xd_payback_t payback;
    xd_kernel_t kernel; /* it has a NULL `tier` until it is built */
} xd_shared_kernel_t;

typedef struct xd_slot {
    xd_key_t key; /* first, as xd_table_t needs it */
    /* Where a call jumps: the chain's `counting` or `sampling`, or the active kernel itself. */
    _Atomic(xd_entry_fn *) entry;
    _Atomic(const xd_kernel_t *) kernel;  /* on the CPU: the chain's fallback, or `built` */
    _Atomic(const xd_kernel_t *) offload; /* NULL, or `built_offload` */
    /* Whether each use must go to xd_note_use: during the warm-up, while uses wait for the build or
     * single events are traced, and if the pinned tier has refused it. */
    atomic_bool counting;
    /* Which kinds of xd_use_t it has had. Those that are `cpu_only` are no reason to offload. */
    atomic_bool used_on_cpu_only, used_otherwise;
    atomic_bool promoted_by_call; /* by xd_slot_promote_now */
    /* Its rank, and the one at which a caller's table of hot slots last considered it. */
    _Atomic(xd_slot_rank_t) rank, offered_rank;
    atomic_uint wanted_entries;   /* bit i: a caller would have used entry point i */
    atomic_uint decisive_entries; /* those of `built`, once its tuning has set them */
    _Atomic(const void *)
        fallback_state; /* NULL at first; the chain's fallback may keep anything here */
    xd_meter_t meter;   /* on while its uses still decide something, or go into the summary */
    _Atomic(xd_slot_state_t) state;
    xd_request_t request;
    xd_kernel_t built, built_offload; /* each has a NULL `tier` until it is built */
    xd_shared_kernel_t *shared;       /* the one that it may borrow, or NULL */
    bool borrows;                     /* `built` is a copy of that kernel */
    unsigned tried_entries;           /* bit i: `extension` has been queued for entry point i */
    int extending;                    /* the latest such i */
    char *refusal;                    /* why a pinned chain has no kernel for it; may be NULL */
    xd_job_t job;    /* its build; `link` is the first tier of the chain that has not declined it */
    xd_job_t tuning; /* of `built`, if that is provisional */
    /* For the chain's `summarising`. They lie between members that calls do not read. */
    xd_tally_t tally;
    _Atomic(xd_entry_fn *) active_entry; /* the active kernel's for a call */
    xd_job_t extension;                  /* adds one of the `lazy_entries` of `built` at a time */
    xd_payback_t payback, offload_payback, extension_payback;
    _Atomic(xd_payback_t *) repaying; /* the account of `built`, while its savings count */
    /* For the summary: the time of its jobs, and its uses before `built` was there. */
    _Atomic int64_t build_ns;
    _Atomic uint64_t uses_before_build;
} xd_slot_t;

/* Returns a cold slot that has had `uses` uses, or NULL if memory is exhausted. `registry` may be
 * NULL, for a slot that the caller destroys itself. */
xd_slot_t *xd_slot_create(const xd_registry_t *registry, xd_chain_t *chain,
                          const xd_problem_t *problem, uint64_t uses);

/* Frees a kernel, unless it has not been built. For one on the CPU, call with the lock held and the
 * worker paused. */
void xd_kernel_discard(xd_kernel_t *kernel);

/* Call with the lock held and the worker paused, for a slot that is not in the queue. */
void xd_slot_discard_cpu_kernel(xd_slot_t *slot);

/* Makes the slot the owner of the shared kernel that it borrows, if any. This is for a slot that
 * outlives its registry because its offloading build, which races that kernel, is still running.
 * Call with the lock held. */
void xd_slot_keep_borrowed_kernel(xd_slot_t *slot);

/* Frees a slot that is not in the queue, with its kernels. If it still has a CPU kernel of its own,
 * call with the lock held and the worker paused. */
void xd_slot_destroy(xd_slot_t *slot);

/* Counts uses, and promotes the slot if they make it hot. */
void xd_slot_count(xd_slot_t *slot, uint64_t uses);

/* Ends the warm-up and queues the build. With `wait`, returns only once the slot has settled. */
void xd_slot_promote(xd_slot_t *slot, bool wait);

/* For xd_gemm_promote: xd_slot_promote with `wait`. xd_worker_await_registry will also wait for the
 * tuning of this slot. */
void xd_slot_promote_now(xd_slot_t *slot);

/* Rules out the chain's first tier for this slot. If that tier has built its kernel, the kernel is
 * discarded and the slot warms up again for the others. No call may be running on it. */
void xd_slot_demote(xd_slot_t *slot);

/* Stops offloading, and leaves the slot's calls to its CPU kernel for good. Other threads may be
 * calling the slot meanwhile. */
void xd_slot_stop_offloading(xd_slot_t *slot);

/* Builds a problem on a pinned chain, outside any registry, and discards the kernel. Returns
 * whether that worked. */
bool xd_try_chain(xd_chain_t *chain, const xd_problem_t *problem, xd_reason_t *reason);

/* Call with the lock held: sets `entry`, `counting` and the meter to suit the slot's state, jobs
 * and kernels. */
void xd_slot_route(xd_slot_t *slot);

/* In upgrade.c; call with the lock held. Queues the jobs that the slot's CPU kernel is ready for.
 * With `urgent`, someone has waited for the build. */
void xd_slot_queue_upgrades(xd_slot_t *slot, bool urgent);

/* In upgrade.c. The slow path of xd_slot_want_entry. */
void xd_slot_request_entry(xd_slot_t *slot, int place);

/* Notes that a caller would use this entry point. If the tier builds the CPU kernel without it but
 * can add it, it does so once that pays. `slot` may be NULL. */
XD_INLINE void xd_slot_want_entry(xd_slot_t *slot, int place) {
    if (slot && !(atomic_load_explicit(&slot->wanted_entries, memory_order_relaxed) >> place & 1))
        xd_slot_request_entry(slot, place);
}

/* All uses since the slot was made, if its meter is `summarised`. */
static inline uint64_t xd_slot_exact_uses(const xd_slot_t *slot) {
    return xd_meter_uses(&slot->meter) + slot->tally.uses;
}

/* Uses that are running. */
typedef struct {
    uint64_t count;
    int64_t start; /* of the clock; 0 unless they are being timed */
} xd_running_t;

/* The slow paths of the two functions below. */
xd_running_t xd_slot_sample(xd_slot_t *slot, uint64_t uses);
void xd_slot_end_sample(xd_slot_t *slot, xd_running_t running);

/* Tells the slot's meter of uses that are about to run. `slot` may be NULL. */
XD_INLINE xd_running_t xd_begin_uses(xd_slot_t *slot, uint64_t uses) {
    return !slot || xd_meter_count(&slot->meter, uses) ? (xd_running_t){0, 0}
                                                       : xd_slot_sample(slot, uses);
}

XD_INLINE void xd_end_uses(xd_slot_t *slot, xd_running_t running) {
    if (running.start)
        xd_slot_end_sample(slot, running);
}

XD_INLINE bool xd_slot_is_counting(const xd_slot_t *slot) {
    return atomic_load_explicit(&slot->counting, memory_order_acquire);
}

XD_INLINE const xd_kernel_t *xd_slot_cpu_kernel(const xd_slot_t *slot) {
    return atomic_load_explicit(&slot->kernel, memory_order_acquire);
}

/* The kernel that calls go to now: the one that offloads if there is one, and else the CPU's. */
XD_INLINE const xd_kernel_t *xd_slot_active_kernel(const xd_slot_t *slot) {
    const xd_kernel_t *offload = atomic_load_explicit(&slot->offload, memory_order_acquire);
    return offload ? offload : xd_slot_cpu_kernel(slot);
}

/* As xd_slot_active_kernel, but a NULL `slot` gives the chain's fallback. */
XD_INLINE const xd_kernel_t *xd_active_kernel(const xd_chain_t *chain, const xd_slot_t *slot) {
    return slot ? xd_slot_active_kernel(slot) : &chain->fallback.kernel;
}

XD_INLINE bool xd_slot_is_built(const xd_slot_t *slot) {
    return xd_slot_active_kernel(slot) != &slot->request.chain->fallback.kernel;
}

#endif
