/* What the public entry points share: the library's start-up, the default registry, and the checks
 * of their arguments. Any thread may call these functions. One that returns an xd_status_t other
 * than XD_OK has set the last error. */
#ifndef XD_LIB_API_RUNTIME_H
#define XD_LIB_API_RUNTIME_H

#include "lib/tiers/chains.h"
#include "lib/tiers/configs.h"

/* It lasts as long as the process. It is empty until xd_start has succeeded, so a caller that finds
 * a shape in it need neither call xd_start nor check that shape. */
extern __attribute__((visibility("hidden"))) xd_registry_t xd_default_registry;

XD_INLINE xd_registry_t *xd_registry_or_default(xd_registry_t *registry) {
    return registry ? registry : &xd_default_registry;
}

/* Whether xd_start has nothing left to do: it has succeeded, and xd_main_thread_is_watched holds.
 * The child of a fork clears it. */
extern __attribute__((visibility("hidden"))) atomic_bool xd_started;
xd_status_t xd_start_slowly(void);

/* Sets the library up, the first time that it is called. Every call fails if the settings pin an
 * unknown tier, or an ISA that cannot be used. */
XD_INLINE xd_status_t xd_start(void) {
    return atomic_load_explicit(&xd_started, memory_order_acquire) ? XD_OK : xd_start_slowly();
}

/* Like xd_start, but leaves the last error alone. Returns NULL on success, and else a reason that
 * lasts as long as the process. */
const xd_reason_t *xd_start_failure(void);

/* Calls xd_start, checks a normalised shape, and chooses its chain with xd_chain_for. */
xd_status_t xd_admit(const xd_gemm_shape_t *shape, xd_call_options_t options, xd_chain_t **chain);

/* Fails if `config` is NULL or comes from no dispatch. `name` is the argument's, for the
 * message. */
xd_status_t xd_check_config(const char *name, const xd_gemm_config_t *config);

/* For a call that runs GEMMs: checks `*config` as xd_check_config does, refuses the config of a
 * SYRK or SYR2K, and replaces an alias by its target. */
xd_status_t xd_resolve_config(const xd_gemm_config_t **config);

/* Checks and runs one GEMM of a normalised shape, through the default registry. `options` may be
 * NULL, for the defaults. */
xd_status_t xd_one_shot(const xd_gemm_shape_t *shape, const xd_call_options_t *options,
                        const void *a, const void *b, void *c);

#endif
