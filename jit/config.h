/* A GEMM's config as tiers and entry points use it: its slot, its chain and its kernels. Any thread
 * may call these functions, and they cannot fail. The pointers that they return are borrowed, and
 * valid as long as the config's registry. All but xd_config_registry need a config that has been
 * dispatched. */
#ifndef XD_JIT_CONFIG_H
#define XD_JIT_CONFIG_H

#include "registry/problem/gemm.h"
#include "registry/problem/gemm/entry.h"
#include "registry/slot.h"

_Static_assert(XD_MAX_ENTRY_POINTS - XD_GEMM_ENTRY_POINTS >= 0, "a kernel has room for them");

/* NULL for a shape that got no slot, which stays on the chain's fallback. */
XD_INLINE xd_slot_t *xd_config_slot(const xd_gemm_config_t *config) {
    return xd_config_state(config)->slot;
}

/* NULL in a config that was zeroed and never dispatched. */
XD_INLINE xd_registry_t *xd_config_registry(const xd_gemm_config_t *config) {
    return xd_config_state(config)->registry;
}

XD_INLINE xd_chain_t *xd_config_chain(const xd_gemm_config_t *config) {
    return xd_config_state(config)->chain;
}

XD_INLINE xd_data_t xd_operand_type(const xd_gemm_config_t *config, xd_operand_t operand) {
    const xd_data_t type = config->shape.datatype;
    if (operand != XD_OPERAND_C || xd_is_plain(type))
        return type;
    return xd_output_type(type, xd_config_chain(config)->options.epilogue.output);
}

XD_INLINE int xd_element_size(const xd_gemm_config_t *config, xd_operand_t operand) {
    return xd_type_size(xd_operand_type(config, operand));
}

/* False if the config's product never touches this operand, which may then be NULL. */
XD_INLINE bool xd_config_needs(const xd_gemm_config_t *config, xd_operand_t operand) {
    return xd_shape_needs(&config->shape, xd_config_chain(config)->options.epilogue.imaginary_alpha,
                          operand);
}

/* The config whose shape its calls run: an alias's target, and otherwise the config itself. */
XD_INLINE const xd_gemm_config_t *xd_config_target(const xd_gemm_config_t *config) {
    return config->reserved_word == XD_CONFIG_ALIAS ? xd_config_state(config)->target : config;
}

/* The config as a problem, with the config's own scalars. Its slot may be shared with other
 * configs, and so the slot's problem may have other scalars. */
static inline xd_problem_t xd_config_problem(const xd_gemm_config_t *config) {
    return xd_gemm_problem(&config->shape, &xd_config_chain(config)->options);
}

/* The kernel that runs the config on the CPU now: its slot's, or the chain's fallback. */
XD_INLINE const xd_kernel_t *xd_config_cpu_kernel(const xd_gemm_config_t *config) {
    const xd_slot_t *slot = xd_config_slot(config);
    return slot ? xd_slot_cpu_kernel(slot) : &xd_config_chain(config)->fallback.kernel;
}

/* The kernel that its calls go to now, which may offload. */
XD_INLINE const xd_kernel_t *xd_config_active_kernel(const xd_gemm_config_t *config) {
    return xd_active_kernel(xd_config_chain(config), xd_config_slot(config));
}

/* Fills in XD_ENTRY_CALL and XD_ENTRY_SERIAL of a GEMM's kernel. */
static inline void xd_set_gemm_entries(xd_kernel_t *kernel, xd_call_fn *call, xd_call_fn *serial) {
    kernel->entry[XD_ENTRY_SERIAL] = (xd_entry_fn *)serial;
    kernel->entry[XD_ENTRY_CALL] = (xd_entry_fn *)call;
}

XD_INLINE xd_call_fn *xd_call_entry(const xd_kernel_t *kernel) {
    return (xd_call_fn *)xd_entry_point(kernel, XD_ENTRY_CALL);
}

XD_INLINE xd_call_fn *xd_serial_entry(const xd_kernel_t *kernel) {
    return (xd_call_fn *)xd_entry_point(kernel, XD_ENTRY_SERIAL);
}

/* The entry point for a batch that prefetches so many items ahead. */
XD_INLINE int xd_batch_place(int64_t ahead) {
    return ahead ? XD_ENTRY_PREFETCHING : XD_ENTRY_BATCH;
}

/* Runs items of a batch of this form by a call for each. The batch is copied, or each call would
 * make the compiler load it again. */
XD_INLINE void xd_call_items(const xd_kernel_t *kernel, const xd_batch_t *batch, int64_t first,
                             int64_t end, const xd_batch_form_t form) {
    xd_call_fn *call = xd_serial_entry(kernel);
    const xd_batch_t own = *batch;
    for (int64_t i = first; i < end; i++) {
        const xd_operands_t item = xd_item_as(&own, i, form);
        call(own.config, item.a, item.b, item.c);
    }
}

/* Runs items of a batch on a CPU kernel, as xd_batch_fn describes. */
XD_INLINE void xd_run_items(const xd_kernel_t *kernel, const xd_batch_t *batch, int64_t first,
                            int64_t end, int64_t ahead) {
    xd_batch_fn *loop = (xd_batch_fn *)xd_entry_point(kernel, xd_batch_place(ahead));
    if (loop) {
        loop(batch, first, end, ahead);
        return;
    }
    if (batch->form == XD_BATCH_STRIDES)
        xd_call_items(kernel, batch, first, end, XD_BATCH_STRIDES);
    else if (batch->form == XD_BATCH_INDICES)
        xd_call_items(kernel, batch, first, end, XD_BATCH_INDICES);
    else
        xd_call_items(kernel, batch, first, end, XD_BATCH_POINTERS);
}

#endif
