/* The tier that calls the dgemm or sgemm of the caller's BLAS. */
#include "lib/tiers/provider.h"

#include "lib/tiers/cpu/generic.h"

/* The last two arguments are the lengths of the two strings. A BLAS written in Fortran expects
 * them, and may overwrite their places on the stack. One written in C ignores them. */
typedef void gemm_fn(const char *, const char *, const int *, const int *, const int *,
                     const void *, const void *, const int *, const void *, const int *,
                     const void *, void *, const int *, size_t, size_t);

static void multiply(void (*gemm)(void), const xd_gemm_shape_t *s, const void *alpha, const void *a,
                     const void *b, const void *beta, void *c) {
    ((gemm_fn *)gemm)(&s->transa, &s->transb, &s->m, &s->n, &s->k, alpha, a, &s->lda, b, &s->ldb,
                      beta, c, &s->ldc, 1, 1);
}

xd_status_t xd_blas_call(const xd_gemm_config_t *config, const void *a, const void *b, void *c) {
    const xd_gemm_backend_t *backend = xd_config_chain(config)->context;
    const xd_gemm_shape_t *s = &config->shape;
    /* With nothing to multiply, A and B may be NULL, which not every BLAS accepts. */
    if (!xd_config_needs(config, XD_OPERAND_A))
        return xd_generic_call(config, a, b, c);
    if (s->datatype == XD_DATATYPE_F64)
        multiply((void (*)(void))backend->dgemm_blas, s, &s->alpha, a, b, &s->beta, c);
    else
        multiply((void (*)(void))backend->sgemm_blas, s, &(float){(float)s->alpha}, a, b,
                 &(float){(float)s->beta}, c);
    return XD_OK;
}

const xd_tier_t xd_blas_tier = {.name = "blas"};
