/* The BLAS's routines for any type, on what libxd exports. */
#ifndef XD_LIB_BLAS_CALLS_H
#define XD_LIB_BLAS_CALLS_H

#include <stdbool.h>
#include <xd/xd.h>

enum { XD_ROW_MAJOR = 101, XD_COLUMN_MAJOR = 102 };

/* Who is called, for the error handlers. */
typedef struct {
    const char *name; /* as the handler has it: "DGEMM " or "cblas_dgemm" */
    int layout;       /* 0 for Fortran's interface, which has no such argument */
} xd_callee_t;

/* The letters are as given, and CBLAS's constants have been turned into letters. */
typedef struct {
    xd_data_t type;
    char transa, transb, uplo;
    int m, n, k;
    const void *alpha, *a, *b, *beta;
    void *c;
    int lda, ldb, ldc; /* for GEMV, the last two are the increments of x and y */
} xd_arguments_t;

/* Items at these strides or, if `listed`, where the arguments' a, b and c list them. */
typedef struct {
    int count;
    int strides[3];
    bool listed;
} xd_items_t;

void xd_blas_gemm(xd_callee_t routine, const xd_arguments_t *x);
void xd_blas_gemv(xd_callee_t routine, const xd_arguments_t *x);
void xd_blas_syrk(xd_callee_t routine, const xd_arguments_t *x, int terms);

/* With `run` false, it only checks. Returns whether all was well. */
bool xd_blas_batch(xd_callee_t routine, const xd_arguments_t *x, const xd_items_t *items, bool run);

/* Checks what a grouped batch has beside its groups. */
bool xd_blas_accepts_groups(xd_callee_t routine, int count);

/* Tell the program's xerbla or cblas_xerbla, or else stderr. The first takes the argument's place
 * in the routine that was called, and the place that the reference would have told. The second is
 * for what xd itself has refused. */
void xd_blas_reject(xd_callee_t routine, int place, int reference_place);
void xd_blas_fail(xd_callee_t routine);

#endif
