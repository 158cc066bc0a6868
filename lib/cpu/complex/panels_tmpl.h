/* Part of kernel_tmpl.c: `merge`, `pack` and `expand`, which serve complex products that have been
 * lowered to real ones. */

/* Merges `lanes` lanes of C with the sums from index `at` on. */
XD_INLINE void merge_numbers(const scalar_t scalars[2], const xd_sums_t *s, int64_t at, real *c,
                             const int lanes) {
    if (!s->data) {
        merge_pairs(scalars, NULL, c, one_run(lanes));
        return;
    }
    pairs_t z = load_pairs((const real *)s->data + at, lanes);
    merge_pairs(scalars, &z, c, one_run(lanes));
    if (s->more) {
        z = load_pairs((const real *)s->more + at, lanes);
        apply_scalar(&scalars[0], &z, (pairs_t[]){load_pairs(c, lanes)}, 1);
        store_pairs(c, z, lanes);
    }
}

static void merge_complex(const xd_sums_t *sums, const xd_scalars_t *given, void *c, int64_t ldc) {
    if (sums->data && xd_is_zero(given->alpha_imaginary) && xd_is_zero(given->beta_imaginary)) {
        merge_parts(sums, given, c, ldc, 2);
        return;
    }
    const scalar_t scalars[2] = {scalar_of(given->alpha, given->alpha_imaginary),
                                 scalar_of(given->beta, given->beta_imaginary)};
    const xd_sums_t s = *sums;
    for (int64_t j = 0; j < s.cols; j++) {
        real *column = (real *)c + 2 * j * ldc;
        const int64_t at = 2 * j * s.ld;
        int64_t i = 2 * xd_max(0, j + s.first);
        const int64_t end = xd_max(i, 2 * xd_min(s.rows, j + s.last + 1));
        for (; i + PAIR_LANES <= end; i += PAIR_LANES)
            merge_numbers(scalars, &s, at + i, column + i, PAIR_LANES);
#pragma GCC unroll 3
        for (int lanes = 8; lanes >= 2; lanes /= 2)
            if (has_piece(end - i, lanes)) {
                merge_numbers(scalars, &s, at + i, column + i, lanes);
                i += lanes;
            }
    }
}

/* A c32 moves as one f64, and a contiguous column of c64 as twice as many. */
static void pack_complex(void *to, int height, const void *from, xd_strides_t strides, int rows,
                         int cols) {
    const xd_cpu_kernel_t *f64 = xd_cpu_kernel(XD_DATATYPE_F64);
    if (sizeof(real) < sizeof(double)) {
        f64->pack(to, height, from, strides, rows, cols);
        return;
    }
    if (strides.row == 1) {
        f64->pack(to, 2 * height, from, (xd_strides_t){1, 2 * strides.col}, 2 * rows, cols);
        return;
    }
    enum { TOGETHER = 4 }; /* columns, whose elements in one row fill a cache line */
    for (int64_t first = 0; first < rows; first += height)
        for (int64_t j = 0, count = xd_min(height, rows - first); j < cols; j += TOGETHER) {
            real *run = (real *)to + 2 * (first * cols + j * height);
            const real *source = (const real *)from + 2 * (first * strides.row + j);
            for (int64_t i = 0; i < count; i++, run += 2, source += 2 * strides.row)
#pragma GCC unroll 4
                for (int64_t next = 0; next < TOGETHER; next++)
                    if (j + next < cols)
                        memcpy(run + 2 * next * height, source + 2 * next, 2 * sizeof(real));
        }
}

/* Writes x + iy as (x, y) in one column of the panel, and as (-y, x) in the next. `signs` holds the
 * signs to flip for each column, which also apply any conjugation. */
XD_INLINE void expand_piece(real *to, int64_t height, const real *from, const pairs_t signs[2],
                            const int lanes) {
    const pairs_t z = flipped(load_pairs(from, lanes), signs[0]);
    store_pairs(to, z, lanes);
    store_pairs(to + height, flipped(swapped(z), signs[1]), lanes);
}

/* An A with contiguous rows is first transposed into the even columns of the panel. */
static void expand(void *panel, int height, const xd_lines_t *rows) {
    const pairs_t signs[2] = {signs_of(false, rows->conjugate_a),
                              signs_of(!rows->conjugate_b, rows->conjugate_b)};
    const int64_t end = 2 * (int64_t)rows->count, steps = rows->steps;
    const bool transposed = rows->line_stride != 1;
    if (transposed)
        pack_complex(panel, height, rows->data, (xd_strides_t){rows->line_stride, 1}, rows->count,
                     rows->steps);
    const real *from = transposed ? panel : rows->data;
    const int64_t ld = 2 * (transposed ? height : rows->step_stride);
    real *to = panel;
    for (int64_t p = 0; p < steps; p++, from += ld, to += 2 * (int64_t)height) {
        int64_t i = 0;
        for (; i + PAIR_LANES <= end; i += PAIR_LANES)
            expand_piece(to + i, height, from + i, signs, PAIR_LANES);
#pragma GCC unroll 3
        for (int lanes = 8; lanes >= 2; lanes /= 2)
            if (has_piece(end, lanes)) {
                expand_piece(to + i, height, from + i, signs, lanes);
                i += lanes;
            }
    }
}
