#include "registry/slot.h"

#include "registry/base/clock.h"
#include "registry/base/settings.h"
#include "registry/host/openmp.h"
#include "registry/policy.h"
#include "registry/trace/profile.h"
#include "registry/trace/trace.h"
#include "registry/worker.h"

#include <fenv.h>
#include <stdlib.h>

static atomic_int kernels;

int xd_kernel_count(void) {
    return kernels;
}

xd_slot_t *xd_slot_create(const xd_registry_t *registry, xd_chain_t *chain,
                          const xd_gemm_shape_t *shape, uint64_t uses) {
    xd_slot_t *slot = calloc(1, sizeof *slot);
    if (!slot)
        return NULL;
    slot->key = xd_key(shape, chain->number, chain->exact);
    slot->request = xd_request(chain, shape);
    slot->request.slot = slot;
    slot->registry = registry;
    slot->cost = xd_product_cost(&slot->request.product);
    atomic_init(&slot->entry, chain->counting);
    atomic_init(&slot->kernel, &chain->fallback);
    atomic_init(&slot->counting, true);
    atomic_init(&slot->uses, uses);
    return slot;
}

static void discard(xd_kernel_t *kernel) {
    if (!kernel->tier)
        return;
    if (kernel->tier->discard)
        kernel->tier->discard(kernel);
    kernel->tier = NULL;
    kernels--;
}

void xd_slot_discard_cpu_kernel(xd_slot_t *slot) {
    discard(&slot->built);
}

void xd_slot_destroy(xd_slot_t *slot) {
    discard(&slot->built);
    discard(&slot->built_offload);
    free(slot->refusal);
    free(slot);
}

void xd_slot_refuse(xd_slot_t *slot, const xd_tier_t *tier, const char *reason) {
    if (*reason)
        xd_trace_refusal(&slot->request.shape, tier->name, xd_slot_cpu_kernel(slot)->tier->name,
                         reason);
    if (slot->request.chain->pinned && !slot->refusal)
        slot->refusal = strdup(reason);
}

void xd_slot_settle(xd_slot_t *slot) {
    if (!xd_tracing() && (xd_slot_is_built(slot) || !slot->request.chain->pinned)) {
        slot->entry = xd_slot_active_kernel(slot)->call;
        slot->counting = false;
    }
    slot->state = XD_SLOT_SETTLED;
}

void xd_slot_withdraw(xd_slot_t *slot) {
    slot->offload = NULL;
    if (!xd_slot_is_counting(slot))
        slot->entry = xd_slot_cpu_kernel(slot)->call;
}

/* The first link from `link` on whose tier accepts the slot; the chain's length if none does. */
static int first_accepting(xd_slot_t *slot, int link) {
    const xd_chain_t *chain = slot->request.chain;
    for (; link < chain->count; link++) {
        const xd_link_t *next = &chain->links[link];
        if (next->tier->offloads ? slot->built_offload.tier || (slot->stacked && !slot->called)
                                 : slot->built.tier != NULL)
            continue;
        xd_reason_t reason = {.text = ""};
        if (next->tier->accept(&slot->request, &reason)) {
            if (kernels >= XD_MAX_KERNELS)
                xd_decline(&reason, "the cap of %d kernels is reached", XD_MAX_KERNELS);
            else if (next->tried && !next->opened)
                reason = next->failure;
            else
                break;
        }
        xd_slot_refuse(slot, next->tier, reason.quiet ? "" : reason.text);
    }
    return link;
}

static void build_with(xd_slot_t *slot, const xd_tier_t *tier) {
    xd_reason_t reason;
    xd_kernel_t kernel = {.tier = tier};
    const double start = xd_now();
    const bool built = tier->build(&slot->request, &kernel, &reason);
    if (!tier->offloads) /* which tell their own stages apart */
        xd_profile_add(XD_STAGE_BUILD, start);
    if (!built) {
        xd_slot_refuse(slot, tier, reason.text);
        return;
    }
    kernels++;
    if (tier->offloads) {
        slot->built_offload = kernel;
        slot->offload = &slot->built_offload;
    } else {
        slot->built = kernel;
        slot->kernel = &slot->built;
    }
    xd_trace_promotion(&slot->request.shape, kernel.tier->name, slot->uses, xd_now() - start);
}

bool xd_slot_build(xd_slot_t *slot) {
    const xd_chain_t *chain = slot->request.chain;
    slot->link = first_accepting(slot, slot->link);
    if (slot->link < chain->count && chain->links[slot->link].tried) {
        build_with(slot, chain->links[slot->link].tier);
        slot->link = first_accepting(slot, slot->link + 1);
    }
    return slot->link < chain->count;
}

void xd_slot_promote(xd_slot_t *slot, bool wait) {
    if (slot->state == XD_SLOT_SETTLED)
        return;
    fenv_t callers; /* the gates' arithmetic is not to show in the caller's flags */
    feholdexcept(&callers);
    if (!xd_worker_running())
        xd_find_openmp_places();
    xd_lock();
    if (slot->state == XD_SLOT_COLD) {
        /* Asked here, so that a program whose shapes are all declined never starts the worker. */
        slot->link = first_accepting(slot, slot->link);
        if (slot->link < slot->request.chain->count)
            xd_worker_enqueue(slot);
        else
            xd_slot_settle(slot);
    }
    xd_worker_start();
    if (wait)
        xd_worker_await(slot);
    xd_unlock();
    fesetenv(&callers);
}

void xd_slot_demote(xd_slot_t *slot) {
    xd_chain_t *chain = slot->request.chain;
    xd_lock();
    xd_worker_pause();
    if (slot->built.tier == chain->links[0].tier) {
        slot->kernel = &chain->fallback;
        slot->entry = chain->counting;
        slot->counting = true;
        slot->state = XD_SLOT_COLD;
        slot->urgent = false;
        slot->link = 0;
        discard(&slot->built);
    }
    slot->link = (int)xd_max(1, slot->link);
    xd_unlock();
}

void xd_slot_count(xd_slot_t *slot, uint64_t uses) {
    const xd_slot_state_t state = slot->state;
    if (state == XD_SLOT_SETTLED)
        return;
    uses += atomic_fetch_add_explicit(&slot->uses, uses, memory_order_relaxed);
    const xd_settings_t *settings = xd_settings();
    const bool pinned = slot->request.chain->pinned, wait = pinned || settings->wait;
    /* A queued slot is without a worker in the child of a fork, or if it was too cool to keep one.
     */
    const bool orphaned =
        !xd_worker_running() && xd_policy_may_build((double)uses * slot->cost, kernels);
    if (state == XD_SLOT_COLD ? pinned || xd_policy_hot(uses, slot->cost, settings->warmup)
                              : wait || orphaned)
        xd_slot_promote(slot, wait);
}
