/* Part of kernel_tmpl.c and of the complex kernel: xd_cpu_kernel_t's `merge` for real types. It
 * merges sums from memory into a part of C that may be bounded by a diagonal. With `twice`, there
 * are two arrays of sums. */

XD_INLINE vector merge_at(const block_t *x, int64_t i, const int width, const xd_scalar_t beta,
                          const bool twice) {
    const vector first = merge(load(x->a + i, width), x->c + i, width, x, beta);
    return twice ? fmadd(load(&x->alpha, 1), load(x->b + i, width), first) : first;
}

/* Merges rows `first` to `end` - 1, of which there are at least `width`. The last vector may
 * overlap the one before, and so is computed before anything is stored. */
XD_INLINE void merge_run(const block_t *x, int64_t first, int64_t end, const int width,
                         const xd_scalar_t beta, const bool twice) {
    const vector last = merge_at(x, end - width, width, beta, twice);
#pragma GCC unroll 1
    for (int64_t i = first; i < end - width; i += width)
        store(x->c + i, merge_at(x, i, width, beta, twice), width);
    store(x->c + end - width, last, width);
}

/* Here x.a points to s.data, and x.b to s.more if there is one. An element has `parts` lanes. */
XD_INLINE void merge_columns(const xd_sums_t s, block_t x, int64_t parts, const xd_scalar_t beta,
                             const bool twice) {
    enum { SHORT = 16 / sizeof(real) < LANES ? 16 / sizeof(real) : 1 };
    const int64_t ld = parts * s.ld;
    for (int64_t j = 0; j < s.cols; j++, x.a += ld, x.b += ld, x.c += parts * x.ldc) {
        const int64_t first = parts * xd_max(0, j + s.first),
                      end = parts * xd_min(s.rows, j + s.last + 1);
        if (end - first >= LANES)
            merge_run(&x, first, end, LANES, beta, twice);
        else if (SHORT > 1 && end - first >= SHORT)
            merge_run(&x, first, end, SHORT, beta, twice);
        else if (end > first)
            merge_run(&x, first, end, 1, beta, twice);
    }
}

XD_INLINE void merge_by_class(const xd_sums_t *sums, const block_t *x, int64_t parts,
                              const bool twice) {
    if (x->beta_class == XD_SCALAR_ONE)
        merge_columns(*sums, *x, parts, XD_SCALAR_ONE, twice);
    else if (x->beta_class == XD_SCALAR_ZERO)
        merge_columns(*sums, *x, parts, XD_SCALAR_ZERO, twice);
    else
        merge_columns(*sums, *x, parts, XD_SCALAR_OTHER, twice);
}

/* A block that has only its C, and the real parts of these scalars. */
XD_INLINE block_t scalars_only(const xd_scalars_t *scalars, void *c, int64_t ldc) {
    return (block_t){.c = c,
                     .ldc = ldc,
                     .alpha = (real)scalars->alpha,
                     .beta = (real)scalars->beta,
                     .beta_class = class_of(scalars->beta),
                     .alpha_class = class_of(scalars->alpha)};
}

/* Merges real elements if `parts` is 1, and complex ones under real scalars if it is 2. */
static void merge_parts(const xd_sums_t *sums, const xd_scalars_t *scalars, void *c, int64_t ldc,
                        int parts) {
    block_t x = scalars_only(scalars, c, ldc);
    x.a = sums->data;
    x.b = sums->more ? sums->more : sums->data;
    if (sums->more)
        merge_by_class(sums, &x, parts, true);
    else
        merge_by_class(sums, &x, parts, false);
}
