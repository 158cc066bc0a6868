/* The set "sweep": every routine of the drop-in BLAS against OpenBLAS's, on forms drawn at random.
 * Sizes are log-uniform from 1 to 600. In a quarter of the forms k goes up to 30,000, and a quarter
 * have padding or increments. */
#include "../harness/own.h"
#include "../peers/peers.h"
#include "sets.h"

#include <math.h>
#include <string.h>

enum { FORMS = 1000, LARGEST = 600, LONGEST = 30000, BATCH_BYTES = 256 << 10 };

/* A larger form is drawn again. It would take the time of hundreds of others, and the set "large"
 * has its like. */
static const double most_multiply_adds = 2e8;

typedef enum { GEMM, GEMV, SYRK, SYR2K, BATCH } routine_t;

typedef void gemv_fn(const char *, const int *, const int *, const void *, const void *,
                     const int *, const void *, const int *, const void *, void *, const int *);
typedef void strided_fn(const char *, const char *, const int *, const int *, const int *,
                        const void *, const void *, const int *, const int *, const void *,
                        const int *, const int *, const void *, void *, const int *, const int *,
                        const int *);

/* The work is a product with one row, whose A is x and whose B is the matrix. */
static void run_gemv(const contestant_t *self, const work_t *w, long repeats) {
    const xd_gemm_shape_t *s = &w->shape;
    const bool plain = s->transb == 'T';
    while (repeats-- > 0)
        ((gemv_fn *)self->function)(plain ? "N" : "T", plain ? &s->n : &s->k, plain ? &s->k : &s->n,
                                    &w->alpha, w->b, &s->ldb, w->a, &s->lda, &w->beta, w->c,
                                    &s->ldc);
}

static void run_strided(const contestant_t *self, const work_t *w, long repeats) {
    const xd_gemm_shape_t *s = &w->shape;
    while (repeats-- > 0)
        ((strided_fn *)self->function)(&s->transa, &s->transb, &s->m, &s->n, &s->k, &w->alpha, w->a,
                                       &s->lda, &w->offset[0][1], w->b, &s->ldb, &w->offset[1][1],
                                       &w->beta, w->c, &s->ldc, &w->offset[2][1], &w->count);
}

static int draw_size(int most) {
    return (int)exp((random_real() + 1) / 2 * log(most + 1));
}

static xd_gemm_shape_t draw_shape(routine_t routine) {
    const xd_data_t type = (xd_data_t)random_below(XD_DATATYPE_C32 + 1);
    const int letters = is_complex(type) && (routine == GEMM || routine == BATCH) ? 3 : 2;
    char trans[] = {"NTC"[random_below(letters)], "NTC"[random_below(letters)]};
    const int longest = random_below(4) ? LARGEST : LONGEST;
    const int pad = random_below(4) ? 0 : 1 + random_below(8);
    if (routine == GEMV)
        trans[0] = 'N';
    else if (routine == SYRK || routine == SYR2K)
        trans[1] = trans[0] == 'N' ? 'T' : 'N';
    for (;;) {
        const int n = draw_size(LARGEST), k = draw_size(longest);
        const int m = routine == GEMV                       ? 1
                      : routine == SYRK || routine == SYR2K ? n
                                                            : draw_size(LARGEST);
        if ((double)m * n * k <= most_multiply_adds / (routine == BATCH ? 2 : 1))
            return make_shape(type, trans, m, n, k, pad, 1, 1);
    }
}

static work_t work_for(routine_t routine, xd_gemm_shape_t s) {
    static const char *const names[] = {"gemm", "gemv", "syrk", "syr2k", "batch"};
    work_t w = routine == BATCH  ? stream_work(s, BATCH_BYTES)
               : routine >= SYRK ? syrk_work(s, routine == SYRK ? 1 : 2, "LU"[random_below(2)])
                                 : single_work(s, 0);
    const char first = (char)(w.terms ? w.uplo : routine == GEMV ? ' ' : s.transa);
    const char second = (char)(w.terms           ? s.transa
                               : routine != GEMV ? s.transb
                               : s.transb == 'T' ? 'N'
                                                 : 'T');
    snprintf(w.label, sizeof w.label, "%c%s %c%c %dx%dx%d%s", *gemm_name(s.datatype),
             names[routine], first, second, s.m, s.n, s.k, s.ldc > s.m ? " pad" : "");
    return w;
}

/* OpenBLAS does a batch as a loop over its GEMM. */
static contestant_t contestant_for(const char *name, routine_t routine, xd_data_t type, bool own) {
    static const char *const endings[] = {"gemm_", "gemv_", "syrk_", "syr2k_",
                                          "gemm_batch_strided_"};
    routine = routine == BATCH && !own ? GEMM : routine;
    char symbol[32];
    snprintf(symbol, sizeof symbol, "%c%s", *gemm_name(type), endings[routine]);
    any_fn *function = own ? drop_in_function(symbol) : peer_function(OPENBLAS, symbol);
    if (routine == GEMV || routine == BATCH)
        return (contestant_t){name, routine == GEMV ? run_gemv : run_strided, .function = function};
    return routine == GEMM ? blas_contestant(name, function) : syrk_contestant(name, function);
}

static void race_form(routine_t routine, xd_gemm_shape_t shape) {
    work_t work = work_for(routine, shape);
    lineup_t lineup = {{contestant_for("xd", routine, shape.datatype, true)}, .count = 1};
    add_peer(&lineup, contestant_for(peer_name(OPENBLAS), routine, shape.datatype, false));
    race(&lineup, &work, warm_up(&lineup.contestants[0], &work));
}

void run_sweep(const shapes_t *shapes) {
    static const routine_t routines[] = {GEMM, GEMV, GEMM, SYRK, GEMM, GEMV, SYR2K, BATCH};
    for (int i = 0; i < shapes->count; i++)
        race_form(GEMM, shapes->shapes[i]);
    for (int i = 0; i < FORMS && shapes->count == 0; i++) {
        const routine_t routine = routines[i % COUNT(routines)];
        race_form(routine, draw_shape(routine));
    }
}
