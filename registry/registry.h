/* The two levels of a registry: configs for exact shapes, and the slots that they share. Shapes
 * that come here have been checked. */
#ifndef XD_REGISTRY_REGISTRY_H
#define XD_REGISTRY_REGISTRY_H

#include "registry/config.h"
#include "registry/table.h"
#include "registry/warmup.h"

struct xd_registry_t {
    xd_table_t configs, slots;
    xd_chain_t *chain;
    xd_registry_t *next; /* among those that are open */
    atomic_bool reported_full;
    _Atomic uint64_t traced_calls; /* of shapes with no slot */
    xd_warmup_t warmup;
};

typedef struct {
    xd_key_t key;
    xd_gemm_config_t config;
} xd_entry_t;

/* Makes a registry of zeroed storage. */
void xd_registry_open(xd_registry_t *registry, xd_chain_t *chain);

/* Frees all that it holds, but not the storage. */
void xd_registry_close(xd_registry_t *registry);

XD_INLINE xd_slot_t *xd_registry_find_slot(xd_registry_t *registry, const xd_gemm_shape_t *shape) {
    const xd_key_t key = xd_slot_key(shape);
    return xd_table_find(&registry->slots, &key);
}

XD_INLINE xd_gemm_config_t *xd_registry_find_config(xd_registry_t *registry,
                                                    const xd_gemm_shape_t *shape) {
    const xd_key_t key = xd_config_key(shape);
    xd_entry_t *entry = xd_table_find(&registry->configs, &key);
    return entry ? &entry->config : NULL;
}

/* Finds or adds a slot. NULL at the cap, or if memory is exhausted. */
xd_slot_t *xd_registry_slot(xd_registry_t *registry, const xd_gemm_shape_t *shape);

/* The same for a shape that nobody holds a config of, which gets a slot only once it is hot. Until
 * then this counts the use, and returns NULL. */
xd_slot_t *xd_registry_warm(xd_registry_t *registry, const xd_gemm_shape_t *shape);

/* Finds or adds a config. NULL if memory is exhausted. */
xd_gemm_config_t *xd_registry_config(xd_registry_t *registry, const xd_gemm_shape_t *shape);

/* Counts uses of a config's slot, if it has one. Fails if a pinned tier does not hold it. */
xd_status_t xd_registry_use(const xd_gemm_config_t *config, uint64_t uses);

#endif
