/* A row-major call becomes the column-major call on the transposes. That call is checked in the
 * order of the reference BLAS, and a bad argument is reported by its position in the original
 * call. */
#include "lib/blas/calls.h"

#include "lib/blas/pieces.h"

#include <xd/unstable/blas.h>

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

XD_BLAS_INLINE bool accepts(xd_callee_t routine, const places_t places, fault_t fault) {
    if (routine.layout && routine.layout != XD_ROW_MAJOR && routine.layout != XD_COLUMN_MAJOR) {
        xd_blas_reject(routine, 1, 1);
        return false;
    }
    return fault == NO_FAULT || reject(routine, places, fault);
}

XD_BLAS_INLINE bool is_transpose(char letter) {
    return xd_is_letter(letter, 'n') || xd_is_letter(letter, 't') || xd_is_letter(letter, 'c');
}

XD_BLAS_INLINE bool is_short(int64_t ld, int64_t rows) {
    return ld < 1 || ld < rows;
}

/* Handles a call that xd has refused, whose sums have `k` terms. If the call leaves C as it is, it
 * returns true: the reference BLAS then returns before it looks at C, and so accepts NULL.
 * Otherwise it reports the error. */
static __attribute__((cold)) bool fail_unless_no_op(xd_callee_t routine, const xd_arguments_t *x,
                                                    int64_t k) {
    const bool adds =
        k > 0 && (xd_part_of(x->type, x->alpha, 0) != 0 || xd_part_of(x->type, x->alpha, 1) != 0);
    if (!adds && xd_part_of(x->type, x->beta, 0) == 1 && xd_part_of(x->type, x->beta, 1) == 0)
        return true;
    xd_blas_fail(routine);
    return false;
}

enum { NOT_ENTERED = -1 };

/* Calls xd_blas_enter, unless `sizes`, the bitwise or of a call's sizes, shows that the call is too
 * small for threads. Pass the result to `leave`. */
XD_BLAS_INLINE int enter(int64_t sizes) {
    return sizes < XD_BLAS_TINY ? NOT_ENTERED : xd_blas_enter();
}

/* Undoes `enter`, and passes `ok` on. */
XD_BLAS_INLINE bool leave(int scope, bool ok) {
    if (scope != NOT_ENTERED)
        xd_blas_leave(scope);
    return ok;
}

/* `given` has the caller's arguments, and `x` those of the column-major call. */
XD_BLAS_INLINE fault_t gemm_fault(const xd_arguments_t *given, const xd_arguments_t *x) {
    if (!is_transpose(given->transa) || !is_transpose(given->transb))
        return is_transpose(given->transa) ? SECOND_LETTER : FIRST_LETTER;
    if ((x->m | x->n | x->k) < 0)
        return x->m < 0 ? M : x->n < 0 ? N : K;
    if (is_short(x->lda, xd_is_letter(x->transa, 'n') ? x->m : x->k))
        return LDA;
    if (is_short(x->ldb, xd_is_letter(x->transb, 'n') ? x->k : x->n))
        return LDB;
    return is_short(x->ldc, x->m) ? LDC : NO_FAULT;
}

void xd_blas_gemm(xd_callee_t routine, const xd_arguments_t *x) {
    const xd_arguments_t by_columns = routine.layout == XD_ROW_MAJOR ? xd_exchanged(*x) : *x;
    if (!accepts(routine, gemm_places, gemm_fault(x, &by_columns)) || x->m == 0 || x->n == 0)
        return;
    const int scope = enter(x->m | x->n | x->k);
    if (!leave(scope, xd_gemm_in_pieces(&by_columns) == XD_OK))
        fail_unless_no_op(routine, x, x->k);
}

bool xd_blas_batch(xd_callee_t routine, const xd_arguments_t *x, const xd_items_t *items,
                   bool run) {
    const bool row_major = routine.layout == XD_ROW_MAJOR;
    const xd_arguments_t by_columns = row_major ? xd_exchanged(*x) : *x;
    const fault_t fault = gemm_fault(x, &by_columns);
    if (!accepts(routine, items->listed ? gemm_places : strided_places,
                 fault == NO_FAULT && items->count < 0 ? COUNT : fault))
        return false;
    if (!run || items->count == 0)
        return true;
    const int64_t *strides = items->strides;
    const xd_items_t in_order = {
        items->count, {strides[row_major], strides[!row_major], strides[2]}, items->listed};
    const int scope = enter(XD_BLAS_TINY); /* enough tiny items get threads too */
    return leave(scope, xd_batch_in_pieces(&by_columns, &in_order) == XD_OK) ||
           fail_unless_no_op(routine, x, x->k);
}

bool xd_blas_accepts_groups(xd_callee_t routine, int64_t count) {
    return accepts(routine, gemm_places, count < 0 ? GROUPS : NO_FAULT);
}

void xd_blas_gemv(xd_callee_t routine, const xd_arguments_t *x) {
    const bool row_major = routine.layout == XD_ROW_MAJOR;
    const int64_t m = row_major ? x->n : x->m, n = row_major ? x->m : x->n;
    const fault_t fault = !is_transpose(x->transa) ? FIRST_LETTER
                          : m < 0                  ? M
                          : n < 0                  ? N
                          : is_short(x->lda, m)    ? LDA
                          : x->ldb == 0            ? LDB
                          : x->ldc == 0            ? LDC
                                                   : NO_FAULT;
    if (!accepts(routine, gemv_places, fault))
        return;
    xd_arguments_t by_columns = *x;
    by_columns.m = m;
    by_columns.n = n;
    if (row_major)
        by_columns.transa = (char)(xd_is_letter(x->transa, 'n')   ? 'T'
                                   : xd_is_letter(x->transa, 't') ? 'N'
                                                                  : 'R');
    const int scope = enter(m | n);
    if (!leave(scope, xd_gemv_in_pieces(&by_columns) == XD_OK))
        fail_unless_no_op(routine, x, 1);
}

static fault_t syrk_fault(const xd_arguments_t *x, bool plain, int terms) {
    if (!xd_is_letter(x->uplo, 'u') && !xd_is_letter(x->uplo, 'l'))
        return FIRST_LETTER;
    if (!is_transpose(x->transa) || (xd_is_letter(x->transa, 'c') && xd_is_complex_type(x->type)))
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
    const bool row_major = routine.layout == XD_ROW_MAJOR,
               plain = xd_is_letter(x->transa, 'n') != row_major;
    if (!accepts(routine, terms == 1 ? syrk_places : syr2k_places, syrk_fault(x, plain, terms)) ||
        x->n == 0)
        return;
    xd_arguments_t by_columns = *x;
    by_columns.transa = plain ? 'N' : 'T';
    by_columns.uplo = xd_is_letter(x->uplo, 'u') != row_major ? 'U' : 'L';
    const int scope = enter(x->n | x->k);
    if (!leave(scope, xd_syrk_in_pieces(&by_columns, terms) == XD_OK))
        fail_unless_no_op(routine, x, x->k);
}
