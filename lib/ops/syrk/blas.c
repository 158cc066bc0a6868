/* With XD_SYRK_BLAS set, calls larger than one tile go to the SYRK and SYR2K of the BLAS that the
 * process has linked. */
#include "lib/ops/syrk/syrk.h"

#include "lib/tiers/provider.h"
#include "registry/base/signals.h"
#include "registry/trace/trace.h"

/* With the lengths of the two strings, which a BLAS written in Fortran expects at the end. */
typedef void syrk_fn(const char *, const char *, const int *, const int *, const void *,
                     const void *, const int *, const void *, void *, const int *, size_t, size_t);
typedef void syr2k_fn(const char *, const char *, const int *, const int *, const void *,
                      const void *, const int *, const void *, const int *, const void *, void *,
                      const int *, size_t, size_t);

/* By datatype and number of terms. */
static const char *const names[4][2] = {
    {"dsyrk_", "dsyr2k_"}, {"ssyrk_", "ssyr2k_"}, {"zsyrk_", "zsyr2k_"}, {"csyrk_", "csyr2k_"}};
static void (*routines[4][2])(void);

static void find_routines(void) {
    for (int i = 0; i < 8; i++)
        routines[i / 2][i % 2] = xd_process_function(names[i / 2][i % 2]);
}

bool xd_syrk_uses_blas(const xd_gemm_config_t *config) {
    static xd_once_t once;
    const xd_settings_t *settings = xd_settings();
    if (!settings->syrk_blas || !xd_config_needs(config, XD_OPERAND_A) ||
        xd_config_chain(config)->options.accuracy == XD_ACCURACY_REPRODUCIBLE ||
        (*settings->tier && strcmp(settings->tier, xd_blas_tier.name) != 0))
        return false;
    xd_once(&once, find_routines);
    const xd_gemm_shape_t *s = &config->shape;
    const xd_tiling_t tiling = xd_tiling(config);
    return routines[s->datatype][0] && routines[s->datatype][1] &&
           (s->n > tiling.bm || s->k > (settings->bk ? settings->bk : xd_tile_depth(s)));
}

void xd_syrk_by_blas(const xd_syrk_call_t *call) {
    static _Atomic uint64_t calls;
    const xd_gemm_shape_t *s = &call->config->shape;
    const xd_scalars_t *x = &call->scalars;
    const double wide[4] = {x->alpha, x->alpha_imaginary, x->beta, x->beta_imaginary};
    const float narrow[4] = {(float)wide[0], (float)wide[1], (float)wide[2], (float)wide[3]};
    const bool f64 = xd_type(s->datatype)->lane == XD_DATATYPE_F64;
    const void *alpha = f64 ? (const void *)&wide[0] : &narrow[0];
    const void *beta = f64 ? (const void *)&wide[2] : &narrow[2];
    const char *uplo = call->upper ? "U" : "L";
    const int period = xd_settings()->syrk_print;
    if (period && ++calls % (uint64_t)period == 0)
        xd_trace_line("syrk", NULL, "routine=%s uplo=%s trans=%c n=%d k=%d tier=blas",
                      names[s->datatype][call->tiling.terms - 1], uplo, s->transa, s->n, s->k);
    if (call->tiling.terms == 1)
        ((syrk_fn *)routines[s->datatype][0])(uplo, &s->transa, &s->n, &s->k, alpha,
                                              call->operand[0], &s->lda, beta, call->c, &s->ldc, 1,
                                              1);
    else
        ((syr2k_fn *)routines[s->datatype][1])(uplo, &s->transa, &s->n, &s->k, alpha,
                                               call->operand[0], &s->lda, call->operand[1], &s->ldb,
                                               beta, call->c, &s->ldc, 1, 1);
}
