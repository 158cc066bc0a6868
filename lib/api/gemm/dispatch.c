/* The entry points that dispatch a GEMM. For an f64 or f32 shape whose slot has stopped counting,
 * xd_gemm_dispatch and xd_gemm_dispatch_cpy do nothing but a look-up. */
#include "lib/api/runtime.h"

#include <xd/unstable/blas.h>

/* Reads an f64 or f32 scalar. Returns `absent` for NULL, and for other types, which are always
 * dispatched through a descriptor. */
XD_INLINE double scalar_of(xd_data_t datatype, const void *scalar, double absent) {
    if (scalar && datatype == XD_DATATYPE_F64)
        return *(const double *)scalar;
    if (scalar && datatype == XD_DATATYPE_F32)
        return *(const float *)scalar;
    return absent;
}

static xd_gemm_config_t *dispatch_pointer(const xd_gemm_shape_t *shape, xd_call_options_t options,
                                          xd_registry_t *registry) {
    xd_chain_t *chain = NULL;
    if (xd_admit(shape, options, &chain) != XD_OK)
        return NULL;
    xd_gemm_config_t *config = xd_config_intern(xd_registry_or_default(registry), chain, shape);
    if (config && options.fused)
        config = xd_config_intern_fused(config, options.fused);
    return config && xd_note_config("dispatch", config, 0) == XD_OK ? config : NULL;
}

static bool dispatch_copy(xd_gemm_config_t *config, const xd_gemm_shape_t *shape,
                          xd_call_options_t options, xd_registry_t *registry) {
    xd_chain_t *chain = NULL;
    if (!config) {
        xd_fail_null("config");
        return false;
    }
    if (xd_admit(shape, options, &chain) != XD_OK)
        return false;
    const xd_gemm_config_t copy = xd_config_copy(xd_registry_or_default(registry), chain, shape);
    if (xd_note_config("dispatch", &copy, 0) != XD_OK)
        return false;
    *config = copy;
    if (options.fused)
        xd_set_epilogue_values(config, options.fused);
    return true;
}

static xd_gemm_desc_t described(xd_gemm_shape_t shape, const void *alpha, const void *beta) {
    const xd_scalars_t x = xd_read_scalars(shape.datatype, alpha, beta);
    shape.alpha = x.alpha;
    shape.beta = x.beta;
    return (xd_gemm_desc_t){sizeof(xd_gemm_desc_t), shape, .alpha_imaginary = x.alpha_imaginary,
                            .beta_imaginary = x.beta_imaginary};
}

__attribute__((noinline)) static xd_gemm_config_t *
normalise_and_dispatch(xd_data_t datatype, char transa, char transb, int m, int n, int k, int lda,
                       int ldb, int ldc, const void *alpha, const void *beta,
                       xd_registry_t *registry) {
    const xd_gemm_desc_t desc =
        described(xd_shape(datatype, transa, transb, m, n, k, lda, ldb, ldc, 0, 0), alpha, beta);
    return xd_gemm_dispatch_desc(&desc, registry);
}

__attribute__((noinline)) static int describe_and_copy(xd_gemm_config_t *config,
                                                       const xd_gemm_shape_t *shape,
                                                       const void *alpha, const void *beta,
                                                       xd_registry_t *registry) {
    const xd_gemm_desc_t desc = described(*shape, alpha, beta);
    return xd_gemm_dispatch_desc_cpy(config, &desc, registry);
}

xd_gemm_config_t *xd_gemm_dispatch(xd_data_t datatype, char transa, char transb, int m, int n,
                                   int k, int lda, int ldb, int ldc, const void *alpha,
                                   const void *beta, xd_registry_t *registry) {
    /* To save time, only the case of the letters is normalised here. A rare transpose 'C' or scalar
     * -0 misses this look-up, and normalise_and_dispatch then finds its config. */
    const xd_gemm_shape_t given = {
        datatype, (char)(transa & ~0x20),        (char)(transb & ~0x20),      m, n, k, lda, ldb,
        ldc,      scalar_of(datatype, alpha, 1), scalar_of(datatype, beta, 0)};
    xd_gemm_config_t *config = xd_find_config(xd_registry_or_default(registry), &given);
    if (config && xd_is_plain(datatype) && xd_config_slot(config) &&
        !xd_slot_is_counting(xd_config_slot(config)))
        return config;
    return normalise_and_dispatch(datatype, transa, transb, m, n, k, lda, ldb, ldc, alpha, beta,
                                  registry);
}

