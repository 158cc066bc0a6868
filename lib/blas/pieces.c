#include "lib/blas/pieces.h"

#include <limits.h>
#include <xd/unstable/blas.h>

/* libxd takes complex sizes below TOO_LARGE. A larger one is cut into blocks of BLOCK. */
enum { TOO_LARGE = 1 << 30, BLOCK = TOO_LARGE / 2 };

const void *xd_zero_of(xd_data_t type) {
    static const double in_double[2];
    static const float in_float[2];
    return xd_is_double_type(type) ? (const void *)in_double : in_float;
}

const void *xd_one_of(xd_data_t type) {
    static const double in_double[2] = {1};
    static const float in_float[2] = {1};
    return xd_is_double_type(type) ? (const void *)in_double : in_float;
}

static int64_t least(int64_t x, int64_t y) {
    return x < y ? x : y;
}

static bool is_int(int64_t number) {
    return number >= -INT_MAX && number <= INT_MAX;
}

/* The length of the pieces of a dimension, along which some operand may take steps that are no
 * int. */
static int64_t piece_of(int64_t size, bool long_steps) {
    return long_steps ? 1 : size < TOO_LARGE ? size : BLOCK;
}

/* A leading dimension or an increment for libxd. Where it is no int, a piece takes no step by it,
 * and so the largest int serves as well. */
static int narrowed(int64_t step) {
    return is_int(step) ? (int)step : INT_MAX;
}

/* An operand that the call does not read may be NULL, and stays so. */
static void *advanced(xd_data_t type, const void *operand, int64_t elements) {
    return operand ? (char *)operand + elements * xd_bytes_of_type(type) : NULL;
}

/* Where element (row, column) of op(X) lies in X. */
static int64_t offset_of(char trans, int64_t ld, int64_t row, int64_t column) {
    return xd_is_letter(trans, 'n') ? row + column * ld : column + row * ld;
}

XD_BLAS_INLINE bool is_whole(const xd_arguments_t *x) {
    return (x->m | x->n | x->k) < TOO_LARGE && (x->lda | x->ldb | x->ldc) <= INT_MAX;
}

XD_BLAS_INLINE xd_gemm_desc_t descriptor_of(const xd_arguments_t *x) {
    return (xd_gemm_desc_t){sizeof(xd_gemm_desc_t),
                            {x->type, x->transa, x->transb, (int)x->m, (int)x->n, (int)x->k,
                             narrowed(x->lda), narrowed(x->ldb), narrowed(x->ldc),
                             xd_part_of(x->type, x->alpha, 0), xd_part_of(x->type, x->beta, 0)},
                            XD_ACCURACY_FULL,
                            .alpha_imaginary = xd_part_of(x->type, x->alpha, 1),
                            .beta_imaginary = xd_part_of(x->type, x->beta, 1)};
}

static xd_status_t run_whole(const xd_arguments_t *x) {
    const xd_gemm_desc_t desc = descriptor_of(x);
    return xd_gemm(&desc, x->a, x->b, x->c);
}

/* The `m` x `n` block of C that begins at (i, j), as a sum over pieces of k. */
static xd_status_t run_block(const xd_arguments_t *x, int64_t i, int64_t j, int64_t m, int64_t n) {
    const int64_t kc = piece_of(x->k, (xd_is_letter(x->transa, 'n') && !is_int(x->lda)) ||
                                          (!xd_is_letter(x->transb, 'n') && !is_int(x->ldb)));
    xd_arguments_t piece = *x;
    piece.m = m;
    piece.n = n;
    piece.c = advanced(x->type, x->c, i + j * x->ldc);
    xd_status_t status;
    int64_t p = 0;
    do { /* once even for k = 0, which scales C */
        piece.k = least(kc, x->k - p);
        piece.a = advanced(x->type, x->a, offset_of(x->transa, x->lda, i, p));
        piece.b = advanced(x->type, x->b, offset_of(x->transb, x->ldb, p, j));
        status = run_whole(&piece);
        piece.beta = xd_one_of(x->type);
        p += kc;
    } while (p < x->k && status == XD_OK);
    return status;
}

xd_status_t xd_gemm_in_pieces(const xd_arguments_t *x) {
    if (is_whole(x))
        return run_whole(x);
    const int64_t mc = piece_of(x->m, !xd_is_letter(x->transa, 'n') && !is_int(x->lda)),
                  nc = piece_of(x->n, (xd_is_letter(x->transb, 'n') && !is_int(x->ldb)) ||
                                          !is_int(x->ldc));
    xd_status_t status = XD_OK;
    for (int64_t j = 0; j < x->n && status == XD_OK; j += nc)
        for (int64_t i = 0; i < x->m && status == XD_OK; i += mc)
            status = run_block(x, i, j, least(mc, x->m - i), least(nc, x->n - j));
    return status;
}

static void *item_of(xd_data_t type, const void *operand, const xd_items_t *items, int which,
                     int64_t i) {
    if (items->listed)
        return operand ? ((void *const *)operand)[i] : NULL;
    return advanced(type, operand, i * items->strides[which]);
}

