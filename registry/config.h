/* The private part of a config. */
#ifndef XD_REGISTRY_CONFIG_H
#define XD_REGISTRY_CONFIG_H

#include "registry/slot.h"

_Static_assert(sizeof(xd_gemm_config_t) == 128, "the size of a config is part of the ABI");

enum { XD_CONFIG_SLOT, XD_CONFIG_REGISTRY };

XD_INLINE xd_gemm_config_t xd_config(const xd_gemm_shape_t *shape, xd_registry_t *registry,
                                     xd_slot_t *slot) {
    return (xd_gemm_config_t){
        .shape = *shape,
        .reserved = {[XD_CONFIG_SLOT] = {slot}, [XD_CONFIG_REGISTRY] = {registry}}};
}

/* NULL for a shape that got no slot, which stays on the chain's floor. */
XD_INLINE xd_slot_t *xd_config_slot(const xd_gemm_config_t *config) {
    return config->reserved[XD_CONFIG_SLOT].pointer;
}

/* NULL in a config that was zeroed and never dispatched. */
XD_INLINE xd_registry_t *xd_config_registry(const xd_gemm_config_t *config) {
    return config->reserved[XD_CONFIG_REGISTRY].pointer;
}

#endif
