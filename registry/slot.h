/* A slot holds the kernels of one problem in one chain, and counts its uses until it has settled.
 * Only slot.c changes its state:
 *
 *   COLD --hot, and a tier accepts--> QUEUED --no tier is left to try--> SETTLED
 *     \---------hot, and no tier accepts----------------------------------^
 *
 * and xd_slot_demote takes it back to COLD. A provisional kernel is tuned after the slot has
 * settled, which changes only where its calls go. A slot belongs to its registry. Unless a function
 * says otherwise, any thread may call it, without the lock of worker.h. */
#ifndef XD_REGISTRY_SLOT_H
#define XD_REGISTRY_SLOT_H

#include "registry/worker.h"

typedef enum { XD_SLOT_COLD, XD_SLOT_QUEUED, XD_SLOT_SETTLED } xd_slot_state_t;

typedef struct xd_slot {
    xd_key_t key; /* first, as xd_table_t needs it */
    /* Where a call jumps: the chain's `counting`, and once settled the active kernel itself. */
    _Atomic(xd_entry_fn *) entry;
    _Atomic(const xd_kernel_t *) kernel;  /* on the CPU: the chain's fallback, or `built` */
    _Atomic(const xd_kernel_t *) offload; /* NULL, or `built_offload` */
    _Atomic(xd_slot_state_t) state;
    /* False once it has settled, unless calls are traced or its pinned tier refused it. */
    atomic_bool counting;
    /* Which kinds of xd_use_t it has had. Those that are `cpu_only` are no reason to offload. */
    atomic_bool used_on_cpu_only, used_otherwise;
    xd_request_t request;
    xd_kernel_t built, built_offload; /* each has a NULL `tier` until it is built */
    char *refusal;                    /* why a pinned chain has no kernel for it; may be NULL */
    _Atomic uint64_t traced_calls;
    xd_job_t job;    /* its build; `link` is the first tier of the chain that has not declined it */
    xd_job_t tuning; /* of `built`, if that is provisional */
    atomic_bool promoted_by_call; /* by xd_slot_promote_now */
} xd_slot_t;

/* Returns a cold slot that has had `uses` uses, or NULL if memory is exhausted. `registry` may be
 * NULL, for a slot that the caller destroys itself. */
xd_slot_t *xd_slot_create(const xd_registry_t *registry, xd_chain_t *chain,
                          const xd_problem_t *problem, uint64_t uses);

/* Call with the lock held and the worker paused, for a slot that is not in the queue. */
void xd_slot_discard_cpu_kernel(xd_slot_t *slot);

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
