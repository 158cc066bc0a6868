/* GEMV against the BLAS, the distances against a GEMM of their size, and the FFT beside FFTW. */
#include "../harness/own.h"
#include "../peers/peers.h"
#include "sets.h"

#include <math.h>

typedef void gemv_fn(const char *, const int *, const int *, const void *, const void *,
                     const int *, const void *, const int *, const void *, void *, const int *);
typedef void *plan_fn(int, void *, void *, int, unsigned);
typedef void execute_fn(void *);

/* y += op(A) x, by the BLAS routine in `function`, or by xd_gemv if that is NULL. */
static void run_gemv(const contestant_t *self, const work_t *w, long repeats) {
    const xd_gemm_shape_t *s = &w->shape;
    const void *one = &w->alpha;
    const int m = s->transa == 'N' ? s->m : s->k, n = s->transa == 'N' ? s->k : s->m, inc = 1;
    while (repeats-- > 0)
        if (self->function)
            ((gemv_fn *)self->function)(&s->transa, &m, &n, one, w->a, &s->lda, w->b, &inc, one,
                                        w->c, &inc);
        else
            xd_gemv(XD_PLACEMENT_HOST, s->datatype, s->transa, m, n, one, w->a, s->lda, w->b, 1,
                    one, w->c, 1);
}

void run_gemvs(const shapes_t *list) {
    static const char *const names[] = {"dgemv_", "sgemv_", "zgemv_", "cgemv_"};
    for (int i = 0; i < 8 * list->count; i++) {
        const xd_gemm_shape_t *s = &list->shapes[i / 2 % list->count];
        const int type = i / 2 / list->count;
        work_t work = single_work(
            make_shape((xd_data_t)type, i % 2 ? "TN" : "NN", s->m, 1, s->k, 0, 1, 1), 0);
        lineup_t lineup = {{{"xd", run_gemv, .state = NULL}}, .count = 1};
        for (peer_t peer = MKL; peer < PEERS; peer++)
            add_peer(&lineup, (contestant_t){peer_name(peer), run_gemv,
                                             .function = peer_function(peer, names[type])});
        race(&lineup, &work, warm_up(&lineup.contestants[0], &work));
    }
}

static void run_own_distances(const contestant_t *self, const work_t *w, long repeats) {
    (void)self;
    while (repeats-- > 0)
        require(xd_pairwise_sq_dist_f64(w->shape.n, w->shape.m, w->shape.k, (void *)w->b,
                                        (void *)w->a, (void *)w->c) == XD_OK);
}

void race_distances(const set_t *set, xd_gemm_shape_t s) {
    work_t w = single_work(make_shape(XD_DATATYPE_F64, "TN", s.m, s.n, s.k, 0, 1, 0), set->shift);
    lineup_t lineup = {{{"xd distances", run_own_distances, .unchecked = true}, own_contestant(&w)},
                       .count = 2};
    const char *tier = warm_up(&lineup.contestants[0], &w);
    for (int sample = 0; sample < SAMPLES; sample++) {
        const int64_t i = random_below(s.n), j = random_below(s.m);
        double expected;
        require(xd_pairwise_sq_dist_cpu_f64(1, 1, s.k, (void *)(w.b + 8 * i * s.k),
                                            (void *)(w.a + 8 * j * s.k), &expected) == XD_OK);
        if (!(cabsl(number_at(XD_DATATYPE_F64, w.c, i * s.m + j) - expected) <= 1e-10 * expected))
            die("xd's distances are wrong on %s", w.label);
    }
    race(&lineup, &w, tier);
}

static void run_own_fft(const contestant_t *self, const work_t *w, long repeats) {
    (void)self;
    while (repeats-- > 0)
        require(xd_fft_f32(w->shape.m, (void *)w->a, (void *)w->c) == XD_OK);
}

static void run_fftw(const contestant_t *self, const work_t *w, long repeats) {
    (void)w;
    while (repeats-- > 0)
        ((execute_fn *)self->function)(self->state);
}

/* Adds FFTW with an FFTW_MEASURE plan, and checks xd's result against FFTW's. Planning overwrites
 * the operands, so the input is filled again. */
static void add_fftw(lineup_t *lineup, const work_t *w) {
    enum { FORWARD = -1, MEASURE = 0 };
    const int n = w->shape.m;
    ((void (*)(double))peer_function(FFTW, "fftwf_set_timelimit"))(2);
    const contestant_t fftw = {
        "FFTW",
        run_fftw,
        (execute_fn *)peer_function(FFTW, "fftwf_destroy_plan"),
        peer_function(FFTW, "fftwf_execute"),
        ((plan_fn *)peer_function(FFTW, "fftwf_plan_dft_1d"))(n, w->a, w->c, FORWARD, MEASURE),
        .unchecked = true};
    fill_randomly(XD_DATATYPE_C32, w->a, (size_t)n);
    run_fftw(&fftw, w, 1);
    expected_t expected;
    for (int i = 0; i < SAMPLES; i++) {
        expected.at[i] = random_below(n);
        expected.value[i] = number_at(XD_DATATYPE_C32, w->c, expected.at[i]);
        expected.bound[i] = 1e-5 * sqrt(n);
    }
    fill_randomly(XD_DATATYPE_C32, w->c, (size_t)n);
    run_own_fft(NULL, w, 1);
    if (!matches(&expected, w))
        die("xd and FFTW differ on %s", w->label);
    add_contestant(lineup, fftw);
}

/* The shape's m is the length of the transform. */
void race_fft(const set_t *set, xd_gemm_shape_t shape) {
    work_t w = single_work(make_shape(XD_DATATYPE_C32, "NN", shape.m, 1, 1, 0, 1, 0), set->shift);
    snprintf(w.label, sizeof w.label, "FFT of %d", shape.m);
    w.flops = 5 * shape.m * log2(shape.m);
    lineup_t lineup = {{{"xd", run_own_fft, .unchecked = true}}, .count = 1};
    if (peer_function(FFTW, "fftwf_execute"))
        add_fftw(&lineup, &w);
    race(&lineup, &w, warm_up(&lineup.contestants[0], &w));
}
