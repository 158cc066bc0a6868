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

/* Loads NUMBERS steps of as many contiguous rows, and gives a vector for each step. */
XD_INLINE void load_turned(const real *a, int64_t lda, pairs_t steps[NUMBERS]) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < NUMBERS; i++)
        steps[i] = loaded_once(a + i * lda, PAIR_LANES);
#pragma GCC unroll 3
    for (int level = 0; level < 3; level++)
#pragma GCC unroll 8
        for (int i = 0; i < NUMBERS; i++) {
            const int apart = 1 << level;
            if (apart >= NUMBERS || i & apart)
                continue;
            vector pair[2] = {steps[i].part[0], steps[i + apart].part[0]};
            transpose_pieces(pair, 2 * apart * (int)sizeof(real));
            steps[i].part[0] = pair[0];
            steps[i + apart].part[0] = pair[1];
        }
}

/* Transposes `rows` contiguous rows, `ld` lanes apart, into columns that are `height` lanes apart.
 * It takes a few cache lines of each row at a time. The last vectors overlap those before. */
static void turn_numbers(real *to, int64_t height, const real *from, int64_t ld, int64_t rows,
                         int64_t cols) {
    enum { TOGETHER = 16 };
    if (rows < NUMBERS || cols < NUMBERS) {
        for (int64_t j = 0; j < cols; j++)
            for (int64_t i = 0; i < rows; i++)
                memcpy(to + j * height + 2 * i, from + i * ld + 2 * j, 2 * sizeof(real));
        return;
    }
    for (int64_t first = 0; first < cols; first += TOGETHER)
        for (int64_t row = 0; row < rows; row += NUMBERS) {
            const int64_t i = xd_min(row, rows - NUMBERS), end = xd_min(cols, first + TOGETHER);
            for (int64_t col = first; col < end; col += NUMBERS) {
                const int64_t j = xd_min(col, cols - NUMBERS);
                pairs_t columns[NUMBERS];
                load_turned(from + i * ld + 2 * j, ld, columns);
#pragma GCC unroll 8
                for (int64_t v = 0; v < NUMBERS; v++)
                    store_pairs(to + (j + v) * height + 2 * i, columns[v], PAIR_LANES);
            }
        }
}

/* A c32 moves as one f64, and a contiguous column of c64 as twice as many. */
static void pack_complex(void *to, int height, const void *from, xd_strides_t strides, int rows,
                         int cols) {
    const xd_cpu_kernel_t *f64 = xd_column_kernel(XD_DATATYPE_F64, rows, XD_NARROW_REAL);
    if (sizeof(real) < sizeof(double)) {
        f64->pack(to, height, from, strides, rows, cols);
        return;
    }
    if (strides.row == 1) {
        f64->pack(to, 2 * height, from, (xd_strides_t){1, 2 * strides.col}, 2 * rows, cols);
        return;
    }
    for (int64_t first = 0; first < rows; first += height)
        turn_numbers((real *)to + 2 * first * cols, 2 * (int64_t)height,
                     (const real *)from + 2 * first * strides.row, 2 * strides.row,
                     xd_min(height, rows - first), cols);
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
