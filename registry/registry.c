#include "registry/registry.h"

#include "registry/base/settings.h"
#include "registry/policy.h"
#include "registry/summary.h"
#include "registry/trace/trace.h"
#include "registry/worker.h"

#include <stdlib.h>

static xd_registry_t *open_registries;

void xd_registry_open(xd_registry_t *registry) {
    xd_lock();
    registry->next = open_registries;
    open_registries = registry;
    xd_unlock();
}

static void free_entries(xd_table_t *table) {
    size_t cursor = 0;
    for (xd_entry_t *entry; (entry = xd_table_next(table, &cursor));)
        free(entry);
    xd_table_free(table);
}

void xd_registry_close(xd_registry_t *registry) {
    xd_lock();
    const xd_slot_t *orphan = xd_worker_cancel(registry);
    xd_summarise(registry);
    xd_registry_t **at = &open_registries;
    while (*at != registry)
        at = &(*at)->next;
    *at = registry->next;
    size_t cursor = 0;
    for (xd_slot_t *slot; (slot = xd_table_next(&registry->slots, &cursor));)
        if (slot != orphan)
            xd_slot_discard_cpu_kernel(slot);
    xd_unlock();
    /* A driver may wait for its device before it unloads a kernel. */
    cursor = 0;
    for (xd_slot_t *slot; (slot = xd_table_next(&registry->slots, &cursor));)
        if (slot != orphan)
            xd_slot_destroy(slot);
    free_entries(&registry->configs);
    free_entries(&registry->derived);
    free_entries(&registry->fused);
    xd_table_free(&registry->slots);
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

static xd_slot_t *add_slot(xd_registry_t *registry, xd_chain_t *chain, const xd_gemm_shape_t *shape,
                           const xd_key_t *key) {
    const uint32_t uses = xd_warmup_take(&registry->warmup, xd_key_hash(key));
    xd_slot_t *slot = xd_slot_create(registry, chain, shape, uses);
    if (slot && !xd_table_add(&registry->slots, &slot->key)) {
        xd_slot_destroy(slot);
        return NULL;
    }
    return slot;
}

xd_gemm_config_t xd_registry_copy(xd_registry_t *registry, xd_chain_t *chain,
                                  const xd_gemm_shape_t *shape) {
    const xd_key_t key = xd_key(shape, chain->number, chain->exact);
    xd_slot_t *slot = xd_table_find(&registry->slots, &key);
    if (!slot && registry->slots.count < XD_MAX_SLOTS) {
        xd_lock();
        slot = xd_table_find(&registry->slots, &key);
        if (!slot && registry->slots.count < XD_MAX_SLOTS)
            slot = add_slot(registry, chain, shape, &key);
        xd_unlock();
    }
    if (!slot && xd_tracing() && !atomic_exchange(&registry->reported_full, true))
        xd_trace_refusal(shape, "any", chain->fallback.tier->name,
                         "no slot is left for this and later shapes: the cap, or no memory");
    return xd_config(shape, registry, chain, slot);
}

xd_gemm_config_t xd_registry_warm(xd_registry_t *registry, xd_chain_t *chain,
                                  const xd_gemm_shape_t *shape) {
    const xd_key_t key = xd_key(shape, chain->number, chain->exact);
    if (chain->pinned || xd_table_find(&registry->slots, &key))
        return xd_registry_copy(registry, chain, shape);
    const xd_product_t product = xd_product(shape);
    const double cost = xd_product_cost(&product);
    const uint32_t uses = xd_warmup_count(&registry->warmup, xd_key_hash(&key));
    if (xd_policy_hot(uses, cost, xd_settings()->warmup) &&
        xd_policy_admits(uses * cost, registry->slots.count))
        return xd_registry_copy(registry, chain, shape);
    return xd_config(shape, registry, chain, NULL);
}

static xd_gemm_config_t *out_of_memory(void) {
    xd_fail(XD_ERROR_MEMORY, "out of memory for a config");
    return NULL;
}

static xd_gemm_config_t *find_or_add(xd_table_t *table, xd_key_t key,
                                     const xd_gemm_config_t *config) {
    xd_entry_t *entry = xd_table_find(table, &key);
    if (entry)
        return &entry->config;
    xd_lock();
    if (!(entry = xd_table_find(table, &key)) && (entry = malloc(sizeof *entry))) {
        *entry = (xd_entry_t){key, *config, table->count};
        if (!xd_table_add(table, &entry->key)) {
            free(entry);
            entry = NULL;
        }
    }
    xd_unlock();
    return entry ? &entry->config : out_of_memory();
}

xd_gemm_config_t *xd_registry_config(xd_registry_t *registry, xd_chain_t *chain,
                                     const xd_gemm_shape_t *shape) {
    xd_gemm_config_t config = xd_registry_copy(registry, chain, shape);
    /* Kept without its slot, the config would stay on the floor long after memory has come back. */
    if (!xd_config_slot(&config) && registry->slots.count < XD_MAX_SLOTS)
        return out_of_memory();
    config.flags = chain->exact ? XD_GEMM_FLAG_OWNJIT : XD_GEMM_FLAGS_DEFAULT;
    return find_or_add(&registry->configs, xd_key(shape, chain->number, true), &config);
}

static uint64_t serial_of(xd_gemm_config_t *config) {
    const void *start = (char *)config - offsetof(xd_entry_t, config);
    const xd_entry_t *entry = start;
    return entry->serial;
}

/* An update's tag is made of the number of its chain, and so an alias's begins above those. */
xd_gemm_config_t *xd_registry_alias(const xd_gemm_shape_t *shape, xd_gemm_config_t *target) {
    xd_registry_t *registry = xd_config_registry(target);
    xd_gemm_config_t alias = xd_config(shape, registry, xd_config_chain(target), NULL);
    alias.reserved_word = XD_CONFIG_ALIAS;
    alias.reserved[XD_CONFIG_TARGET].pointer = target;
    return find_or_add(&registry->derived, xd_tagged_key(shape, (1 << 17) + serial_of(target)),
                       &alias);
}

xd_gemm_config_t *xd_registry_keep(const xd_gemm_config_t *update, bool rank_2k) {
    const xd_key_t key =
        xd_tagged_key(&update->shape, (uint64_t)xd_config_chain(update)->number << 1 | rank_2k);
    return find_or_add(&xd_config_registry(update)->derived, key, update);
}

xd_gemm_config_t *xd_registry_fuse(xd_gemm_config_t *bare, const xd_gemm_desc_t *desc) {
    xd_table_t *table = &xd_config_registry(bare)->fused;
    xd_gemm_config_t config = *bare;
    xd_key_t key = {{serial_of(bare)}};
    _Static_assert(1 + XD_CONFIG_SCALE - XD_CONFIG_BIAS == XD_KEY_WORDS, "they fill a key");
    xd_set_epilogue_values(&config, desc);
    memcpy(&key.word[1], &config.reserved[XD_CONFIG_BIAS], sizeof key - sizeof key.word[0]);
    xd_gemm_config_t *found = find_or_add(table, key, &config);
    const void *scale = desc->requantisation.scale;
    if (!found || found->reserved[XD_CONFIG_SCALE].pointer == scale)
        return found;
    /* The scale has no room in that key, so each later one is filed under the first. */
    return find_or_add(table, (xd_key_t){{~serial_of(found), (uintptr_t)scale}}, &config);
}

xd_status_t xd_refuse_pin(const char *reason) {
    return xd_fail(XD_ERROR_UNAVAILABLE, "XD_REQUIRE_TIER=%s cannot be honoured: %s",
                   xd_settings()->tier, reason);
}

xd_status_t xd_refuse_required(const xd_chain_t *chain, const char *reason) {
    return *xd_settings()->tier
               ? xd_refuse_pin(reason)
               : xd_fail(XD_ERROR_UNAVAILABLE, "the tier %s cannot run the call: %s",
                         chain->named->name, reason);
}

static xd_status_t note(const char *event, const xd_gemm_config_t *config, uint64_t items,
                        bool stacked) {
    xd_slot_t *slot = xd_config_slot(config);
    if (slot && !xd_slot_is_counting(slot))
        return XD_OK;
    if (slot) {
        atomic_store_explicit(stacked ? &slot->stacked : &slot->called, true, memory_order_relaxed);
        xd_slot_count(slot, items ? items : 1);
    }
    const xd_chain_t *chain = xd_config_chain(config);
    if (chain->pinned && !(slot && xd_slot_is_built(slot))) {
        const char *why =
            slot && slot->refusal ? slot->refusal : "the shape has no slot: the cap, or no memory";
        return chain->required ? xd_refuse_required(chain, why)
                               : xd_fail(XD_ERROR_UNAVAILABLE,
                                         "the placement on a %s device cannot be honoured: %s",
                                         chain->links[0].tier->name, why);
    }
    xd_trace_use(event, config, items);
    return XD_OK;
}

xd_status_t xd_note_use(const char *event, const xd_gemm_config_t *config, uint64_t items) {
    return note(event, config, items, false);
}

xd_status_t xd_note_stacked(const xd_gemm_config_t *config, uint64_t items) {
    return note("stack", config, items, true);
}
