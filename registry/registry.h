/* The two levels of a registry: configs for exact shapes, and the slots that they share. Shapes
 * that come here have been checked. */
#ifndef XD_REGISTRY_REGISTRY_H
#define XD_REGISTRY_REGISTRY_H

#include "registry/config.h"
#include "registry/table.h"
#include "registry/warmup.h"

struct xd_registry_t {
    xd_table_t configs, slots;
    xd_table_t derived;  /* the configs that have no slot of their own: aliases and updates */
    xd_table_t fused;    /* the configs with an epilogue, by its values */
    xd_registry_t *next; /* among those that are open */
    atomic_bool reported_full;
    _Atomic uint64_t traced_calls; /* of shapes with no slot */
    xd_warmup_t warmup;
};

typedef struct {
    xd_key_t key;
    xd_gemm_config_t config;
    uint64_t serial;
} xd_entry_t;

/* Makes a registry of zeroed storage. */
void xd_registry_open(xd_registry_t *registry);

/* Frees all that it holds, but not the storage. */
void xd_registry_close(xd_registry_t *registry);

/* Look-ups in a chain that is not exact: this one, or that with the number 0. The shape need not be
 * valid. */
XD_INLINE xd_slot_t *xd_registry_find_slot(xd_registry_t *registry, const xd_gemm_shape_t *shape,
                                           int chain) {
    const xd_key_t key = xd_key(shape, chain, false);
    return xd_table_find(&registry->slots, &key);
}

XD_INLINE xd_gemm_config_t *xd_registry_find_config(xd_registry_t *registry,
                                                    const xd_gemm_shape_t *shape) {
    const xd_key_t key = xd_key(shape, 0, true);
    xd_entry_t *entry = xd_table_find(&registry->configs, &key);
    return entry ? &entry->config : NULL;
}

/* A config for the caller to keep, with a slot that is found or added. It has none at the cap, or
 * if memory is exhausted. */
xd_gemm_config_t xd_registry_copy(xd_registry_t *registry, xd_chain_t *chain,
                                  const xd_gemm_shape_t *shape);

/* The same for one call only. Its shape gets a slot once it is hot; until then this counts the use.
 */
xd_gemm_config_t xd_registry_warm(xd_registry_t *registry, xd_chain_t *chain,
                                  const xd_gemm_shape_t *shape);

/* These find or add the registry's own config: for a shape; for a shape that runs as `target`,
 * which the first has returned; and for an update. NULL, with a message, if memory is exhausted. */
xd_gemm_config_t *xd_registry_config(xd_registry_t *registry, xd_chain_t *chain,
                                     const xd_gemm_shape_t *shape);
xd_gemm_config_t *xd_registry_alias(const xd_gemm_shape_t *shape, xd_gemm_config_t *target);
xd_gemm_config_t *xd_registry_keep(const xd_gemm_config_t *update, bool rank_2k);

/* The same for a config of the first kind with the values of a descriptor's steps. */
xd_gemm_config_t *xd_registry_fuse(xd_gemm_config_t *bare, const xd_gemm_desc_t *desc);

xd_status_t xd_refuse_pin(const char *reason);

/* The same for a chain whose tier is required, by that pin or by the call itself. */
xd_status_t xd_refuse_required(const xd_chain_t *chain, const char *reason);

/* Counts and traces a dispatch (0 items) or a call, unless the shape has settled. Fails if a pinned
 * tier does not hold it. */
xd_status_t xd_note_use(const char *event, const xd_gemm_config_t *config, uint64_t items);
xd_status_t xd_note_stacked(const xd_gemm_config_t *config, uint64_t items);

#endif