int xd_gemm_dispatch_cpy(xd_gemm_config_t *config, xd_data_t datatype, char transa, char transb,
                         int m, int n, int k, int lda, int ldb, int ldc, const void *alpha,
                         const void *beta, xd_registry_t *registry) {
    const xd_gemm_shape_t shape =
        xd_shape(datatype, transa, transb, m, n, k, lda, ldb, ldc, scalar_of(datatype, alpha, 1),
                 scalar_of(datatype, beta, 0));
    registry = xd_registry_or_default(registry);
    xd_slot_t *slot = xd_find_slot(registry, &shape, 0);
    if (config && slot && xd_is_plain(datatype) && !xd_slot_is_counting(slot)) {
        *config = xd_config(&shape, registry, &xd_own_chains[0], slot);
        return 1;
    }
    const xd_gemm_shape_t spilled = shape; /* so that a hit keeps its shape in registers */
    return describe_and_copy(config, &spilled, alpha, beta, registry);
}

xd_gemm_config_t *xd_gemm_dispatch_desc(const xd_gemm_desc_t *desc, xd_registry_t *registry) {
    xd_gemm_desc_t read;
    if (xd_read_desc(desc, &read) != XD_OK)
        return NULL;
    return dispatch_pointer(&read.shape, xd_options_of(&read, XD_FOR_GEMM), registry);
}

int xd_gemm_dispatch_desc_cpy(xd_gemm_config_t *config, const xd_gemm_desc_t *desc,
                              xd_registry_t *registry) {
    xd_gemm_desc_t read;
    return xd_read_desc(desc, &read) == XD_OK &&
           dispatch_copy(config, &read.shape, xd_options_of(&read, XD_FOR_GEMM), registry);
}

int xd_blas_dispatch_batch(xd_gemm_config_t *config, const xd_gemm_desc_t *desc, int count) {
    xd_gemm_desc_t read;
    xd_chain_t *chain = NULL;
    if (xd_read_desc(desc, &read) != XD_OK ||
        xd_admit(&read.shape, xd_options_of(&read, XD_FOR_GEMM), &chain) != XD_OK)
        return 0;
    *config =
        xd_config_one_shot(&xd_default_registry, chain, &read.shape, (uint32_t)xd_max(1, count));
    xd_set_epilogue_values(config, &read);
    return 1;
}

xd_gemm_config_t *xd_gemm_dispatch_rt(const xd_gemm_shape_t *shape,
                                      const xd_gemm_shape_t *kernel_shape,
                                      const xd_gemm_backend_t *backend, xd_registry_t *registry) {
    if (!shape) {
        xd_fail_null("shape");
        return NULL;
    }
    const xd_gemm_shape_t outer = xd_shape_normalised(shape);
    const xd_gemm_shape_t inner = kernel_shape ? xd_shape_normalised(kernel_shape) : outer;
    const xd_key_t outer_key = xd_gemm_key(&outer, 0, true),
                   inner_key = xd_gemm_key(&inner, 0, true);
    if (xd_key_equal(&outer_key, &inner_key))
        return dispatch_pointer(&outer, (xd_call_options_t){.backend = backend}, registry);
    if (xd_shape_check(&outer) != XD_OK)
        return NULL;
    if (inner.datatype != outer.datatype) {
        xd_fail(XD_ERROR_ARGUMENT, "kernel_shape has the datatype %d, but must have that of shape",
                (int)inner.datatype);
        return NULL;
    }
    if (xd_shape_check(&inner) != XD_OK) {
        xd_prefix_error(XD_ERROR_ARGUMENT, "kernel_shape");
        return NULL;
    }
    xd_gemm_config_t *target =
        dispatch_pointer(&inner, (xd_call_options_t){.backend = backend}, registry);
    return target ? xd_config_intern_alias(&outer, target) : NULL;
}
