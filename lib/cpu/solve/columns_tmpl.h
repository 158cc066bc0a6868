/* Part of kernel_tmpl.c: factors one matrix, with vectors down its columns. Vectors begin at
 * multiples of LANES rows, so that a load finds the whole of an earlier store. Their spare lanes
 * have zeros in every operand, and so raise no exception. */

/* How a vector of rows is loaded and stored. */
typedef enum {
    WHOLE,  /* all its lanes are used */
    PADDED, /* it lies in a copy, where spare lanes may be read and written back */
    MASKED,
} access_t;

XD_INLINE vector only(mask_t used, vector x, const access_t access) {
    return access == WHOLE ? x : blend(used, x, splat(0));
}

XD_INLINE vector load_rows(mask_t used, const real *from, const access_t access) {
    return access == MASKED ? load_where(used, from) : only(used, load(from), access);
}

XD_INLINE void store_rows(mask_t used, real *to, vector x, const access_t access) {
    if (access == MASKED)
        store_where(used, to, x);
    else
        store(to, access == WHOLE ? x : blend(used, x, load(to)));
}

/* Copies rows `first` until `end` of a column into a padded one, or `out` of it. */
XD_INLINE void copy_column(real *padded, real *column, int first, int end, const bool out) {
    for (int i = first / LANES * LANES; i < end; i += LANES) {
        const mask_t used = lanes_between(first - i, end - i);
        const bool whole = i >= first && i + LANES <= end;
        if (!out)
            store(padded + i, whole ? load(column + i) : load_where(used, column + i));
        else if (whole)
            store(column + i, load(padded + i));
        else
            store_where(used, column + i, load(padded + i));
    }
}

/* Copies a triangle into the lower one of `padded`, or `out` of it. */
XD_INLINE void copy_triangle(real *padded, real *a, int64_t lda, int n, bool upper,
                             const bool out) {
    for (int j = 0; j < n; j++) {
        real *column = padded + j * XD_SOLVE_LEAF;
        if (!upper) {
            copy_column(column, a + j * lda, j, n, out);
            continue;
        }
        if (!out) {
            store(column + j / LANES * LANES, splat(0));
            store(column + (n - 1) / LANES * LANES, splat(0));
        }
        for (int i = j; i < n; i++)
            *(out ? &a[j + i * lda] : &column[i]) = out ? column[i] : a[j + i * lda];
    }
}

/* Column j is computed from those before it. So on failure the later ones are untouched. */
XD_INLINE int cholesky_padded(real *l, int n) {
    enum { LD = XD_SOLVE_LEAF };
    for (int j = 0; j < n; j++) {
        vector square = splat(l[j + j * LD]);
        for (int p = 0; p < j; p++)
            square = fnmadd(splat(l[j + p * LD]), splat(l[j + p * LD]), square);
        if (!isgreater(first_lane(square), 0)) {
            l[j + j * LD] = first_lane(square);
            return j + 1;
        }
        const real diagonal = MATH(sqrt)(first_lane(square));
        const vector scale = splat(1 / diagonal);
        for (int i = j / LANES * LANES; i < n; i += LANES) {
            const mask_t used = lanes_between(j + 1 - i, n - i);
            vector s = load_rows(used, l + i + j * LD, PADDED);
            for (int p = 0; p < j; p++)
                s = fnmadd(load_rows(used, l + i + p * LD, PADDED),
                           only(used, splat(l[j + p * LD]), PADDED), s);
            store(l + i + j * LD, blend(used, s * scale, splat(diagonal)));
        }
    }
    return 0;
}

static int cholesky(void *a, int64_t lda, int n, bool upper) {
    _Alignas(XD_CACHE_LINE) real padded[XD_SOLVE_LEAF * XD_SOLVE_LEAF];
    copy_triangle(padded, a, lda, n, upper, false);
    const int info = cholesky_padded(padded, n);
    copy_triangle(padded, a, lda, n, upper, true);
    return info;
}

