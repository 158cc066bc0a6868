/* The entry points that make and free prepacked and bound operands. An operand that the driver
 * would pack is kept in the driver's panels. Any other is kept as a dense copy, untransposed where
 * dense_shape allows it, with a config for that layout. A sparse one has only its table. */
#include "lib/ops/bound/packed.h"

#include "lib/api/gemm/packed_device.h"
#include "lib/api/runtime.h"
#include "lib/cpu/driver.h"
#include "lib/cpu/kernel.h"
#include "registry/base/memory.h"

#include <xd/device.h>

static char *transpose_of(xd_gemm_shape_t *shape, xd_operand_t operand) {
    return operand == XD_OPERAND_A ? &shape->transa : &shape->transb;
}

/* The shape for a dense copy of `operand`. Only f64 and f32 with m > 1 lose their transpose, and
 * only if that leaves the order of summation as it is. Dot products read A fastest transposed. */
static xd_gemm_shape_t dense_shape(xd_gemm_shape_t shape, xd_operand_t operand) {
    xd_gemm_shape_t plain = shape;
    *transpose_of(&plain, operand) = 'N';
    const xd_order_t before = xd_order(&shape), after = xd_order(&plain);
    if (xd_is_plain(shape.datatype) && before.kc == after.kc && before.lanes == after.lanes &&
        shape.m > 1 && (operand == XD_OPERAND_B || after.lanes == 1))
        shape = plain;
    xd_shape_tighten(&shape, operand);
    return shape;
}

static void copy_dense(xd_gemm_packed_t *packed, xd_gemm_shape_t original, const void *from) {
    const xd_operand_t operand = packed->operand;
    const xd_storage_t to = xd_shape_storage(&packed->config.shape, operand);
    const xd_strides_t stored = {1, xd_shape_storage(&original, operand).ld};
    const bool transposed =
        *transpose_of(&original, operand) != *transpose_of(&packed->config.shape, operand);
    const int64_t size = xd_type_size(original.datatype);
    if (transposed)
        xd_cpu_kernel(original.datatype)
            ->pack(packed->data, to.ld, from, xd_transposed(stored), to.rows, to.cols);
    for (int64_t j = 0; !transposed && j < to.cols; j++)
        memcpy(packed->data + j * to.ld * size, (const char *)from + j * stored.col * size,
               (size_t)(to.rows * size));
}

/* Checks the arguments, and sets `*config` to what the operand's calls run. */
static xd_status_t admit(const xd_gemm_config_t **config, xd_operand_t operand, const void *from,
                         bool binds) {
    const xd_status_t status = xd_resolve_config(config);
    if (status != XD_OK)
        return status;
    if (!binds && xd_config_chain(*config)->options.resident)
        return xd_fail(
            XD_ERROR_UNAVAILABLE,
            "config is placed on a device, where an operand can be bound but not packed");
    return !from && xd_config_needs(*config, operand) ? xd_fail_null(xd_operand_name(operand))
                                                      : XD_OK;
}

/* Returns a copy of `head` with room for `bytes` of data. */
static xd_gemm_packed_t *allocate(const xd_gemm_packed_t *head, size_t bytes) {
    void *memory = xd_malloc_aligned(sizeof *head + bytes);
    if (!memory) {
        xd_fail(XD_ERROR_MEMORY, "out of memory for %zu bytes of packed %s", bytes,
                xd_operand_name(head->operand));
        return NULL;
    }
    return memcpy(memory, head, sizeof *head);
}

static xd_gemm_packed_t *pack_dense(const xd_gemm_config_t *config, xd_operand_t operand,
                                    const void *from) {
    xd_chain_t *chain = xd_config_chain(config);
    const bool needed = xd_config_needs(config, operand);
    xd_gemm_packed_t head = {*config, xd_gemm_product(&config->shape, &chain->options), operand,
                             .bound = NULL};
    /* Neither a provider, which a chain with a `context` may use, nor a GPU can read the driver's
     * panels. */
    size_t bytes =
        chain->context || xd_entry_point(xd_config_active_kernel(config), XD_ENTRY_OFFLOAD)
            ? 0
            : xd_prepacked_size(&head.product, xd_role_of(operand, &head.product));
    head.form = bytes > 0 ? XD_PACKED_PANELS : XD_PACKED_DENSE;
    if (needed && head.form == XD_PACKED_DENSE) {
        const xd_gemm_shape_t dense = dense_shape(config->shape, operand);
        head.config = xd_config_copy(xd_config_registry(config), chain, &dense);
        xd_config_state(&head.config)->values = xd_config_state(config)->values;
        if (xd_note_config("dispatch", &head.config, 0) != XD_OK)
            return NULL;
        bytes = (size_t)(xd_shape_extent(&dense, operand) * xd_type_size(dense.datatype));
    }
    head.config.flags = config->flags & ~XD_GEMM_FLAG_OWNJIT;
    xd_gemm_packed_t *packed = allocate(&head, bytes);
    if (!packed)
        return NULL;
    if (head.form == XD_PACKED_PANELS)
        xd_prepack(&head.product, xd_role_of(operand, &head.product), from, packed->data);
    else if (needed)
        copy_dense(packed, config->shape, from);
    return packed;
}

static xd_gemm_packed_t *bind_on_device(const xd_gemm_config_t *config, xd_operand_t operand,
                                        const void *from) {
    xd_gemm_packed_t *packed = allocate(&(xd_gemm_packed_t){*config, .operand = operand}, 0);
    if (!packed || xd_bind_on_device(packed, from) == XD_OK)
        return packed;
    xd_gemm_release_packed(packed);
    return NULL;
}

static xd_gemm_packed_t *pack(const xd_gemm_config_t *given, xd_operand_t operand, const void *from,
                              bool binds) {
    const xd_gemm_config_t *target = given;
    if (admit(&target, operand, from, binds) != XD_OK)
        return NULL;
    xd_gemm_config_t config = *target;
    config.flags = given->flags;
    if (xd_config_chain(&config)->options.resident)
        return bind_on_device(&config, operand, from);
    xd_bound_t *bound = NULL;
    if (binds && xd_is_plain(config.shape.datatype) && xd_config_needs(&config, operand) &&
        xd_bind(&config, operand, from, &bound) != XD_OK)
        return NULL;
    xd_gemm_packed_t *packed =
        xd_skips_zeros(bound)
            ? allocate(&(xd_gemm_packed_t){config, .operand = operand, XD_PACKED_TABLE}, 0)
            : pack_dense(&config, operand, from);
    if (packed)
        packed->bound = bound;
    else
        xd_unbind(bound);
    return packed;
}

xd_gemm_packed_t *xd_gemm_pack_a(const xd_gemm_config_t *config, const void *a) {
    return pack(config, XD_OPERAND_A, a, false);
}

xd_gemm_packed_t *xd_gemm_pack_b(const xd_gemm_config_t *config, const void *b) {
    return pack(config, XD_OPERAND_B, b, false);
}

xd_gemm_packed_t *xd_gemm_bind_a(const xd_gemm_config_t *config, const void *a) {
    return pack(config, XD_OPERAND_A, a, true);
}

xd_gemm_packed_t *xd_gemm_bind_b(const xd_gemm_config_t *config, const void *b) {
    return pack(config, XD_OPERAND_B, b, true);
}

void xd_gemm_release_packed(xd_gemm_packed_t *packed) {
    if (!packed)
        return;
    xd_unbind(packed->bound);
    xd_unbind_resident(packed->resident);
    xd_device_free(packed->device_copy);
    xd_free(packed);
}
