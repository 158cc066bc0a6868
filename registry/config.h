/* The private part of a config. */
#ifndef XD_REGISTRY_CONFIG_H
#define XD_REGISTRY_CONFIG_H

#include "registry/slot.h"

_Static_assert(sizeof(xd_gemm_config_t) == 128, "the size of a config is part of the ABI");

/* Its `reserved` members. A GEMM has no target, and the values of its epilogue from there on. */
enum { XD_CONFIG_SLOT, XD_CONFIG_REGISTRY, XD_CONFIG_CHAIN, XD_CONFIG_TARGET };
_Static_assert(XD_CONFIG_TARGET - XD_CONFIG_BIAS == 0, "the values begin there");

/* Its `reserved_word`. Only the first kind has a slot. */
enum {
    XD_CONFIG_GEMM,
    XD_CONFIG_ALIAS, /* calls go to its target, the config of another shape */
    XD_CONFIG_SYRK,  /* of a SYRK or SYR2K */
};

XD_INLINE xd_gemm_config_t xd_config(const xd_gemm_shape_t *shape, xd_registry_t *registry,
                                     xd_chain_t *chain, xd_slot_t *slot) {
    return (xd_gemm_config_t){.shape = *shape,
                              .reserved = {[XD_CONFIG_SLOT] = {slot},
                                           [XD_CONFIG_REGISTRY] = {registry},
                                           [XD_CONFIG_CHAIN] = {chain}}};
}

/* NULL for a shape that got no slot, which stays on the chain's floor. */
XD_INLINE xd_slot_t *xd_config_slot(const xd_gemm_config_t *config) {
    return config->reserved[XD_CONFIG_SLOT].pointer;
}

/* NULL in a config that was zeroed and never dispatched. */
XD_INLINE xd_registry_t *xd_config_registry(const xd_gemm_config_t *config) {
    return config->reserved[XD_CONFIG_REGISTRY].pointer;
}

XD_INLINE xd_chain_t *xd_config_chain(const xd_gemm_config_t *config) {
    return config->reserved[XD_CONFIG_CHAIN].pointer;
}

XD_INLINE xd_data_t xd_operand_type(const xd_gemm_config_t *config, xd_operand_t operand) {
    const xd_data_t type = config->shape.datatype;
    if (operand != XD_OPERAND_C || xd_is_plain(type))
        return type;
    return xd_output_type(type, xd_config_chain(config)->epilogue.output);
}

XD_INLINE int xd_element_size(const xd_gemm_config_t *config, xd_operand_t operand) {
    return xd_type_size(xd_operand_type(config, operand));
}

/* The config whose shape its calls run. */
XD_INLINE const xd_gemm_config_t *xd_config_target(const xd_gemm_config_t *config) {
    return config->reserved_word == XD_CONFIG_ALIAS ? config->reserved[XD_CONFIG_TARGET].pointer
                                                    : config;
}

/* Its kernel on the CPU. */
XD_INLINE const xd_kernel_t *xd_config_cpu_kernel(const xd_gemm_config_t *config) {
    const xd_slot_t *slot = xd_config_slot(config);
    return slot ? xd_slot_cpu_kernel(slot) : &xd_config_chain(config)->fallback;
}

/* The kernel that holds it now, which may offload. */
XD_INLINE const xd_kernel_t *xd_config_active_kernel(const xd_gemm_config_t *config) {
    const xd_slot_t *slot = xd_config_slot(config);
    return slot ? xd_slot_active_kernel(slot) : &xd_config_chain(config)->fallback;
}

#endif