XD_INLINE int find_pivot(const real *column, int k, int rows, const access_t edges) {
    const int top = k / LANES * LANES;
    if (isnan(column[k]))
        return k;
    vector best = splat(0);
    for (int i = top; i < rows; i += LANES)
        best =
            larger(magnitude(load_rows(lanes_between(k - i, rows - i), column + i, edges)), best);
    UNROLL for (int stage = 0; stage < 4; stage++) {
        if (1 << stage < LANES)
            best = larger(interleave(best, best, 1 << stage, false),
                          interleave(best, best, 1 << stage, true));
    }
    /* A branch for each vector would be mispredicted, so 64 rows are compared at a time. */
    for (int first = top; first < rows; first += 64) {
        uint64_t found = 0;
        for (int i = first; i < xd_min(rows, first + 64); i += LANES) {
            const mask_t used = lanes_between(k - i, rows - i);
            const vector x = magnitude(load_rows(used, column + i, edges));
            found |= (uint64_t)(bits_of(equal(x, best)) & bits_of(used)) << (i - first);
        }
        if (found)
            return first + __builtin_ctzll(found);
    }
    return k;
}

/* For a vector of rows from `i` on: multiplies column k by `scale` unless that is NULL, and
 * subtracts its products with row k from the later columns. */
XD_INLINE void eliminate(real *a, int64_t lda, int n, int k, int i, mask_t used, const real *scale,
                         const access_t access) {
    real *column = a + k * lda;
    vector l = load_rows(used, column + i, access);
    if (scale) {
        l *= splat(*scale);
        store_rows(used, column + i, l, access);
    }
    for (int j = k + 1; j < n; j++) {
        column += lda;
        const vector u = only(used, splat(column[k]), access);
        store_rows(used, column + i, fnmadd(l, u, load_rows(used, column + i, access)), access);
    }
}

XD_INLINE int lu_in_place(real *a, int64_t lda, int rows, int n, int ipiv[], const access_t edges) {
    int info = 0;
    for (int k = 0; k < n; k++) {
        real *column = a + k * lda;
        const int p = find_pivot(column, k, rows, edges);
        const real pivot = column[p];
        const bool regular = has_reciprocal(pivot);
        real scale = 0;
        if (__builtin_expect(regular, 1))
            scale = 1 / pivot;
        ipiv[k] = p + 1;
        for (int j = 0; j < n && p != k; j++) {
            const real kept = a[k + j * lda];
            a[k + j * lda] = a[p + j * lda];
            a[p + j * lda] = kept;
        }
        if (!regular && pivot == 0 && info == 0)
            info = k + 1;
        for (int i = k + 1; i < rows && !regular && pivot != 0; i++)
            column[i] /= pivot;
        for (int i = (k + 1) / LANES * LANES; i < rows; i += LANES) {
            const mask_t used = lanes_between(k + 1 - i, rows - i);
            if (i > k && i + LANES <= rows)
                eliminate(a, lda, n, k, i, used, regular ? &scale : NULL, WHOLE);
            else
                eliminate(a, lda, n, k, i, used, regular ? &scale : NULL, edges);
        }
    }
    return info;
}

/* A short matrix is copied: in place, a load would wait for the masked store to the column before
 * it, whose spare lanes it overlaps. */
static int lu(void *a, int64_t lda, int rows, int n, int ipiv[], void *copy) {
    if (rows > XD_SOLVE_LEAF)
        return lu_in_place(a, lda, rows, n, ipiv, MASKED);
    _Alignas(XD_CACHE_LINE) real own[XD_SOLVE_LEAF * XD_SOLVE_LEAF];
    real *padded = copy ? copy : own;
    for (int j = 0; j < n; j++)
        copy_column(padded + j * XD_SOLVE_LEAF, (real *)a + j * lda, 0, rows, false);
    const int info = lu_in_place(padded, XD_SOLVE_LEAF, rows, n, ipiv, PADDED);
    for (int j = 0; j < n && !copy; j++)
        copy_column(padded + j * XD_SOLVE_LEAF, (real *)a + j * lda, 0, rows, true);
    return info;
}

/* Four columns at a time share each load of a pivot, and still fit the ways of a cache. */
static void swap_rows(void *b, int64_t row_stride, int64_t col_stride, int cols, const int ipiv[],
                      int first, int end, int step) {
    for (int64_t j = 0; j < cols; j += 4) {
        real *columns = (real *)b + j * col_stride;
        for (int k = first; k != end; k += step) {
            real *x = columns + k * row_stride, *y = columns + (ipiv[k] - 1) * row_stride;
            UNROLL for (int c = 0; c < 4; c++) {
                if (j + c >= cols)
                    break;
                const real kept = x[c * col_stride];
                x[c * col_stride] = y[c * col_stride];
                y[c * col_stride] = kept;
            }
        }
    }
}
