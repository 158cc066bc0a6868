/* Part of kernel_tmpl.c: runs a group, which has one item in each lane. The matrices are transposed
 * into a buffer on the stack, where the algorithms are those of one matrix with vectors for
 * numbers. */

typedef struct {
    const xd_solve_problem_t *problem;
    const xd_lane_offsets_t *offsets;
    int64_t ahead;
    int n;
    /* Element (i, j) is a[rows[i] + cols[j]]. A full matrix is column-major, and either triangle is
     * held as a lower one, packed by rows. So one of the two is `adjacent`, and the other `starts`.
     */
    vector *a;
    const int *rows, *cols;
    int starts[XD_SOLVE_LEAF];
    vector *scales; /* the reciprocals of the diagonal */
    vector *pivots; /* counted from 0, as real numbers */
    /* Bit i of partners[k]: some lane exchanges row k with row i. */
    uint32_t partners[XD_SOLVE_LEAF];
} group_t;

/* Moves a run of A. One that is read is also prefetched in a later group, which spreads the
 * prefetches over the loads and leaves out what is not referenced. */
XD_INLINE void move_part(const group_t *g, vector *buffer, const int places[], real *a, int count,
                         const bool out) {
    for (int e = 0; !out && g->ahead && e < count; e += XD_CACHE_LINE / (int)sizeof(real)) {
        const uintptr_t later = (uintptr_t)(a + e) + (uintptr_t)g->ahead;
        UNROLL for (int i = 0; i < LANES; i++)
            __builtin_prefetch(xd_pointer(later + (uintptr_t)g->offsets->a[i]), 0, 2);
    }
    (out ? write_run : read_run)(buffer, places, a, g->offsets->a, count);
}

/* A full matrix without padding is one run, which has more whole blocks than its columns have. */
XD_INLINE void move_matrix(group_t *g, real *a, const bool out) {
    const xd_solve_steps_t *steps = &g->problem->steps;
    const bool mirrored = steps->part == XD_PART_UPPER;
    if (steps->part == XD_PART_ALL && g->problem->lda == g->n) {
        for (int left = g->n * g->n, count; left > 0; left -= count) {
            count = left <= XD_SOLVE_LEAF ? left : XD_SOLVE_MAX_LANES;
            const int done = g->n * g->n - left;
            move_part(g, g->a + done, adjacent, a + done, count, out);
        }
        return;
    }
    for (int j = 0; j < g->n; j++, a += g->problem->lda) {
        const xd_column_part_t run = xd_solve_column(steps, g->n, j);
        move_part(g, g->a + (mirrored ? g->rows : g->cols)[j],
                  mirrored ? adjacent : g->rows + run.first, a + run.first, run.count, out);
    }
}

/* Line c is the vectors lines[places[c] + p * along]. Reduces the one at p = depth by the products
 * of those before it with y[p * y_step]. */
XD_INLINE void reduce_tile(vector *lines, const int places[], int64_t along, const vector *y,
                           int64_t y_step, int depth, const int count) {
    vector *line[8], s[8];
    UNROLL for (int c = 0; c < count; c++) {
        line[c] = lines + places[c];
        s[c] = line[c][depth * along];
    }
    ROLLED for (int64_t p = 0; p < depth; p++) {
        UNROLL for (int c = 0; c < count; c++)
            s[c] = fnmadd(line[c][p * along], y[p * y_step], s[c]);
    }
    UNROLL for (int c = 0; c < count; c++)
        line[c][depth * along] = s[c];
}

XD_INLINE void reduce_lines(vector *lines, const int places[], int count, int64_t along,
                            const vector *y, int64_t y_step, int depth) {
    if (depth == 0)
        return;
    for (; count >= 8; count -= 8, places += 8)
        reduce_tile(lines, places, along, y, y_step, depth, 8);
    if (count & 4)
        reduce_tile(lines, places, along, y, y_step, depth, 4);
    places += count & 4;
    if (count % 4 == 3)
        reduce_tile(lines, places, along, y, y_step, depth, 3);
    else if (count % 4 == 2)
        reduce_tile(lines, places, along, y, y_step, depth, 2);
    else if (count % 4 == 1)
        reduce_tile(lines, places, along, y, y_step, depth, 1);
}

/* Sets scales[k]. False if a lane's divisor has no reciprocal to multiply by. */
XD_INLINE bool invert_diagonal(group_t *g, int k) {
    const vector divisor = g->a[g->starts[k] + k];
    const vector size = magnitude(divisor);
    if ((bits_of(at_least(size, splat(LEAST_NORMAL))) &
         bits_of(at_least(splat(1 / LEAST_NORMAL), size))) != ALL_LANES)
        return false;
    g->scales[k] = splat(1) / divisor;
    return true;
}

