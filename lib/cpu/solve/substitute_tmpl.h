/* Part of kernel_tmpl.c: sweeps with one factor, which is read where it lies. Each lane has a
 * right-hand side, and spare lanes repeat one. */

typedef struct {
    const xd_substitution_t *job;
    bool irregular; /* as in triangle_t */
    vector scales[XD_LONG_LEAF];
    vector x[XD_SOLVE_LEAF * SWEEP_VECTORS];
} sides_t;

XD_INLINE void exchange_vectors(vector *x, int width, int k, int partner) {
    ROLLED for (int v = 0; v < width; v++) {
        const vector kept = x[k * width + v];
        x[k * width + v] = x[partner * width + v];
        x[partner * width + v] = kept;
    }
}

XD_INLINE triangle_t triangle_of(const sides_t *s, xd_sweep_t how) {
    const xd_substitution_t *job = s->job;
    return (triangle_t){job->n,
                        how,
                        job->a,
                        how.transposed ? job->lda : 1,
                        how.transposed ? 1 : job->lda,
                        .scales = s->scales,
                        .irregular = s->irregular};
}

static void sweep_sides(sides_t *s, int width) {
    const xd_substitution_t *job = s->job;
    const xd_solve_steps_t *steps = job->steps;
    for (int k = 0; k < job->n && steps->swaps == XD_SWAPS_BEFORE; k++)
        exchange_vectors(s->x, width, k, job->ipiv[k] - 1);
    for (int i = 0; i < steps->sweep_count; i++) {
        const triangle_t t = triangle_of(s, steps->sweeps[i]);
        sweep(&t, s->x, width, true);
    }
    for (int k = job->n - 1; k >= 0 && steps->swaps == XD_SWAPS_AFTER; k--)
        exchange_vectors(s->x, width, k, job->ipiv[k] - 1);
}

/* A single right-hand side. Without the vectors to repay a long sweep, it is repeated in all lanes.
 */
static void substitute_one(sides_t *s) {
    const xd_substitution_t *job = s->job;
    const xd_solve_steps_t *steps = job->steps;
    const int n = job->n;
    const int64_t step = steps->by_rows ? job->ldb : 1;
    real *b = job->b;
    if (n < 2 * LONG_STEPS || (LANES < 4 && n <= XD_SOLVE_LEAF)) {
        for (int i = 0; i < n; i++)
            s->x[i] = splat(b[i * step]);
        sweep_sides(s, 1);
        for (int i = 0; i < n; i++)
            b[i * step] = first_lane(s->x[i]);
        return;
    }
    _Alignas(XD_CACHE_LINE) real x[2][XD_LONG_LEAF];
    for (int i = 0; i < 2; i++)
        store(x[i] + (n - 1) / LANES * LANES, splat(0));
    for (int i = 0; i < n; i++)
        x[0][i] = b[i * step];
    if (steps->swaps == XD_SWAPS_BEFORE)
        swap_rows(x[0], 1, 0, 1, job->ipiv, 0, n, 1);
    for (int i = 0; i < steps->sweep_count; i++) {
        const triangle_t t = triangle_of(s, steps->sweeps[i]);
        long_sweep(&t, x[i], x[1 - i]);
    }
    real *solved = x[steps->sweep_count % 2];
    if (steps->swaps == XD_SWAPS_AFTER)
        swap_rows(solved, 1, 0, 1, job->ipiv, n - 1, -1, -1);
    for (int i = 0; i < n; i++)
        b[i * step] = solved[i];
}

/* The columns of all items are taken in turn, so a vector may have those of several. */
static void substitute_columns(sides_t *s) {
    const xd_substitution_t *job = s->job;
    int64_t at[SWEEP_VECTORS * LANES], item = 0, column = 0;
    int places[XD_SOLVE_LEAF];
    for (int64_t left = job->items * job->nrhs; left > 0; left -= SWEEP_VECTORS * LANES) {
        const int width = (int)xd_min(SWEEP_VECTORS, xd_ceil_div(left, LANES));
        for (int i = 0; i < width * LANES; i++) {
            at[i] = (item * job->stride_b + column * job->ldb) * (int64_t)sizeof(real);
            if (i + 1 < left && ++column == job->nrhs)
                column = 0, item++;
        }
        space_places(places, job->n, width);
        for (int v = 0; v < width; v++)
            read_run(s->x + v, places, job->b, at + v * LANES, job->n);
        sweep_sides(s, width);
        for (int v = 0; v < width; v++)
            write_run(s->x + v, places, job->b, at + v * LANES, job->n);
    }
}

/* Fills vector v of `width` with the rows of B from `first` on. */
XD_INLINE void read_rows(sides_t *s, const real *b, int first, int v, int width) {
    const xd_substitution_t *job = s->job;
    const int count = (int)xd_min(LANES, job->nrhs - first);
    const mask_t used = lanes_between(0, count);
    for (int i = 0; i < job->n; i++) {
        const real *from = b + first + i * job->ldb;
        vector *to = &s->x[i * width + v];
        if (!job->steps->inverts)
            *to = count == LANES ? load(from) : blend(used, load_where(used, from), splat(*from));
        else if (i == first)
            *to = blend(lanes_between(1, count), splat(0), splat(1));
        else if (i > first && i < first + count)
            *to = blend(mask_of(1U << (i - first)), splat(1), splat(0));
        else
            *to = splat(0);
    }
}

XD_INLINE void write_rows(const sides_t *s, real *b, int first, int v, int width) {
    const xd_substitution_t *job = s->job;
    const int count = (int)xd_min(LANES, job->nrhs - first);
    for (int i = 0; i < job->n; i++) {
        if (count == LANES)
            store(b + first + i * job->ldb, s->x[i * width + v]);
        else
            store_where(lanes_between(0, count), b + first + i * job->ldb, s->x[i * width + v]);
    }
}

static void substitute_rows(sides_t *s, real *b) {
    const int nrhs = s->job->nrhs;
    for (int64_t first = 0; first < nrhs; first += SWEEP_VECTORS * LANES) {
        const int width = (int)xd_min(SWEEP_VECTORS, xd_ceil_div(nrhs - first, LANES));
        for (int v = 0; v < width; v++)
            read_rows(s, b, (int)first + v * LANES, v, width);
        sweep_sides(s, width);
        for (int v = 0; v < width; v++)
            write_rows(s, b, (int)first + v * LANES, v, width);
    }
}

static void substitute(const xd_substitution_t *job) {
    sides_t s;
    s.job = job;
    s.irregular = false;
    for (int i = 0; i < job->n && xd_solve_has_diagonal(job->steps); i++) {
        const real divisor = ((const real *)job->a)[i * (job->lda + 1)];
        if (__builtin_expect(has_reciprocal(divisor), 1))
            s.scales[i] = splat(1 / divisor);
        else
            s.irregular = true;
    }
    if (job->items == 1 && job->nrhs == 1 && !job->steps->inverts)
        substitute_one(&s);
    else if (!job->steps->by_rows)
        substitute_columns(&s);
    else
        for (int64_t i = 0; i < job->items; i++)
            substitute_rows(&s, (real *)job->b + i * job->stride_b);
}
