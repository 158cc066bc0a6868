/* The entry points of prepacked operands. An operand that the driver would pack is kept in the
 * driver's panels. Any other is kept as a dense copy, untransposed where dense_shape allows it,
 * with a config for that layout. */
#include <xd/packed.h>

#include "lib/api/runtime.h"
#include "lib/cpu/kernel.h"
#include "lib/tiers/cpu/generic.h"

#include <stdlib.h>

struct xd_gemm_packed_t {
    xd_gemm_config_t config;
    xd_product_t product;
    xd_operand_t operand;
    bool in_panels;
    _Alignas(XD_CACHE_LINE) char data[];
};

/* Which operand of `product` the caller's A or B is. A swapped product exchanges the two. */
static xd_operand_t role_of(xd_operand_t operand, const xd_product_t *product) {
    return product->swapped ? XD_OPERAND_A + XD_OPERAND_B - operand : operand;
}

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

static xd_gemm_packed_t *pack(const xd_gemm_config_t *config, xd_operand_t operand,
                              const void *from) {
    if (xd_resolve_config(&config) != XD_OK)
        return NULL;
    xd_chain_t *chain = xd_config_chain(config);
    if (chain->options.resident) {
        xd_fail(XD_ERROR_UNAVAILABLE,
                "config is placed on a device, but only operands on the host can be packed");
        return NULL;
    }
    const bool needed = xd_config_needs(config, operand);
    if (needed && !from) {
        xd_fail_null(xd_operand_name(operand));
        return NULL;
    }
    xd_gemm_packed_t head = {*config, xd_gemm_product(&config->shape, &chain->options), operand,
                             false};
    /* Neither a provider, which a chain with a `context` may use, nor a GPU can read the driver's
     * panels. */
    size_t bytes =
        chain->context || xd_entry_point(xd_config_active_kernel(config), XD_ENTRY_OFFLOAD)
            ? 0
            : xd_prepacked_size(&head.product, role_of(operand, &head.product));
    head.in_panels = bytes > 0;
    if (needed && !head.in_panels) {
        const xd_gemm_shape_t dense = dense_shape(config->shape, operand);
        head.config = xd_config_copy(xd_config_registry(config), chain, &dense);
        xd_config_state(&head.config)->values = xd_config_state(config)->values;
        if (xd_note_config("dispatch", &head.config, 0) != XD_OK)
            return NULL;
        bytes = (size_t)(xd_shape_extent(&dense, operand) * xd_type_size(dense.datatype));
    }
    void *memory = NULL;
    if (posix_memalign(&memory, XD_CACHE_LINE, sizeof head + bytes) != 0) {
        xd_fail(XD_ERROR_MEMORY, "out of memory for %zu bytes of packed %s", bytes,
                xd_operand_name(operand));
        return NULL;
    }
    xd_gemm_packed_t *packed = memory;
    *packed = head;
    if (head.in_panels)
        xd_prepack(&head.product, role_of(operand, &head.product), from, packed->data);
    else if (needed)
        copy_dense(packed, config->shape, from);
    return packed;
}

xd_gemm_packed_t *xd_gemm_pack_a(const xd_gemm_config_t *config, const void *a) {
    return pack(config, XD_OPERAND_A, a);
}

xd_gemm_packed_t *xd_gemm_pack_b(const xd_gemm_config_t *config, const void *b) {
    return pack(config, XD_OPERAND_B, b);
}

xd_status_t xd_gemm_call_packed(const xd_gemm_packed_t *packed, const void *other, void *c) {
    if (!packed)
        return xd_fail_null("packed");
    const xd_gemm_config_t *config = &packed->config;
    if (!other && xd_config_needs(config, XD_OPERAND_A))
        return xd_fail_null("other");
    const void *a = packed->operand == XD_OPERAND_A ? packed->data : other;
    const void *b = packed->operand == XD_OPERAND_B ? packed->data : other;
    if (!packed->in_panels)
        return xd_gemm_call(config, a, b, c);
    const xd_status_t status = c ? xd_note_config("call", config, 1) : xd_fail_null("c");
    if (status != XD_OK)
        return status;
    xd_drive_t job = xd_generic_drive(config, &packed->product, a, b, c);
    job.prepacked_a = role_of(packed->operand, &packed->product) == XD_OPERAND_A;
    job.prepacked_b = !job.prepacked_a;
    const xd_running_t running = xd_begin_uses(xd_config_slot(config), 1);
    xd_drive(&job);
    xd_end_uses(xd_config_slot(config), running);
    return XD_OK;
}

void xd_gemm_release_packed(xd_gemm_packed_t *packed) {
    free(packed);
}
