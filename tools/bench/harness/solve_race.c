#include "solve_race.h"

#include "../../common/solve_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROUNDS = 15, MIN_ROUNDS = 3 };

static const double round_seconds = 2e-4, contestant_seconds = 0.02;

static int64_t b_elements(const xd_solve_desc_t *d) {
    return d->nrhs ? (int64_t)d->ldb * (d->side == 'R' ? d->n : d->nrhs) : 0;
}

int64_t solve_bytes(const xd_solve_desc_t *d) {
    return ((int64_t)d->lda * d->n + b_elements(d)) * type_of(d->datatype)->size;
}

static double get(const solve_work_t *w, const char *array, int64_t index) {
    const void *x = array + index * w->size;
    return w->size == 8 ? *(const double *)x : *(const float *)x;
}

static void set(const solve_work_t *w, void *array, int64_t index, double value) {
    if (w->size == 8)
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

/* A symmetric or triangular matrix is diagonally dominant. */
static void fill_a(const solve_work_t *w, char *a) {
    const xd_solve_desc_t *d = &w->desc;
    fill_randomly(d->datatype, a, (size_t)w->stride_a);
    for (int64_t j = 0; j < d->n && takes_uplo(d->op); j++) {
        set(w, a, j + j * d->lda, d->diag == 'U' ? 1 : 2 + random_real() / 2);
        for (int64_t i = j + 1; i < d->n; i++) {
            const double x = random_real() / d->n;
            set(w, a, i + j * d->lda, d->op == XD_SOLVE_TRSM && d->uplo == 'U' ? 0 : x);
            set(w, a, j + i * d->lda, d->op == XD_SOLVE_TRSM && d->uplo == 'L' ? 0 : x);
        }
    }
}

/* Runs another operation than the work's own, in a registry that promotes nothing for later. */
static void run_once(xd_solve_desc_t desc, xd_solve_op_t op, const solve_work_t *w, int64_t first,
                     void *b, int count) {
    xd_registry_t *registry = xd_registry_create();
    desc.op = op;
    const xd_solve_config_t *config = xd_solve_dispatch(&desc, registry);
    require(config &&
            xd_solve_strided(w->a + first * w->stride_a * w->size, w->stride_a,
                             w->ipiv + first * desc.n, b, 0, w->info, count, config) == XD_OK);
    xd_gemm_release_registry(registry);
}

solve_work_t solve_work(xd_solve_desc_t desc, int count) {
    solve_work_t w = {desc, count, (int64_t)desc.lda * desc.n, b_elements(&desc),
                      .size = type_of(desc.datatype)->size};
    const size_t item = (size_t)(w.stride_a * w.size), a_bytes = item * (size_t)count,
                 b_count = (size_t)(w.stride_b * count);
    w.a = allocate(a_bytes), w.spare = allocate(a_bytes), w.given_a = allocate(a_bytes);
    w.b = allocate(b_count * (size_t)w.size + 1),
    w.given_b = allocate(b_count * (size_t)w.size + 1);
    w.ipiv = allocate((size_t)count * (size_t)desc.n * sizeof(int));
    w.info = allocate((size_t)count * sizeof(int));
    w.meant = allocate(2 * item);
    for (size_t i = 0; i < (size_t)count; i++)
        fill_a(&w, w.a + i * item);
    fill_randomly(desc.datatype, w.given_b, b_count);
    memcpy(w.meant, w.a, item);
    memcpy(w.meant + item, w.a + a_bytes - item, item);
    if (desc.op == XD_SOLVE_POTRS || desc.op == XD_SOLVE_GETRS)
        run_once(desc, takes_uplo(desc.op) ? XD_SOLVE_POTRF : XD_SOLVE_GETRF, &w, 0, NULL, count);
    memcpy(w.given_a, w.a, a_bytes);
    return w;
}

void free_solve_work(solve_work_t *w) {
    void *arrays[] = {w->a, w->b, w->spare, w->ipiv, w->info, w->given_a, w->given_b, w->meant};
    for (int i = 0; i < COUNT(arrays); i++)
        free(arrays[i]);
}

static void run_batch(const solver_t *self, const solve_work_t *w) {
    xd_solve_strided(w->a, w->stride_a, w->ipiv, w->b, w->stride_b, w->info, w->count,
                     self->config);
}

static void run_calls(const solver_t *self, const solve_work_t *w) {
    for (int64_t i = 0; i < w->count; i++)
        xd_solve_call(self->config, w->a + i * w->stride_a * w->size, w->ipiv + i * w->desc.n,
                      w->b + i * w->stride_b * w->size, w->info + i);
}

solver_t own_solver(const solve_work_t *work, bool batched, xd_registry_t *registry) {
    const xd_solve_config_t *config = xd_solve_dispatch(&work->desc, registry);
    require(config && xd_solve_promote(config) == XD_OK);
    return (solver_t){batched ? "xd_solve_strided" : "xd_solve_call",
                      batched ? run_batch : run_calls, .config = config};
}

/* Whether the residual of M x = b is small, where M is the meant matrix or its transpose. The
 * elements of x and of b are `step` apart; a NULL `b` is the first column of the identity. */
static bool solves(const solve_work_t *w, const char *meant, bool transposed, const char *x,
                   const char *b, int64_t step) {
    const int64_t n = w->desc.n, lda = w->desc.lda;
    double error = 0, scale = 0;
    for (int64_t i = 0; i < n; i++) {
        double sum = b ? get(w, b, i * step) : i == 0;
        for (int64_t j = 0; j < n; j++) {
            const double term =
                get(w, meant, transposed ? j + i * lda : i + j * lda) * get(w, x, j * step);
            sum -= term;
            scale += fabs(term);
        }
        error += fabs(sum);
    }
    return error <= 100 * (double)n * type_of(w->desc.datatype)->roundoff * scale;
}

/* Checks the last right-hand side of the first or the last item. Factors are checked by solving
 * with them, and an inverse by its first row. */
static bool is_right(const solve_work_t *w, bool last) {
    xd_solve_desc_t d = w->desc;
    const int64_t item = last ? w->count - 1 : 0;
    const char *meant = w->meant + last * w->stride_a * w->size;
    if (d.op == XD_SOLVE_INVERSE)
        return solves(w, meant, true, w->a + item * w->stride_a * w->size, NULL, d.lda);
    if (d.nrhs > 0) {
        const bool right = d.side == 'R';
        const int64_t at = (item * w->stride_b + (d.nrhs - 1LL) * (right ? 1 : d.ldb)) * w->size;
        return solves(w, meant, (d.trans == 'T') != right, w->b + at, w->given_b + at,
                      right ? d.ldb : 1);
    }
    char *x = allocate((size_t)d.n * (size_t)w->size);
    set(w, x, 0, 1);
    d.nrhs = 1, d.ldb = d.n;
    run_once(d, takes_uplo(d.op) ? XD_SOLVE_POTRS : XD_SOLVE_GETRS, w, item, x, 1);
    const bool right = solves(w, meant, false, x, NULL, 1);
    free(x);
    return right;
}

/* The mean seconds of a run, with the reading of the clock. */
static double time_runs(const solver_t *solver, const solve_work_t *w, int runs) {
    double sum = 0;
    for (int i = 0; i < runs; i++) {
        memcpy(w->a, w->given_a, (size_t)(w->count * w->stride_a * w->size));
        memcpy(w->b, w->given_b, (size_t)(w->count * w->stride_b * w->size));
        const double start = seconds();
        solver->run(solver, w);
        sum += seconds() - start;
    }
    return sum / runs;
}

static double clock_seconds(void) {
    double times[101];
    for (int i = 0; i < COUNT(times); i++) {
        const double start = seconds();
        times[i] = seconds() - start;
    }
    return median(times, COUNT(times));
}

static row_t begin_row(const solver_t *own, const solve_work_t *w) {
    const xd_solve_desc_t *d = &w->desc;
    static const int thirds[] = {1, 0, 1, 2, 0, 2, 6, 0}; /* of n cubed, in LAPACK's count */
    const double square = (double)d->n * d->n;
    row_t row = {.flops = square * (thirds[d->op] * d->n / 3.0 +
                                    (d->op == XD_SOLVE_TRSM ? 1.0 : 2.0) * d->nrhs)};
    snprintf(row.label, sizeof row.label, "%s", solve_text(d));
    /* This names the tier of single calls too, since a batch of one item is run as one. */
    require(xd_solve_strided(w->a, w->stride_a, w->ipiv, w->b, w->stride_b, w->info,
                             own->run == run_batch ? w->count : 1, own->config) == XD_OK);
    snprintf(row.tier, sizeof row.tier, "%s", xd_last_tier());
    return row;
}

row_t measure_solves(const solvers_t *solvers, const solve_work_t *work) {
    const solver_t *all[MAX_CONTESTANTS] = {NULL};
    int runs[MAX_CONTESTANTS] = {0};
    row_t row = begin_row(&solvers->solvers[0], work);
    double slowest = 0, times[MAX_CONTESTANTS][MAX_ROUNDS];
    for (const solver_t *s = solvers->solvers; s < solvers->solvers + solvers->count; s++) {
        double time = time_runs(s, work, 1);
        if (!is_right(work, false) || !is_right(work, true)) {
            if (s->config)
                die("xd's result is wrong on %s", row.label);
            fprintf(stderr, "  %s is left out of %s: its result is wrong\n", s->name, row.label);
            continue;
        }
        time = time < contestant_seconds ? time_runs(s, work, 1) : time;
        slowest = fmax(slowest, time);
        runs[row.count] = (int)ceil(round_seconds / fmax(time, 1e-7));
        all[row.count] = s;
        snprintf(row.names[row.count++], NAME_SIZE, "%s", s->name);
    }
    const int rounds = (int)fmax(MIN_ROUNDS, fmin(MAX_ROUNDS, contestant_seconds / slowest));
    for (int round = 0; round < rounds; round++)
        for (int turn = 0; turn < row.count; turn++) {
            const int i = (turn + round) % row.count;
            if (runs[i] > 1) /* brings the code back into the caches */
                time_runs(all[i], work, 1);
            times[i][round] = time_runs(all[i], work, runs[i]);
        }
    const double clock = clock_seconds();
    for (int i = 0; i < row.count; i++)
        row.seconds[i] = fmax(1e-9, median(times[i], rounds) - clock) / work->count;
    return row;
}
