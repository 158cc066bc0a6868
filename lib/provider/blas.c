#include "lib/provider/provider.h"

#include "lib/cpu/tiers.h"
#include "registry/config.h"

xd_status_t xd_blas_call(const xd_gemm_config_t *config, const void *a, const void *b, void *c) {
    const xd_gemm_backend_t *backend = xd_config_chain(config)->context;
    const xd_gemm_shape_t *s = &config->shape;
    if (!xd_shape_needs(s, XD_OPERAND_A)) /* A and B may be NULL, which not every BLAS takes */
        return xd_generic_call(config, a, b, c);
    if (s->datatype == XD_DATATYPE_F64)
        backend->dgemm_blas(&s->transa, &s->transb, &s->m, &s->n, &s->k, &s->alpha, a, &s->lda, b,
                            &s->ldb, &s->beta, c, &s->ldc);
    else
        backend->sgemm_blas(&s->transa, &s->transb, &s->m, &s->n, &s->k, &(float){(float)s->alpha},
                            a, &s->lda, b, &s->ldb, &(float){(float)s->beta}, c, &s->ldc);
    return XD_OK;
}

const xd_tier_t xd_blas_tier = {.name = "blas"};
