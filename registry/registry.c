#include "registry/registry.h"

#include "registry/base/memory.h"
#include "registry/base/settings.h"
#include "registry/trace/trace.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

static xd_registry_t *open_registries;

void xd_registry_open(xd_registry_t *registry) {
    xd_lock();
    registry->next = open_registries;
    open_registries = registry;
    xd_unlock();
}

void xd_registry_close(xd_registry_t *registry) {
    xd_lock();
    const xd_job_t *running = xd_worker_cancel(registry);
    xd_summarise(registry);
    xd_registry_t **at = &open_registries;
    while (*at != registry)
        at = &(*at)->next;
    *at = registry->next;
    size_t cursor = 0;
    for (xd_slot_t *slot; (slot = xd_table_next(&registry->slots, &cursor));)
        if (&slot->job != running)
            xd_slot_discard_cpu_kernel(slot);
        else
            xd_slot_keep_borrowed_kernel(slot);
    cursor = 0;
    for (xd_shared_kernel_t *shared;
         (shared = xd_table_next(&registry->shared_kernels, &cursor));) {
        xd_kernel_discard(&shared->kernel);
        free(shared);
    }
    xd_unlock();
    /* A driver may wait for its device before it unloads a kernel. */
    cursor = 0;
    for (xd_slot_t *slot; (slot = xd_table_next(&registry->slots, &cursor));)
        if (&slot->job != running)
            xd_slot_destroy(slot);
    cursor = 0;
    for (xd_handle_t *handle; (handle = xd_table_next(&registry->handles, &cursor));)
        xd_free(handle);
    xd_table_free(&registry->handles);
    xd_table_free(&registry->slots);
    xd_table_free(&registry->shared_kernels);
}

/* Nothing is freed at exit: other threads and later exit handlers may still multiply. */
__attribute__((destructor)) static void summarise_at_exit(void) {
    if (!open_registries || xd_settings()->print != XD_PRINT_SUMMARY)
        return;
    xd_lock();
    for (xd_registry_t *registry = open_registries; registry; registry = registry->next)
        xd_summarise(registry);
    xd_unlock();
}

/* Call with the lock held, for a problem that is getting its slot. Returns NULL if the problem is
 * to have a kernel of its own. */
static xd_shared_kernel_t *shared_kernel(xd_registry_t *registry, const xd_chain_t *chain,
                                         const xd_problem_t *problem) {
    const xd_tier_t *tier = chain->tiers.count ? chain->tiers.links[0].tier : NULL;
    xd_problem_t general;
    if (!tier || !tier->generalise || !tier->generalise(problem, &general))
        return NULL;
    const xd_key_t key = xd_problem_key(&general, chain->number, chain->options.exact);
    xd_shared_kernel_t *shared = xd_table_find(&registry->shared_kernels, &key);
    if (shared || xd_warmup_count(&registry->variants, xd_key_hash(&key), 1) <= XD_OWN_KERNELS ||
        !(shared = malloc(sizeof *shared)))
        return shared;
    *shared = (xd_shared_kernel_t){key, .problem = general};
    if (xd_table_add(&registry->shared_kernels, &shared->key))
        return shared;
    free(shared);
    return NULL;
}

/* Call with the lock held. The slot takes over the uses in the warm-up table, except for the
 * `current` ones, which the caller is about to pass to xd_note_use. */
static xd_slot_t *add_slot(xd_registry_t *registry, xd_chain_t *chain, const xd_problem_t *problem,
                           const xd_key_t *key, uint32_t current) {
    const uint32_t uses = xd_warmup_take(&registry->warmup, xd_key_hash(key));
    xd_slot_t *slot = xd_slot_create(registry, chain, problem, uses > current ? uses - current : 0);
    if (!slot)
        return NULL;
    slot->shared = shared_kernel(registry, chain, problem);
    if (xd_table_add(&registry->slots, &slot->key))
        return slot;
    xd_slot_destroy(slot);
    return NULL;
}

