/* The tier that calls MKL's JIT, or any provider with the same interface. */
#include "lib/tiers/provider.h"

#include <stdlib.h>

enum { COLUMN_MAJOR = 102, NO_TRANS = 111, TRANS = 112, JIT_SUCCESS = 0, NO_JIT = 1 };

typedef struct {
    void *jitter;
    union {
        void *address;
        xd_gemm_djit_t f64;
        xd_gemm_sjit_t f32;
    } kernel;
    xd_jit_destroy_t destroy;
} handle_t;

static xd_status_t call(const xd_gemm_config_t *config, const void *a, const void *b, void *c) {
    const handle_t *handle = xd_config_slot(config)->built.state;
    if (config->shape.datatype == XD_DATATYPE_F64)
        handle->kernel.f64(handle->jitter, a, b, c);
    else
        handle->kernel.f32(handle->jitter, a, b, c);
    return XD_OK;
}

/* Programs written for LIBXS supply no `jit_destroy`. The process's mkl_jit_destroy then stands in,
 * but only if the backend creates its handles with MKL's own function. May return NULL. */
static xd_jit_destroy_t destructor_of(const xd_gemm_backend_t *backend, bool f64) {
    void (*create)(void) =
        f64 ? (void (*)(void))backend->jit_create_dgemm : (void (*)(void))backend->jit_create_sgemm;
    if (backend->jit_destroy || create != xd_process_function(f64 ? "mkl_cblas_jit_create_dgemm"
                                                                  : "mkl_cblas_jit_create_sgemm"))
        return backend->jit_destroy;
    return (xd_jit_destroy_t)xd_process_function("mkl_jit_destroy");
}

static void discard(xd_kernel_t *kernel) {
    handle_t *handle = kernel->state;
    if (handle->jitter && handle->destroy)
        handle->destroy(handle->jitter);
    free(handle);
}

static bool build(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    const xd_gemm_backend_t *backend = request->chain->context;
    const xd_gemm_shape_t *s = &request->problem.gemm.shape;
    const bool f64 = s->datatype == XD_DATATYPE_F64;
    const int ta = s->transa == 'N' ? NO_TRANS : TRANS, tb = s->transb == 'N' ? NO_TRANS : TRANS;
    handle_t *handle = kernel->state = calloc(1, sizeof *handle);
    if (!handle)
        return xd_decline(reason, "out of memory");
    handle->destroy = destructor_of(backend, f64);
    const int status =
        f64 ? backend->jit_create_dgemm(&handle->jitter, COLUMN_MAJOR, ta, tb, s->m, s->n, s->k,
                                        s->alpha, s->lda, s->ldb, s->beta, s->ldc)
            : backend->jit_create_sgemm(&handle->jitter, COLUMN_MAJOR, ta, tb, s->m, s->n, s->k,
                                        (float)s->alpha, s->lda, s->ldb, (float)s->beta, s->ldc);
    /* A handle that comes with NO_JIT is usable too, and runs MKL's ordinary GEMM. */
    if (status == JIT_SUCCESS || status == NO_JIT)
        handle->kernel.address =
            f64 ? backend->jit_get_dgemm(handle->jitter) : backend->jit_get_sgemm(handle->jitter);
    xd_set_gemm_entries(kernel, call, call);
    if (handle->kernel.address)
        return true;
    discard(kernel);
    return xd_decline(reason, "the JIT made no kernel; its status is %d", status);
}

const xd_tier_t xd_mkl_tier = {
    .name = "mkl-jit", .accept = xd_provider_accepts, .build = build, .discard = discard};
