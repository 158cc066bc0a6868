/* A row-major call becomes the column-major call on the transposes. That call is checked in the
 * order of the reference BLAS, and a bad argument is reported by its position in the original
 * call. */
#include "lib/blas/calls.h"

#include <xd/unstable/blas.h>

#define INLINE static inline __attribute__((always_inline))

/* Which argument is bad. FIRST_LETTER and SECOND_LETTER are in the caller's order even in a
 * row-major call, since the reference CBLAS checks them before it exchanges arguments and calls
 * Fortran. The others refer to the column-major call. */
typedef enum {
    FIRST_LETTER,
    SECOND_LETTER,
    M,
    N,
    K,
    LDA,
    LDB,
    LDC,
    COUNT,
    GROUPS,
    NO_FAULT
} fault_t;

/* For each fault_t, the position of its argument, from 1 and not counting CBLAS's layout. Row 0 is
 * for a Fortran or column-major call, and row 1 for a row-major call. */
typedef unsigned char places_t[2][NO_FAULT];

static const places_t gemm_places = {{1, 2, 3, 4, 5, 8, 10, 13, 15, 14},
                                     {1, 2, 4, 3, 5, 10, 8, 13, 15, 14}},
                      strided_places = {{1, 2, 3, 4, 5, 8, 11, 15, 17},
                                        {1, 2, 4, 3, 5, 11, 8, 15, 17}},
                      gemv_places = {{1, 0, 2, 3, 0, 6, 8, 11}, {1, 0, 3, 2, 0, 6, 8, 11}},
                      syrk_places = {{1, 2, 0, 3, 4, 7, 0, 10}, {1, 2, 0, 3, 4, 7, 0, 10}},
                      syr2k_places = {{1, 2, 0, 3, 4, 7, 9, 12}, {1, 2, 0, 3, 4, 7, 9, 12}};

static __attribute__((cold)) bool reject(xd_callee_t routine, const places_t places,
                                         fault_t fault) {
    const int first = routine.layout != 0;
    xd_blas_reject(routine, first + places[routine.layout == XD_ROW_MAJOR][fault],
                   first + places[0][fault]);
    return false;
}

INLINE bool accepts(xd_callee_t routine, const places_t places, fault_t fault) {
    if (routine.layout && routine.layout != XD_ROW_MAJOR && routine.layout != XD_COLUMN_MAJOR) {
        xd_blas_reject(routine, 1, 1);
        return false;
    }
    return fault == NO_FAULT || reject(routine, places, fault);
}

INLINE bool is(char letter, char lower) {
    return (letter | 0x20) == lower;
}

INLINE bool is_transpose(char letter) {
    return is(letter, 'n') || is(letter, 't') || is(letter, 'c');
}

INLINE bool is_short(int ld, int rows) {
    return ld < 1 || ld < rows;
}

INLINE bool is_complex(xd_data_t type) {
    return type == XD_DATATYPE_C64 || type == XD_DATATYPE_C32;
}

/* The real (0) or imaginary (1) part of a scalar. An imaginary -0 becomes +0, since in a descriptor
 * it would count as an option that is set. */
INLINE double part_of(xd_data_t type, const void *scalar, int part) {
    if (part && !is_complex(type))
        return 0;
    const double value = type == XD_DATATYPE_F64 || type == XD_DATATYPE_C64
                             ? ((const double *)scalar)[part]
                             : ((const float *)scalar)[part];
    return part && value == 0 ? 0 : value;
}

/* Handles a call that xd has refused, whose sums have `k` terms. If the call leaves C as it is, it
 * returns true: the reference BLAS then returns before it looks at C, and so accepts NULL.
 * Otherwise it reports the error. */
static __attribute__((cold)) bool fail_unless_no_op(xd_callee_t routine, const xd_arguments_t *x,
                                                    int k) {
    const bool adds =
        k > 0 && (part_of(x->type, x->alpha, 0) != 0 || part_of(x->type, x->alpha, 1) != 0);
    if (!adds && part_of(x->type, x->beta, 0) == 1 && part_of(x->type, x->beta, 1) == 0)
        return true;
    xd_blas_fail(routine);
    return false;
}

enum { NOT_ENTERED = -1 };

/* Calls xd_blas_enter, unless `sizes`, the bitwise or of a call's sizes, shows that the call is too
 * small for threads. Pass the result to `leave`. */
INLINE int enter(int sizes) {
    return sizes < XD_BLAS_TINY ? NOT_ENTERED : xd_blas_enter();
}

/* Undoes `enter`, and passes `ok` on. */
INLINE bool leave(int scope, bool ok) {
    if (scope != NOT_ENTERED)
        xd_blas_leave(scope);
    return ok;
}

INLINE fault_t gemm_fault(const xd_arguments_t *x, const xd_gemm_shape_t *s) {
    if (!is_transpose(x->transa) || !is_transpose(x->transb))
        return is_transpose(x->transa) ? SECOND_LETTER : FIRST_LETTER;
    if ((s->m | s->n | s->k) < 0)
        return s->m < 0 ? M : s->n < 0 ? N : K;
    if (is_short(s->lda, is(s->transa, 'n') ? s->m : s->k))
        return LDA;
    if (is_short(s->ldb, is(s->transb, 'n') ? s->k : s->n))
        return LDB;
    return is_short(s->ldc, s->m) ? LDC : NO_FAULT;
}

