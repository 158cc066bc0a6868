/* Makes the configs of GEMMs and SYRKs from a registry's slots and handles, and counts their uses.
 * Any thread may call these functions. Shapes must be normalised and valid, except that
 * xd_find_slot and xd_find_config take any shape. A config that is returned by pointer belongs to
 * the registry. The xd_config_intern functions return NULL, and set the last error, if memory is
 * exhausted. */
#ifndef XD_LIB_TIERS_CONFIGS_H
#define XD_LIB_TIERS_CONFIGS_H

#include "jit/config.h"
#include "registry/registry.h"

/* `chain` is the number of a chain that is not exact. NULL if the shape has no slot. */
XD_INLINE xd_slot_t *xd_find_slot(xd_registry_t *registry, const xd_gemm_shape_t *shape,
                                  int chain) {
    const xd_key_t key = xd_gemm_key(shape, chain, false);
    return xd_table_find(&registry->slots, &key);
}

/* What xd_config_intern has returned for this shape on chain 0, or NULL. */
XD_INLINE xd_gemm_config_t *xd_find_config(xd_registry_t *registry, const xd_gemm_shape_t *shape) {
    const xd_key_t key = xd_gemm_key(shape, 0, true);
    xd_handle_t *handle = xd_table_find(&registry->handles, &key);
    return handle ? (xd_gemm_config_t *)handle->data : NULL;
}

/* A config for the caller to keep, with the slot that xd_registry_slot gives. */
xd_gemm_config_t xd_config_copy(xd_registry_t *registry, xd_chain_t *chain,
                                const xd_gemm_shape_t *shape);

/* A config for one call that runs it `uses` times, with the slot that xd_registry_slot_if_hot
 * gives. */
xd_gemm_config_t xd_config_one_shot(xd_registry_t *registry, xd_chain_t *chain,
                                    const xd_gemm_shape_t *shape, uint32_t uses);

/* The registry's own config for a shape. */
xd_gemm_config_t *xd_config_intern(xd_registry_t *registry, xd_chain_t *chain,
                                   const xd_gemm_shape_t *shape);

/* The registry's own config that shows `shape` and runs `target`, which xd_config_intern made. */
xd_gemm_config_t *xd_config_intern_alias(const xd_gemm_shape_t *shape, xd_gemm_config_t *target);

/* The registry's own copy of `bare`, which xd_config_intern made, with the values of a descriptor's
 * epilogue. */
xd_gemm_config_t *xd_config_intern_fused(xd_gemm_config_t *bare, const xd_gemm_desc_t *desc);

/* The registry's own copy of a SYRK's or SYR2K's config. */
xd_gemm_config_t *xd_config_intern_syrk(const xd_gemm_config_t *syrk);

/* xd_note_use for a GEMM's config. `items` is 0 for a dispatch. */
xd_status_t xd_note_config(const char *event, const xd_gemm_config_t *config, uint64_t items);

/* Like xd_note_config, for items of a stack, which never offload. */
xd_status_t xd_note_stacked(const xd_gemm_config_t *config, uint64_t items);

/* The `counting`, `sampling` and `summarising` of every chain of GEMMs. xd_sampling_call takes any
 * config. */
xd_call_fn xd_counting_call, xd_sampling_call, xd_summarising_call;

#endif
