#include "registry/registry.h"

#include "registry/policy.h"
#include "registry/settings.h"
#include "registry/summary.h"
#include "registry/trace.h"
#include "registry/worker.h"

#include <stdlib.h>

static xd_registry_t *open_registries;

void xd_registry_open(xd_registry_t *registry, xd_chain_t *chain) {
    registry->chain = chain;
    xd_lock();
    registry->next = open_registries;
    open_registries = registry;
    xd_unlock();
}

void xd_registry_close(xd_registry_t *registry) {
    xd_lock();
    xd_worker_cancel(registry);
    xd_summarise(registry);
    xd_registry_t **at = &open_registries;
    while (*at != registry)
        at = &(*at)->next;
    *at = registry->next;
    size_t cursor = 0;
    for (xd_slot_t *slot; (slot = xd_table_next(&registry->slots, &cursor));)
        xd_slot_destroy(slot);
    xd_unlock();

    cursor = 0;
    for (xd_entry_t *entry; (entry = xd_table_next(&registry->configs, &cursor));)
        free(entry);
    xd_table_free(&registry->configs);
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

static xd_slot_t *add_slot(xd_registry_t *registry, const xd_gemm_shape_t *shape) {
    const xd_key_t key = xd_slot_key(shape);
    const uint32_t uses = xd_warmup_take(&registry->warmup, xd_key_hash(&key));
    xd_slot_t *slot = xd_slot_create(registry, registry->chain, shape, uses);
    if (slot && !xd_table_add(&registry->slots, &slot->key)) {
        xd_slot_destroy(slot);
        return NULL;
    }
    return slot;
}

xd_slot_t *xd_registry_slot(xd_registry_t *registry, const xd_gemm_shape_t *shape) {
    xd_slot_t *slot = xd_registry_find_slot(registry, shape);
    if (!slot && registry->slots.count < XD_MAX_SLOTS) {
        xd_lock();
        slot = xd_registry_find_slot(registry, shape);
        if (!slot && registry->slots.count < XD_MAX_SLOTS)
            slot = add_slot(registry, shape);
        xd_unlock();
    }
    if (!slot && xd_tracing() && !atomic_exchange(&registry->reported_full, true))
        xd_trace_refusal(shape, "any", registry->chain->floor.tier->name,
                         "no slot is left for this and later shapes: the cap, or no memory");
    return slot;
}

xd_slot_t *xd_registry_warm(xd_registry_t *registry, const xd_gemm_shape_t *shape) {
    xd_slot_t *slot = xd_registry_find_slot(registry, shape);
    if (slot || registry->chain->pinned)
        return slot ? slot : xd_registry_slot(registry, shape);
    const xd_key_t key = xd_slot_key(shape);
    const xd_product_t product = xd_product(shape);
    const double cost = xd_product_cost(&product);
    const uint32_t uses = xd_warmup_count(&registry->warmup, xd_key_hash(&key));
    if (xd_policy_hot(uses, cost, xd_settings()->warmup) &&
        xd_policy_admits(uses * cost, registry->slots.count))
        return xd_registry_slot(registry, shape);
    return NULL;
}

static xd_gemm_config_t *add_config(xd_registry_t *registry, const xd_gemm_shape_t *shape,
                                    xd_slot_t *slot) {
    xd_entry_t *entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (xd_entry_t){xd_config_key(shape), xd_config(shape, registry, slot)};
    if (xd_table_add(&registry->configs, &entry->key))
        return &entry->config;
    free(entry);
    return NULL;
}

xd_gemm_config_t *xd_registry_config(xd_registry_t *registry, const xd_gemm_shape_t *shape) {
    xd_gemm_config_t *config = xd_registry_find_config(registry, shape);
    if (config)
        return config;
    xd_slot_t *slot = xd_registry_slot(registry, shape);
    if (!slot && registry->slots.count < XD_MAX_SLOTS)
        return NULL; /* the config would stay generic long after memory has come back */
    xd_lock();
    config = xd_registry_find_config(registry, shape);
    if (!config)
        config = add_config(registry, shape, slot);
    xd_unlock();
    return config;
}

xd_status_t xd_registry_use(const xd_gemm_config_t *config, uint64_t uses) {
    xd_slot_t *slot = xd_config_slot(config);
    const xd_chain_t *chain = xd_config_registry(config)->chain;
    if (slot)
        xd_slot_count(slot, uses);
    if (!chain->pinned || (slot && slot->built.tier))
        return XD_OK;
    const char *reason = slot && slot->refusal ? slot->refusal : "no slot or no memory is left";
    return xd_fail(XD_ERROR_UNAVAILABLE, "XD_REQUIRE_TIER=%s cannot be honoured: %s",
                   chain->links[0].tier->name, reason);
}
