/* Part of kernel_tmpl.c: merges sums that are in memory into a part of C with a slanted edge. */

XD_INLINE vector merge_at(const block_t *x, int64_t i, const int width, const xd_scalar_t beta,
                          const bool twice) {
    const vector first = merge(load(x->a + i, width), x->c + i, width, x, beta);
    return twice ? fmadd(load(&x->alpha, 1), load(x->b + i, width), first) : first;
}

/* At least `width` elements. The last piece may overlap the others, and so is read before them. */
XD_INLINE void merge_run(const block_t *x, int64_t first, int64_t end, const int width,
                         const xd_scalar_t beta, const bool twice) {
    const vector last = merge_at(x, end - width, width, beta, twice);
    for (int64_t i = first; i < end - width; i += width)
        store(x->c + i, merge_at(x, i, width, beta, twice), width);
    store(x->c + end - width, last, width);
}

/* The block's A and B stand for the two arrays of sums. */
XD_INLINE void merge_columns(const xd_sums_t s, block_t x, const xd_scalar_t beta,
                             const bool twice) {
    for (int64_t j = 0; j < s.cols; j++, x.a += s.ld, x.b += s.ld, x.c += x.ldc) {
        const int64_t first = xd_max(0, j + s.first), end = xd_min(s.rows, j + s.last + 1);
        if (end - first >= LANES)
            merge_run(&x, first, end, LANES, beta, twice);
        else if (end > first)
            merge_run(&x, first, end, 1, beta, twice);
    }
}

XD_INLINE void merge_by_class(const xd_sums_t *sums, const block_t *x, const bool twice) {
    if (x->beta_class == XD_SCALAR_ONE)
        merge_columns(*sums, *x, XD_SCALAR_ONE, twice);
    else if (x->beta_class == XD_SCALAR_ZERO)
        merge_columns(*sums, *x, XD_SCALAR_ZERO, twice);
    else
        merge_columns(*sums, *x, XD_SCALAR_OTHER, twice);
}

static void merge_sums(const xd_sums_t *sums, const xd_scalars_t *scalars, void *c, int64_t ldc) {
    const block_t x = {.a = sums->data,
                       .b = sums->more ? sums->more : sums->data,
                       .c = c,
                       .ldc = ldc,
                       .alpha = (real)scalars->alpha,
                       .beta = (real)scalars->beta,
                       .beta_class = class_of(scalars->beta),
                       .alpha_class = XD_SCALAR_OTHER};
    if (sums->more)
        merge_by_class(sums, &x, true);
    else
        merge_by_class(sums, &x, false);
}
