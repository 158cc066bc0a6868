/* What the entry points share: the default registry and the checks at the door. */
#ifndef XD_LIB_API_RUNTIME_H
#define XD_LIB_API_RUNTIME_H

#include "lib/tiers/chains.h"
#include "lib/tiers/configs.h"

/* Empty until xd_start has succeeded, so a hit in it needs no other check. */
extern __attribute__((visibility("hidden"))) xd_registry_t xd_default_registry;

XD_INLINE xd_registry_t *xd_registry_or_default(xd_registry_t *registry) {
    return registry ? registry : &xd_default_registry;
}

/* Sets the library up at the first call. Fails, each time, if a pin cannot be honoured. */
xd_status_t xd_start(void);

/* The same, but it leaves the last error alone. NULL on success. */
const xd_reason_t *xd_start_failure(void);

/* xd_start, the check of a shape, and the choice of its chain by xd_chain_for. */
xd_status_t xd_admit(const xd_gemm_shape_t *shape, xd_call_options_t options, xd_chain_t **chain);

xd_status_t xd_check_config(const char *name, const xd_gemm_config_t *config);

/* For a call that runs GEMMs: checks its config, and replaces an alias by its target. */
xd_status_t xd_resolve_config(const xd_gemm_config_t **config);

/* Looks a spelt shape up in the default registry, and runs it. `wish` is NULL for a plain GEMM. */
xd_status_t xd_one_shot(const xd_gemm_shape_t *shape, const xd_call_options_t *options,
                        const void *a, const void *b, void *c);

#endif
