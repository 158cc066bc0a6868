/* What C makes of the types and constants that the Fortran module declares again. */
#include <string.h>
#include <xd/xd.h>

/* Returns the number of the first check that fails, or 0. The Fortran test has given every member a
 * value of its own. */
int check_layout(const size_t sizes[5], const xd_gemm_desc_t *desc, const xd_gemm_config_t *config,
                 const xd_gemm_item_t *item, const xd_gemm_backend_t *backend,
                 const int constants[16]);
int check_layout(const size_t sizes[5], const xd_gemm_desc_t *desc, const xd_gemm_config_t *config,
                 const xd_gemm_item_t *item, const xd_gemm_backend_t *backend,
                 const int constants[16]) {
    static const int expected[16] = {XD_DATATYPE_F64,      XD_DATATYPE_F32,
                                     XD_DATATYPE_C64,      XD_DATATYPE_C32,
                                     XD_DATATYPE_F16,      XD_DATATYPE_BF16,
                                     XD_DATATYPE_I8,       XD_DATATYPE_U8,
                                     XD_DATATYPE_I32,      XD_OK,
                                     XD_ERROR_ARGUMENT,    XD_ERROR_MEMORY,
                                     XD_ERROR_UNAVAILABLE, XD_GEMM_FLAGS_DEFAULT,
                                     XD_GEMM_FLAG_NOLOCK,  XD_GEMM_FLAG_OWNJIT};
    const xd_gemm_shape_t *s = &desc->shape;
    const int checks[] = {
        sizes[0] == sizeof *s && sizes[1] == sizeof *desc && sizes[2] == sizeof *config,
        sizes[3] == sizeof *item && sizes[4] == sizeof *backend && desc->size == sizeof *desc,
        s->datatype == XD_DATATYPE_F32 && s->transa == 'a' && s->transb == 'b',
        s->m == 1 && s->n == 2 && s->k == 3 && s->lda == 4 && s->ldb == 5 && s->ldc == 6,
        s->alpha == 7 && s->beta == 8 && config->shape.beta == 8 && config->flags == 9,
        item->m == 1 && item->n == 2 && item->k == 3 && item->a == 4 && item->b == 5 &&
            item->c == 6,
        (uintptr_t)backend->jit_create_dgemm == 1 && (uintptr_t)backend->jit_get_dgemm == 2,
        (uintptr_t)backend->jit_create_sgemm == 3 && (uintptr_t)backend->jit_get_sgemm == 4,
        (uintptr_t)backend->xgemm_dispatch == 5 && (uintptr_t)backend->dgemm_blas == 6,
        (uintptr_t)backend->sgemm_blas == 7 && (uintptr_t)backend->jit_destroy == 8,
        memcmp(constants, expected, sizeof expected) == 0};
    for (int i = 0; i < (int)(sizeof checks / sizeof checks[0]); i++)
        if (!checks[i])
            return i + 1;
    return 0;
}
