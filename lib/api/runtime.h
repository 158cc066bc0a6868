/* What the entry points share: the chain of tiers, the default registry and the checks at the door.
 */
#ifndef XD_LIB_API_RUNTIME_H
#define XD_LIB_API_RUNTIME_H

#include "registry/registry.h"

/* Empty until xd_start has succeeded, so a hit in it needs no other check. */
extern __attribute__((visibility("hidden"))) xd_registry_t xd_default_registry;

XD_INLINE xd_registry_t *xd_registry_or_default(xd_registry_t *registry) {
    return registry ? registry : &xd_default_registry;
}

/* Sets the library up at the first call. Fails, each time, if a pin cannot be honoured. */
xd_status_t xd_start(void);

/* xd_start, then the check of a shape. */
xd_status_t xd_admit(const xd_gemm_shape_t *shape);

xd_status_t xd_check_config(const char *name, const xd_gemm_config_t *config);

/* Counts and traces a dispatch (0 items) or a call, unless the shape has settled. */
xd_status_t xd_note_use(const char *event, const xd_gemm_config_t *config, uint64_t items);

/* The kernel that holds a config now. */
XD_INLINE const xd_kernel_t *xd_config_kernel(const xd_gemm_config_t *config) {
    const xd_slot_t *slot = xd_config_slot(config);
    return slot ? xd_slot_kernel(slot) : &xd_config_registry(config)->chain->floor;
}

/* Notes a call with checked operands, and runs it. */
xd_call_fn xd_counting_call;

#endif