static xd_slot_t *find_or_add_slot(xd_registry_t *registry, xd_chain_t *chain,
                                   const xd_problem_t *problem, uint32_t current) {
    assert(problem->kind->check(problem) == XD_OK);
    const xd_key_t key = xd_problem_key(problem, chain->number, chain->options.exact);
    xd_slot_t *slot = xd_table_find(&registry->slots, &key);
    if (!slot && registry->slots.count < XD_MAX_SLOTS) {
        xd_lock();
        slot = xd_table_find(&registry->slots, &key);
        if (!slot && registry->slots.count < XD_MAX_SLOTS)
            slot = add_slot(registry, chain, problem, &key, current);
        xd_unlock();
    }
    if (!slot && xd_tracing() && !atomic_exchange(&registry->reported_full, true))
        xd_trace_refusal(problem, "any", chain->fallback.kernel.tier->name,
                         "no slot is left for this and later shapes: the cap, or no memory");
    return slot;
}

xd_slot_t *xd_registry_slot(xd_registry_t *registry, xd_chain_t *chain,
                            const xd_problem_t *problem) {
    return find_or_add_slot(registry, chain, problem, 0);
}

xd_slot_t *xd_registry_slot_if_hot(xd_registry_t *registry, xd_chain_t *chain,
                                   const xd_problem_t *problem, uint32_t uses) {
    const xd_key_t key = xd_problem_key(problem, chain->number, chain->options.exact);
    if (chain->tiers.pinned || xd_table_find(&registry->slots, &key))
        return xd_registry_slot(registry, chain, problem);
    const double cost = problem->kind->cost(problem).nanoseconds;
    const uint32_t all = xd_warmup_count(&registry->warmup, xd_key_hash(&key), uses);
    return xd_policy_hot(all, cost, xd_settings()->warmup) &&
                   xd_policy_admits(all * cost, registry->slots.count)
               ? find_or_add_slot(registry, chain, problem, uses)
               : NULL;
}

xd_handle_t *xd_registry_intern(xd_registry_t *registry, const xd_key_t *key, const void *data,
                                size_t size) {
    xd_table_t *table = &registry->handles;
    xd_handle_t *handle = xd_table_find(table, key);
    if (handle)
        return handle;
    xd_lock();
    if (!(handle = xd_table_find(table, key)) && (handle = malloc(sizeof *handle + size))) {
        *handle = (xd_handle_t){*key, table->count + 1};
        memcpy(handle->data, data, size);
        if (!xd_table_add(table, &handle->key)) {
            free(handle);
            handle = NULL;
        }
    }
    xd_unlock();
    return handle;
}

/* For the summary. A slot whose meter is on has its uses counted there. */
static void count_use(const xd_use_t *use) {
    if (use->slot && !use->slot->meter.on)
        use->slot->meter.shared_uses += use->items;
    if (use->slot || use->items == 0)
        return;
    use->registry->cold_calls += use->items;
    use->registry->cold_ns +=
        use->items * xd_integer_part(use->problem->kind->cost(use->problem).nanoseconds);
}

static void trace_use(const xd_use_t *use) {
    static _Atomic uint64_t events;
    if (++events % (uint64_t)xd_settings()->print != 0)
        return;
    const char *tier = xd_active_kernel(use->chain, use->slot)->tier->name;
    if (use->items > 1)
        xd_trace_line(use->event, use->problem, "tier=%s items=%" PRIu64, tier, use->items);
    else
        xd_trace_line(use->event, use->problem, "tier=%s", tier);
}

xd_status_t xd_note_use(const xd_use_t *use) {
    xd_slot_t *slot = use->slot;
    if (slot && !xd_slot_is_counting(slot))
        return XD_OK;
    if (slot) {
        atomic_store_explicit(use->cpu_only ? &slot->used_on_cpu_only : &slot->used_otherwise, true,
                              memory_order_relaxed);
        xd_slot_count(slot, use->items ? use->items : 1);
    }
    const xd_tier_list_t *tiers = &use->chain->tiers;
    if (tiers->pinned && !(slot && xd_slot_is_built(slot))) {
        const char *why =
            slot && slot->refusal ? slot->refusal : "the shape has no slot: the cap, or no memory";
        return tiers->required ? xd_refuse_required(use->chain, why)
                               : xd_fail(XD_ERROR_UNAVAILABLE,
                                         "the placement on a %s device cannot be honoured: %s",
                                         tiers->links[0].tier->name, why);
    }
    if (xd_tracing())
        (xd_summarising() ? count_use : trace_use)(use);
    return XD_OK;
}
