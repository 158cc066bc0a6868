/* MKL, OpenBLAS and BLIS through the Fortran BLAS, and MKL's batched and JIT interfaces. */
#include "peers.h"

enum { COLUMN_MAJOR = 102, NO_TRANS = 111, TRANS = 112, JIT_SUCCESS = 0 };

typedef void gemm_fn(const char *, const char *, const int *, const int *, const int *,
                     const void *, const void *, const int *, const void *, const int *,
                     const void *, void *, const int *);
typedef void strided_fn(int, int, int, int, int, int, double, const void *, int, int, const void *,
                        int, int, double, void *, int, int, int);
typedef int create_f64_fn(void **, int, int, int, int, int, int, double, int, int, double, int);
typedef int create_f32_fn(void **, int, int, int, int, int, int, float, int, int, float, int);
typedef void jit_fn(void *, const void *, const void *, void *);

static int cblas_transpose(char letter) {
    return letter == 'N' ? NO_TRANS : TRANS;
}

static void run_gemm(const contestant_t *self, const work_t *w, long repeats) {
    const xd_gemm_shape_t *s = &w->shape;
    const int64_t size = element_size(w);
    while (repeats-- > 0)
        for (int i = 0; i < w->count; i++)
            ((gemm_fn *)self->function)(&s->transa, &s->transb, &s->m, &s->n, &s->k, &w->alpha,
                                        w->a + w->offset[0][i] * size, &s->lda,
                                        w->b + w->offset[1][i] * size, &s->ldb, &w->beta,
                                        w->c + w->offset[2][i] * size, &s->ldc);
}

static void run_strided(const contestant_t *self, const work_t *w, long repeats) {
    const xd_gemm_shape_t *s = &w->shape;
    while (repeats-- > 0)
        ((strided_fn *)self->function)(COLUMN_MAJOR, cblas_transpose(s->transa),
                                       cblas_transpose(s->transb), s->m, s->n, s->k, s->alpha, w->a,
                                       s->lda, w->offset[0][1], w->b, s->ldb, w->offset[1][1],
                                       s->beta, w->c, s->ldc, w->offset[2][1], w->count);
}

contestant_t blas_contestant(const char *name, any_fn *gemm) {
    return (contestant_t){name, run_gemm, .function = gemm};
}

const char *gemm_name(xd_data_t type) {
    static const char *const names[] = {"dgemm_", "sgemm_", "zgemm_", "cgemm_"};
    return names[type];
}

void add_gemm(lineup_t *lineup, peer_t peer, const work_t *work) {
    add_peer(lineup, blas_contestant(peer_name(peer),
                                     peer_function(peer, gemm_name(work->shape.datatype))));
}

void add_blas(lineup_t *lineup, const work_t *work) {
    for (peer_t peer = MKL; peer < PEERS; peer++)
        add_gemm(lineup, peer, work);
    if (work->shape.datatype == XD_DATATYPE_F64 && work->strided && work->count > 1)
        add_peer(lineup,
                 (contestant_t){"MKL batch", run_strided,
                                .function = peer_function(MKL, "cblas_dgemm_batch_strided")});
}

static void run_jit(const contestant_t *self, const work_t *w, long repeats) {
    jit_fn *kernel = (jit_fn *)self->function;
    const int64_t size = element_size(w);
    void *jitter = self->state, *a = w->a, *b = w->b, *c = w->c;
    if (w->count == 1)
        while (repeats-- > 0)
            kernel(jitter, a, b, c);
    while (repeats-- > 0)
        for (int i = 0; i < w->count; i++)
            kernel(jitter, w->a + w->offset[0][i] * size, w->b + w->offset[1][i] * size,
                   w->c + w->offset[2][i] * size);
}

static void release_jit(void *state) {
    ((int (*)(void *))peer_function(MKL, "mkl_jit_destroy"))(state);
}

/* MKL is left out where it generates no kernel: it then only wraps the GEMM that add_blas adds. */
void add_mkl_jit(lineup_t *lineup, const work_t *work) {
    const xd_gemm_shape_t *s = &work->shape;
    const bool f64 = element_size(work) == 8;
    any_fn *create =
        peer_function(MKL, f64 ? "mkl_cblas_jit_create_dgemm" : "mkl_cblas_jit_create_sgemm");
    any_fn *get = peer_function(MKL, f64 ? "mkl_jit_get_dgemm_ptr" : "mkl_jit_get_sgemm_ptr");
    if (!create || !get)
        return;
    const int ta = cblas_transpose(s->transa), tb = cblas_transpose(s->transb);
    contestant_t contestant = {"MKL JIT", run_jit, release_jit, .state = NULL};
    const int status =
        f64 ? ((create_f64_fn *)create)(&contestant.state, COLUMN_MAJOR, ta, tb, s->m, s->n, s->k,
                                        s->alpha, s->lda, s->ldb, s->beta, s->ldc)
            : ((create_f32_fn *)create)(&contestant.state, COLUMN_MAJOR, ta, tb, s->m, s->n, s->k,
                                        (float)s->alpha, s->lda, s->ldb, (float)s->beta, s->ldc);
    if (status == JIT_SUCCESS) {
        contestant.function = ((any_fn * (*)(void *)) get)(contestant.state);
        add_contestant(lineup, contestant);
    } else if (contestant.state) {
        release_jit(contestant.state);
    }
}