INLINE xd_gemm_desc_t gemm_desc(const xd_arguments_t *x, bool row_major) {
    return (xd_gemm_desc_t){sizeof(xd_gemm_desc_t),
                            {x->type, (char)(row_major ? x->transb : x->transa),
                             (char)(row_major ? x->transa : x->transb), row_major ? x->n : x->m,
                             row_major ? x->m : x->n, x->k, row_major ? x->ldb : x->lda,
                             row_major ? x->lda : x->ldb, x->ldc, part_of(x->type, x->alpha, 0),
                             part_of(x->type, x->beta, 0)},
                            XD_ACCURACY_FULL,
                            .alpha_imaginary = part_of(x->type, x->alpha, 1),
                            .beta_imaginary = part_of(x->type, x->beta, 1)};
}

void xd_blas_gemm(xd_callee_t routine, const xd_arguments_t *x) {
    const bool row_major = routine.layout == XD_ROW_MAJOR;
    const xd_gemm_desc_t desc = gemm_desc(x, row_major);
    if (!accepts(routine, gemm_places, gemm_fault(x, &desc.shape)) || x->m == 0 || x->n == 0)
        return;
    const int scope = enter(x->m | x->n | x->k);
    if (!leave(scope,
               xd_gemm(&desc, row_major ? x->b : x->a, row_major ? x->a : x->b, x->c) == XD_OK))
        fail_unless_no_op(routine, x, x->k);
}

bool xd_blas_batch(xd_callee_t routine, const xd_arguments_t *x, const xd_items_t *items,
                   bool run) {
    const bool row_major = routine.layout == XD_ROW_MAJOR;
    const xd_gemm_desc_t desc = gemm_desc(x, row_major);
    const fault_t fault = gemm_fault(x, &desc.shape);
    if (!accepts(routine, items->listed ? gemm_places : strided_places,
                 fault == NO_FAULT && items->count < 0 ? COUNT : fault))
        return false;
    if (!run || items->count == 0)
        return true;
    const void *a = row_major ? x->b : x->a, *b = row_major ? x->a : x->b;
    xd_gemm_config_t config;
    const int scope = enter(XD_BLAS_TINY); /* enough tiny items get threads too */
    const bool ok =
        xd_blas_dispatch_batch(&config, &desc, items->count) &&
        (items->listed
             ? xd_gemm_batch((const void **)a, (const void **)b, (void **)x->c, items->count,
                             &config)
             : xd_gemm_strided(a, items->strides[row_major], b, items->strides[!row_major], x->c,
                               items->strides[2], items->count, &config)) == XD_OK;
    return leave(scope, ok) || fail_unless_no_op(routine, x, x->k);
}

bool xd_blas_accepts_groups(xd_callee_t routine, int count) {
    return accepts(routine, gemm_places, count < 0 ? GROUPS : NO_FAULT);
}

void xd_blas_gemv(xd_callee_t routine, const xd_arguments_t *x) {
    const bool row_major = routine.layout == XD_ROW_MAJOR;
    const int m = row_major ? x->n : x->m, n = row_major ? x->m : x->n;
    const fault_t fault = !is_transpose(x->transa) ? FIRST_LETTER
                          : m < 0                  ? M
                          : n < 0                  ? N
                          : is_short(x->lda, m)    ? LDA
                          : x->ldb == 0            ? LDB
                          : x->ldc == 0            ? LDC
                                                   : NO_FAULT;
    const char trans = (char)(!row_major           ? x->transa
                              : is(x->transa, 'n') ? 'T'
                              : is(x->transa, 't') ? 'N'
                                                   : 'R');
    if (!accepts(routine, gemv_places, fault))
        return;
    const int scope = enter(m | n);
    if (!leave(scope, xd_gemv(XD_PLACEMENT_HOST, x->type, trans, m, n, x->alpha, x->a, x->lda, x->b,
                              x->ldb, x->beta, x->c, x->ldc) == XD_OK))
        fail_unless_no_op(routine, x, 1);
}

static fault_t syrk_fault(const xd_arguments_t *x, bool plain, int terms) {
    if (!is(x->uplo, 'u') && !is(x->uplo, 'l'))
        return FIRST_LETTER;
    if (!is_transpose(x->transa) || (is(x->transa, 'c') && is_complex(x->type)))
        return SECOND_LETTER;
    if (x->n < 0 || x->k < 0)
        return x->n < 0 ? N : K;
    if (is_short(x->lda, plain ? x->n : x->k))
        return LDA;
    if (terms == 2 && is_short(x->ldb, plain ? x->n : x->k))
        return LDB;
    return is_short(x->ldc, x->n) ? LDC : NO_FAULT;
}

void xd_blas_syrk(xd_callee_t routine, const xd_arguments_t *x, int terms) {
    const bool row_major = routine.layout == XD_ROW_MAJOR, plain = is(x->transa, 'n') != row_major;
    if (!accepts(routine, terms == 1 ? syrk_places : syr2k_places, syrk_fault(x, plain, terms)) ||
        x->n == 0)
        return;
    const xd_gemm_shape_t shape = {x->type,       plain ? 'N' : 'T', .n = x->n,    .k = x->k,
                                   .lda = x->lda, .ldb = x->ldb,     .ldc = x->ldc};
    const char uplo = is(x->uplo, 'u') != row_major ? 'U' : 'L';
    const int scope = enter(x->n | x->k);
    const bool ok =
        xd_blas_update(&shape, terms, uplo, x->alpha, x->a, x->b, x->beta, x->c) == XD_OK;
    if (!leave(scope, ok))
        fail_unless_no_op(routine, x, x->k);
}