/* The diagonal is reduced first, so that its root and reciprocal overlap the rest of the column. */
static bool group_cholesky(group_t *g) {
    for (int k = 0; k < g->n; k++) {
        vector *row = g->a + g->starts[k];
        reduce_tile(row, adjacent, 1, row, 1, k, 1);
        if (bits_of(greater(row[k], splat(0))) != ALL_LANES)
            return false;
        row[k] = root(row[k]);
        const vector scale = g->scales[k] = splat(1) / row[k];
        reduce_lines(g->a, g->starts + k + 1, g->n - k - 1, 1, row, 1, k);
        for (int i = k + 1; i < g->n; i++)
            g->a[g->starts[i] + k] *= scale;
    }
    return true;
}

XD_INLINE void exchange_tile(const group_t *g, vector *x, int64_t row_step, int64_t col_step, int k,
                             const int width) {
    const vector pivots = g->pivots[k];
    vector kept[8];
    UNROLL for (int c = 0; c < width; c++)
        kept[c] = x[k * row_step + c * col_step];
    for (uint32_t left = g->partners[k]; left; left &= left - 1) {
        const int i = __builtin_ctz(left);
        const mask_t chosen = equal(pivots, splat((real)i));
        vector *row = x + i * row_step;
        UNROLL for (int c = 0; c < width; c++) {
            const vector other = row[c * col_step];
            row[c * col_step] = blend(chosen, kept[c], other);
            kept[c] = blend(chosen, other, kept[c]);
        }
    }
    UNROLL for (int c = 0; c < width; c++)
        x[k * row_step + c * col_step] = kept[c];
}

/* Exchanges row k of x, which has `cols` columns, with each lane's pivot row. */
XD_INLINE void exchange_rows(const group_t *g, vector *x, int64_t row_step, int64_t col_step,
                             int cols, int k) {
    if (!g->partners[k])
        return;
    for (int j = 0; j + 8 <= cols; j += 8)
        exchange_tile(g, x + j * col_step, row_step, col_step, k, 8);
    if (cols & 4)
        exchange_tile(g, x + (cols & ~7) * col_step, row_step, col_step, k, 4);
    if (cols & 2)
        exchange_tile(g, x + (cols & ~3) * col_step, row_step, col_step, k, 2);
    if (cols & 1)
        exchange_tile(g, x + (cols & ~1) * col_step, row_step, col_step, k, 1);
}

/* Applies all pivots to the right-hand sides, from the first or from the last. */
static void exchange_sides(const group_t *g, vector *x, int width, bool backward) {
    for (int k = 0; k < g->n; k++)
        exchange_rows(g, x, width, 1, width % 8, backward ? g->n - 1 - k : k);
}

/* Among few rows, most are some lane's pivot, and finding the others would take longer than to
 * exchange them in no lane. */
XD_INLINE void choose_pivots(group_t *g, int k) {
    const vector *column = g->a + k * g->n;
    vector row = splat((real)k), pivots = row, best = magnitude(column[k]);
    for (int i = k + 1; i < g->n; i++) {
        const vector candidate = magnitude(column[i]);
        row += splat(1);
        const mask_t better = greater(candidate, best);
        pivots = blend(better, row, pivots);
        best = blend(better, candidate, best);
    }
    g->pivots[k] = pivots;
    uint32_t partners = 0;
    if (g->n - k > LANES) {
        UNROLL for (int i = 0; i < LANES; i++)
            partners |= 1U << (int)((const real *)&g->pivots[k])[i];
    } else if (bits_of(greater(pivots, splat((real)k)))) {
        partners = (~0U >> (32 - g->n)) & (~0U << k);
    }
    g->partners[k] = partners & ~(1U << k);
}

/* Crout's order, in which each element is reduced in registers and stored once. */
static bool group_lu(group_t *g) {
    const int n = g->n;
    for (int k = 0; k < n; k++) {
        vector *column = g->a + k * n;
        reduce_lines(g->a, adjacent + k, n - k, n, column, 1, k);
        choose_pivots(g, k);
        exchange_rows(g, g->a, 1, n, n, k);
        if (!invert_diagonal(g, k))
            return false;
        reduce_lines(g->a, g->starts + k + 1, n - k - 1, 1, g->a + k, n, k);
        const vector scale = g->scales[k];
        for (int i = k + 1; i < n; i++)
            column[i] *= scale;
    }
    return true;
}

XD_INLINE int *lane_pivots(const group_t *g, int ipiv[], int lane) {
    return (int *)((char *)ipiv + g->offsets->ipiv[lane]);
}

static void write_pivots(const group_t *g, int ipiv[]) {
    for (int k = 0; k < g->n; k++) {
        int integers[LANES];
        to_integers(integers, g->pivots[k] + splat(1));
        UNROLL for (int i = 0; i < LANES; i++)
            lane_pivots(g, ipiv, i)[k] = integers[i];
    }
}

