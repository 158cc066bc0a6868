/* A slot holds the kernel of one shape, for all scalars of the same classes, and counts its uses
 * until it has settled: cold, then queued, then settled for good. */
#ifndef XD_REGISTRY_SLOT_H
#define XD_REGISTRY_SLOT_H

#include "registry/problem/key.h"
#include "registry/tier.h"

#include <stdatomic.h>

typedef enum { XD_SLOT_COLD, XD_SLOT_QUEUED, XD_SLOT_SETTLED } xd_slot_state_t;

typedef struct xd_slot {
    xd_key_t key;
    _Atomic(xd_call_fn *) entry; /* the chain's counting entry, or the settled kernel's call */
    _Atomic(const xd_kernel_t *) kernel;  /* on the CPU */
    _Atomic(const xd_kernel_t *) offload; /* NULL without one */
    xd_request_t request;
    const xd_registry_t *registry; /* NULL once that is gone */
    double cost;
    xd_kernel_t built, built_offload;
    char *refusal; /* why a pinned chain has no kernel for it; may be NULL */
    _Atomic(xd_slot_state_t) state;
    /* False once it has settled, unless calls are traced or its pinned tier refused it. */
    atomic_bool counting;
    atomic_bool stacked, called; /* who has used it; stacks alone are no reason to offload */
    _Atomic uint64_t uses;
    _Atomic uint64_t traced_calls;
    /* The worker's, under the lock. */
    struct xd_slot *next;
    int link;    /* the first tier of the chain that has not declined it */
    bool urgent; /* someone waits for it */
} xd_slot_t;

/* NULL if memory is exhausted. */
xd_slot_t *xd_slot_create(const xd_registry_t *registry, xd_chain_t *chain,
                          const xd_gemm_shape_t *shape, uint64_t uses);

/* The slot is out of the queue. The first needs the worker paused, and so does the second unless
 * the first has run. */
void xd_slot_discard_cpu_kernel(xd_slot_t *slot);
void xd_slot_destroy(xd_slot_t *slot);

/* Counts uses, and promotes the slot if they make it hot. */
void xd_slot_count(xd_slot_t *slot, uint64_t uses);

/* Ends the warm-up. */
void xd_slot_promote(xd_slot_t *slot, bool wait);

/* Takes the chain's first tier from the slot. If that holds its kernel, the kernel is discarded and
 * the shape warms up again for the others. No call may be running on it. */
void xd_slot_demote(xd_slot_t *slot);

/* Leaves the slot's calls to its CPU kernel for good. They may be running. */
void xd_slot_withdraw(xd_slot_t *slot);

/* Tries the slot's next tier, on the worker. Returns whether another is worth a try. */
bool xd_slot_build(xd_slot_t *slot);

/* Ends the counting, and points calls straight at the slot's holder, under the lock. */
void xd_slot_settle(xd_slot_t *slot);

/* Notes that a tier will not serve this slot. */
void xd_slot_refuse(xd_slot_t *slot, const xd_tier_t *tier, const char *reason);

/* The generated kernels of the process. */
int xd_kernel_count(void);

XD_INLINE bool xd_slot_is_counting(const xd_slot_t *slot) {
    return atomic_load_explicit(&slot->counting, memory_order_acquire);
}

XD_INLINE const xd_kernel_t *xd_slot_cpu_kernel(const xd_slot_t *slot) {
    return atomic_load_explicit(&slot->kernel, memory_order_acquire);
}

XD_INLINE const xd_kernel_t *xd_slot_active_kernel(const xd_slot_t *slot) {
    const xd_kernel_t *offload = atomic_load_explicit(&slot->offload, memory_order_acquire);
    return offload ? offload : xd_slot_cpu_kernel(slot);
}

XD_INLINE bool xd_slot_is_built(const xd_slot_t *slot) {
    return xd_slot_active_kernel(slot) != &slot->request.chain->fallback;
}

#endif