static xd_status_t run_item_by_item(const xd_arguments_t *x, const xd_items_t *items) {
    xd_arguments_t item = *x;
    xd_status_t status = XD_OK;
    for (int64_t i = 0; i < items->count && status == XD_OK; i++) {
        item.a = item_of(x->type, x->a, items, 0, i);
        item.b = item_of(x->type, x->b, items, 1, i);
        item.c = item_of(x->type, x->c, items, 2, i);
        status = xd_gemm_in_pieces(&item);
    }
    return status;
}

xd_status_t xd_batch_in_pieces(const xd_arguments_t *x, const xd_items_t *items) {
    if (!is_whole(x) || (items->listed && !is_int(items->count)))
        return run_item_by_item(x, items);
    const xd_gemm_desc_t desc = descriptor_of(x);
    xd_gemm_config_t config;
    if (!xd_blas_dispatch_batch(&config, &desc, narrowed(items->count)))
        return XD_ERROR_UNAVAILABLE; /* the arguments are valid, so a setting is at fault */
    if (items->listed)
        return xd_gemm_batch((const void **)x->a, (const void **)x->b, (void **)x->c,
                             (int)items->count, &config);
    return xd_gemm_strided(x->a, items->strides[0], x->b, items->strides[1], x->c,
                           items->strides[2], items->count, &config);
}

/* The address that the BLAS takes for `count` elements, from `first` on, of a vector of `length`.
 * With a negative increment it is that of the last of them. */
static void *subvector(xd_data_t type, const void *vector, int64_t length, int64_t increment,
                       int64_t first, int64_t count) {
    return advanced(type, vector, (increment > 0 ? first : first + count - length) * increment);
}

xd_status_t xd_gemv_in_pieces(const xd_arguments_t *x) {
    const bool plain = xd_is_letter(x->transa, 'n') || xd_is_letter(x->transa, 'r');
    /* op(A) is `rows` x `terms`, and is cut into pieces of `mc` x `kc`. */
    const int64_t rows = plain ? x->m : x->n, terms = plain ? x->n : x->m,
                  mc = piece_of(rows, !is_int(x->ldc) || (!plain && !is_int(x->lda))),
                  kc = piece_of(terms, !is_int(x->ldb) || (plain && !is_int(x->lda)));
    xd_status_t status = XD_OK;
    for (int64_t i = 0; i < rows && status == XD_OK; i += mc)
        for (int64_t p = 0; p < terms && status == XD_OK; p += kc) {
            const int m = (int)least(mc, rows - i), k = (int)least(kc, terms - p);
            status = xd_gemv(XD_PLACEMENT_HOST, x->type, x->transa, plain ? m : k, plain ? k : m,
                             x->alpha,
                             advanced(x->type, x->a, offset_of(plain ? 'N' : 'T', x->lda, i, p)),
                             narrowed(x->lda), subvector(x->type, x->b, terms, x->ldb, p, k),
                             narrowed(x->ldb), p == 0 ? x->beta : xd_one_of(x->type),
                             subvector(x->type, x->c, rows, x->ldc, i, m), narrowed(x->ldc));
        }
    return status;
}

/* The part of column `j` of C that lies in the triangle, as the GEMM op(A) op(B)'. */
static xd_status_t update_column(const xd_arguments_t *x, int64_t j) {
    const int64_t first = x->uplo == 'U' ? 0 : j;
    xd_arguments_t column = *x;
    column.transb = x->transa == 'N' ? 'T' : 'N';
    column.m = x->uplo == 'U' ? j + 1 : x->n - j;
    column.n = 1;
    column.a = advanced(x->type, x->a, offset_of(x->transa, x->lda, first, 0));
    column.b = advanced(x->type, x->b, offset_of(x->transa, x->ldb, j, 0));
    column.c = advanced(x->type, x->c, first + j * x->ldc);
    return xd_gemm_in_pieces(&column);
}

xd_status_t xd_syrk_in_pieces(const xd_arguments_t *x, int terms) {
    if (is_whole(x)) {
        const xd_gemm_shape_t shape = {x->type,           x->transa,          .n = (int)x->n,
                                       .k = (int)x->k,    .lda = (int)x->lda, .ldb = (int)x->ldb,
                                       .ldc = (int)x->ldc};
        return xd_syrk_full(&shape, terms, x->uplo, x->alpha, x->a, x->b, x->beta, x->c);
    }
    xd_arguments_t second = *x; /* SYR2K's other term */
    second.a = x->b;
    second.lda = x->ldb;
    second.b = x->a;
    second.ldb = x->lda;
    second.beta = xd_one_of(x->type);
    xd_status_t status = XD_OK;
    for (int64_t j = 0; j < x->n && status == XD_OK; j++) {
        status = update_column(x, j);
        if (terms == 2 && status == XD_OK)
            status = update_column(&second, j);
    }
    return status;
}
