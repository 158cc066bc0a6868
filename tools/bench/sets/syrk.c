/* SYRK and SYR2K against the BLAS, on both triangles. Only a shape's n, k and transa are used. */
#include "../harness/roof.h"
#include "../peers/peers.h"
#include "sets.h"

typedef void syrk_fn(const char *, const char *, const int *, const int *, const void *,
                     const void *, const int *, const void *, void *, const int *);
typedef void syr2k_fn(const char *, const char *, const int *, const int *, const void *,
                      const void *, const int *, const void *, const int *, const void *, void *,
                      const int *);

static void run_own(const contestant_t *self, const work_t *w, long repeats) {
    while (repeats-- > 0)
        if (w->terms == 1)
            xd_syrk(self->state, w->uplo, 1, 1, w->a, w->c);
        else
            xd_syr2k(self->state, w->uplo, 1, 1, w->a, w->b, w->c);
}

static void run_blas(const contestant_t *self, const work_t *w, long repeats) {
    const xd_gemm_shape_t *s = &w->shape;
    while (repeats-- > 0)
        if (w->terms == 1)
            ((syrk_fn *)self->function)(&w->uplo, &s->transa, &s->n, &s->k, &w->alpha, w->a,
                                        &s->lda, &w->beta, w->c, &s->ldc);
        else
            ((syr2k_fn *)self->function)(&w->uplo, &s->transa, &s->n, &s->k, &w->alpha, w->a,
                                         &s->lda, w->b, &s->ldb, &w->beta, w->c, &s->ldc);
}

contestant_t syrk_contestant(const char *name, any_fn *function) {
    return (contestant_t){name, run_blas, .function = function};
}

static void race_syrk(xd_gemm_shape_t shape, int terms, char uplo) {
    shape.datatype = XD_DATATYPE_F64;
    work_t work = syrk_work(shape, terms, uplo);
    const xd_gemm_desc_t desc = {sizeof desc, .shape = work.shape};
    xd_gemm_config_t *config =
        terms == 1 ? xd_syrk_dispatch_desc(&desc, NULL) : xd_syr2k_dispatch_desc(&desc, NULL);
    require(config && xd_gemm_promote(config) == XD_OK);
    lineup_t lineup = {{{"xd", run_own, .state = config}}, .count = 1, .roof = fma_roof()};
    for (peer_t peer = MKL; peer < PEERS; peer++)
        add_peer(&lineup, syrk_contestant(peer_name(peer),
                                          peer_function(peer, terms == 1 ? "dsyrk_" : "dsyr2k_")));
    race(&lineup, &work, xd_gemm_tier(config));
}

void run_syrks(const shapes_t *list) {
    for (int i = 0; i < 4 * list->count; i++)
        race_syrk(list->shapes[i / 4], 1 + i / 2 % 2, "LU"[i % 2]);
}
