/* From arguments to configs. A hit on a settled shape does nothing but the look-up. */
#include "lib/api/dispatch.h"

XD_INLINE double scalar_of(xd_data_t datatype, const void *scalar, double absent) {
    if (scalar && datatype == XD_DATATYPE_F64)
        return *(const double *)scalar;
    if (scalar && datatype == XD_DATATYPE_F32)
        return *(const float *)scalar;
    return absent;
}

__attribute__((noinline)) static xd_gemm_config_t *dispatch_pointer(const xd_gemm_shape_t *shape,
                                                                    xd_registry_t *registry) {
    if (xd_admit(shape) != XD_OK)
        return NULL;
    xd_gemm_config_t *config = xd_registry_config(registry, shape);
    if (!config)
        xd_fail(XD_ERROR_MEMORY, "out of memory for a config");
    return config && xd_note_use("dispatch", config, 0) == XD_OK ? config : NULL;
}

xd_status_t xd_dispatch_copy(xd_gemm_config_t *config, const xd_gemm_shape_t *shape,
                             xd_registry_t *registry) {
    xd_status_t status = config ? xd_admit(shape) : xd_fail_null("config");
    if (status != XD_OK)
        return status;
    const xd_gemm_config_t copy = xd_config(shape, registry, xd_registry_slot(registry, shape));
    status = xd_note_use("dispatch", &copy, 0);
    if (status == XD_OK)
        *config = copy;
    return status;
}

__attribute__((noinline)) static xd_gemm_config_t *
spell_and_dispatch(xd_data_t datatype, char transa, char transb, int m, int n, int k, int lda,
                   int ldb, int ldc, const void *alpha, const void *beta, xd_registry_t *registry) {
    const xd_gemm_shape_t shape =
        xd_shape(datatype, transa, transb, m, n, k, lda, ldb, ldc, scalar_of(datatype, alpha, 1),
                 scalar_of(datatype, beta, 0));
    return dispatch_pointer(&shape, xd_registry_or_default(registry));
}

xd_gemm_config_t *xd_gemm_dispatch(xd_data_t datatype, char transa, char transb, int m, int n,
                                   int k, int lda, int ldb, int ldc, const void *alpha,
                                   const void *beta, xd_registry_t *registry) {
    /* Only the case is folded. The rare 'C' or -0 misses here, and is found once it is spelt. */
    const xd_gemm_shape_t given = {
        datatype, (char)(transa & ~0x20),        (char)(transb & ~0x20),      m, n, k, lda, ldb,
        ldc,      scalar_of(datatype, alpha, 1), scalar_of(datatype, beta, 0)};
    xd_gemm_config_t *config = xd_registry_find_config(xd_registry_or_default(registry), &given);
    if (config && xd_config_slot(config) && !xd_slot_is_counting(xd_config_slot(config)))
        return config;
    return spell_and_dispatch(datatype, transa, transb, m, n, k, lda, ldb, ldc, alpha, beta,
                              registry);
}

int xd_gemm_dispatch_cpy(xd_gemm_config_t *config, xd_data_t datatype, char transa, char transb,
                         int m, int n, int k, int lda, int ldb, int ldc, const void *alpha,
                         const void *beta, xd_registry_t *registry) {
    const xd_gemm_shape_t shape =
        xd_shape(datatype, transa, transb, m, n, k, lda, ldb, ldc, scalar_of(datatype, alpha, 1),
                 scalar_of(datatype, beta, 0));
    registry = xd_registry_or_default(registry);
    xd_slot_t *slot = xd_registry_find_slot(registry, &shape);
    if (config && slot && !xd_slot_is_counting(slot)) {
        *config = xd_config(&shape, registry, slot);
        return 1;
    }
    const xd_gemm_shape_t spilled = shape; /* so that a hit keeps its shape in registers */
    return xd_dispatch_copy(config, &spilled, registry) == XD_OK;
}

xd_gemm_config_t *xd_gemm_dispatch_desc(const xd_gemm_desc_t *desc, xd_registry_t *registry) {
    xd_gemm_shape_t shape;
    if (xd_shape_from_desc(desc, &shape) != XD_OK)
        return NULL;
    return dispatch_pointer(&shape, xd_registry_or_default(registry));
}

int xd_gemm_dispatch_desc_cpy(xd_gemm_config_t *config, const xd_gemm_desc_t *desc,
                              xd_registry_t *registry) {
    xd_gemm_shape_t shape;
    return xd_shape_from_desc(desc, &shape) == XD_OK &&
           xd_dispatch_copy(config, &shape, xd_registry_or_default(registry)) == XD_OK;
}

int xd_gemm_config_cpy(xd_gemm_config_t *config, const xd_gemm_config_t *cached) {
    if ((config ? xd_check_config("cached", cached) : xd_fail_null("config")) != XD_OK)
        return 0;
    *config = *cached;
    return 1;
}

xd_status_t xd_gemm_promote(const xd_gemm_config_t *config) {
    const xd_status_t status = xd_check_config("config", config);
    if (status == XD_OK && xd_config_slot(config))
        xd_slot_promote(xd_config_slot(config), true);
    return status;
}

const char *xd_gemm_tier(const xd_gemm_config_t *config) {
    return xd_check_config("config", config) == XD_OK ? xd_config_kernel(config)->tier->name : "";
}

void xd_gemm_release(xd_gemm_config_t *config) {
    (void)config; /* the registry owns the kernels of every tier in the chain */
}
