/* Part of kernel_tmpl.c: xd_cpu_kernel_t's `merge` for real types. It merges sums from memory into
 * a part of C that may be bounded by a diagonal. With `twice`, there are two arrays of sums. */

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
    for (int64_t i = first; i < end - width; i += width)
        store(x->c + i, merge_at(x, i, width, beta, twice), width);
    store(x->c + end - width, last, width);
}

/* Here x.a points to s.data, and x.b to s.more if there is one. */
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
