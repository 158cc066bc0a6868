/* Part of kernel_tmpl.c: complex sums and scalars. The products themselves are real ones. */

enum { PAIR_LANES = LANES < 2 ? 2 : LANES };

/* A scalar x + iy, as the factors of a number and of that number with its parts exchanged. */
typedef struct {
    real straight;
    real crossed[PAIR_LANES]; /* -y, y, -y, ... */
    bool zero, imaginary;
} scalar_t;

static scalar_t scalar_of(double x, double y) {
    scalar_t s = {.straight = (real)x, .zero = x == 0 && y == 0, .imaginary = y != 0};
    for (int i = 0; i < PAIR_LANES; i++)
        s.crossed[i] = (real)(i % 2 ? y : -y);
    return s;
}

/* The scalar times `width` lanes from lane `first` of x on, plus `addend` if there is one. */
XD_INLINE vector times(const scalar_t *s, const real *x, int first, const int width,
                       const vector *addend) {
    const vector factor = load(&s->straight, 1), v = load(x + first, width);
    const vector product = addend ? fmadd(factor, v, *addend) : factor * v;
    if (!s->imaginary)
        return product;
    return fmadd(load(s->crossed + first, LANES),
                 LANES == 1 ? load(x + 1 - first, 1) : swap_pairs(v), product);
}

/* `lanes` of C, which are whole numbers. Either array of sums may be NULL. */
XD_INLINE void merge_numbers(const scalar_t scalars[2], const real *const sums[2], int64_t at,
                             real *c, const int lanes) {
    const int width = (int)xd_min(lanes, LANES);
    vector results[PAIR_LANES / LANES];
    for (int i = 0; i < PAIR_LANES / LANES; i++) {
        vector x = scalars[1].zero ? (vector){0} : times(&scalars[1], c, i, width, NULL);
        if (sums[0])
            x = times(&scalars[0], sums[0] + at, i, width, scalars[1].zero ? NULL : &x);
        results[i] = sums[1] ? times(&scalars[0], sums[1] + at, i, width, &x) : x;
    }
    for (int i = 0; i < PAIR_LANES / LANES; i++)
        store(c + i, results[i], width);
}

static void merge_complex(const xd_sums_t *s, const xd_scalars_t *given, void *c, int64_t ldc) {
    const scalar_t scalars[2] = {scalar_of(given->alpha, given->alpha_imaginary),
                                 scalar_of(given->beta, given->beta_imaginary)};
    const real *const sums[2] = {s->data, s->more};
    for (int64_t j = 0; j < s->cols; j++) {
        real *column = (real *)c + 2 * j * ldc;
        const int64_t end = 2 * xd_min(s->rows, j + s->last + 1);
        int64_t i = 2 * xd_max(0, j + s->first);
        for (; i + PAIR_LANES <= end; i += PAIR_LANES)
            merge_numbers(scalars, sums, i + 2 * j * s->ld, column + i, PAIR_LANES);
        for (; i < end; i += 2)
            merge_numbers(scalars, sums, i + 2 * j * s->ld, column + i, 2);
    }
}

static void pack_complex(void *to, int height, const void *from, xd_strides_t strides, int rows,
                         int cols) {
    for (int64_t first = 0; first < rows; first += height)
        for (int64_t j = 0; j < cols; j++) {
            real *run = (real *)to + 2 * (first * cols + j * height);
            const real *source = (const real *)from + 2 * (first * strides.row + j * strides.col);
            for (int64_t i = 0, count = xd_min(height, rows - first); i < count; i++)
                memcpy(run + 2 * i, source + 2 * i * strides.row, 2 * sizeof(real));
        }
}