/* All integers are stored before the first vector of them is loaded, which then need not wait. */
static void read_pivots(group_t *g, int ipiv[]) {
    int integers[XD_SOLVE_LEAF][LANES];
    for (int k = 0; k < g->n; k++) {
        uint64_t partners = 0;
        UNROLL for (int i = 0; i < LANES; i++) {
            integers[k][i] = lane_pivots(g, ipiv, i)[k];
            partners |= 1ULL << integers[k][i];
        }
        g->partners[k] = (uint32_t)(partners >> 1) & ~(1U << k);
    }
    for (int k = 0; k < g->n; k++)
        g->pivots[k] = from_integers(integers[k]) - splat(1);
}

/* Prepares the sweeps with factors that the caller has given. */
static bool adopt_factors(group_t *g, int ipiv[]) {
    const xd_solve_steps_t *steps = &g->problem->steps;
    for (int k = 0; k < g->n && xd_solve_has_diagonal(steps); k++)
        if (!invert_diagonal(g, k))
            return false;
    if (steps->swaps != XD_SWAPS_NONE)
        read_pivots(g, ipiv);
    return true;
}

/* Moves `width` right-hand sides from number `first` on. A single row without gaps moves as a
 * column does. */
XD_INLINE void move_sides(const group_t *g, vector *x, real *b, int first, int width,
                          const bool out) {
    const xd_solve_problem_t *p = g->problem;
    const int64_t *at = p->steps.inverts ? g->offsets->a : g->offsets->b, ldb = p->ldb;
    if (p->steps.by_rows && ldb > 1) {
        for (int i = 0; i < g->n; i++)
            (out ? write_run : read_run)(x + i * width, adjacent, b + first + i * ldb, at, width);
        return;
    }
    int places[XD_SOLVE_LEAF];
    space_places(places, g->n, width);
    for (int v = 0; v < width; v++)
        (out ? write_run : read_run)(x + v, places, b + (first + v) * ldb, at, g->n);
}

static void solve_sides(const group_t *g, vector *x, real *b, int first, int width) {
    const xd_solve_steps_t *steps = &g->problem->steps;
    if (steps->inverts) {
        for (int i = 0; i < g->n * width; i++)
            x[i] = splat(0);
        for (int v = 0; v < width; v++)
            x[(first + v) * width + v] = splat(1);
    } else {
        move_sides(g, x, b, first, width, false);
    }
    if (steps->swaps == XD_SWAPS_BEFORE)
        exchange_sides(g, x, width, false);
    for (int i = 0; i < steps->sweep_count; i++) {
        const bool transposed = steps->sweeps[i].transposed != (steps->part == XD_PART_UPPER);
        sweep(&(triangle_t){g->n, steps->sweeps[i], .vectors = g->a,
                            .rows = transposed ? g->cols : g->rows,
                            .cols = transposed ? g->rows : g->cols, .scales = g->scales},
              x, width, false);
    }
    if (steps->swaps == XD_SWAPS_AFTER)
        exchange_sides(g, x, width, true);
    move_sides(g, x, b, first, width, true);
}

static bool run_group(const xd_solve_problem_t *p, void *a, int ipiv[], void *b,
                      const xd_lane_offsets_t *offsets, int64_t ahead) {
    vector buffer[XD_GROUP_BYTES / sizeof(vector)];
    const xd_solve_steps_t *steps = &p->steps;
    const int n = p->n;
    group_t g; /* not cleared, which would show in the smallest problems */
    g.problem = p, g.offsets = offsets, g.ahead = ahead, g.n = n;
    g.a = buffer, g.scales = buffer + xd_group_matrix(p), g.pivots = g.scales + n;
    for (int i = 0; i < n; i++)
        g.starts[i] = steps->part == XD_PART_ALL ? i * n : i * (i + 1) / 2;
    g.rows = steps->part == XD_PART_ALL ? adjacent : g.starts;
    g.cols = steps->part == XD_PART_ALL ? g.starts : adjacent;
    move_matrix(&g, a, false);
    if (!(steps->factor == XD_FACTOR_NONE ? adopt_factors(&g, ipiv)
          : steps->factor == XD_FACTOR_LU ? group_lu(&g)
                                          : group_cholesky(&g)))
        return false;
    if (steps->factor != XD_FACTOR_NONE && !steps->inverts)
        move_matrix(&g, a, true);
    if (steps->factor == XD_FACTOR_LU && !steps->inverts)
        write_pivots(&g, ipiv);
    int widest = SWEEP_VECTORS;
    while (widest * n > xd_group_room(p, sizeof(vector)))
        widest--;
    for (int first = 0, width; first < p->nrhs; first += width) {
        width = (int)xd_min(widest, p->nrhs - first);
        solve_sides(&g, g.pivots + n, steps->inverts ? a : b, first, width);
    }
    return true;
}
