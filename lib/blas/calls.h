/* The routines of the drop-in BLAS for any datatype, built on libxd's exported functions. They keep
 * no state and no pointer, so any thread may call them. They check their arguments as the reference
 * BLAS does, and report errors through xd_blas_reject and xd_blas_fail. */
#ifndef XD_LIB_BLAS_CALLS_H
#define XD_LIB_BLAS_CALLS_H

#include "lib/blas/arguments.h"

enum { XD_ROW_MAJOR = 101, XD_COLUMN_MAJOR = 102 };

/* The BLAS routine that the program called, for the error handlers. */
typedef struct {
    const char *name; /* as the handler has it: "DGEMM " or "cblas_dgemm" */
    int layout;       /* 0 for Fortran's interface, which has no such argument */
    bool wide;        /* its integers have 64 bits */
} xd_callee_t;

/* `x` is unchecked, and in the caller's layout. */
void xd_blas_gemm(xd_callee_t routine, const xd_arguments_t *x);
void xd_blas_gemv(xd_callee_t routine, const xd_arguments_t *x);
/* `terms` is 1 for SYRK, and 2 for SYR2K. */
void xd_blas_syrk(xd_callee_t routine, const xd_arguments_t *x, int terms);

/* Checks a batch, and runs it if `run` is set. Returns false once it has reported an error. */
bool xd_blas_batch(xd_callee_t routine, const xd_arguments_t *x, const xd_items_t *items, bool run);

/* Checks a grouped batch's layout and its `count` of groups. False once it has reported an
 * error. */
bool xd_blas_accepts_groups(xd_callee_t routine, int64_t count);

/* Reports an illegal argument to the program's xerbla or cblas_xerbla, or else on stderr. `place`
 * is its position among the caller's arguments, from 1. `reference_place` is the position that the
 * reference CBLAS would pass, which has exchanged some arguments of a row-major call. */
void xd_blas_reject(xd_callee_t routine, int place, int reference_place);
/* Reports a call that xd itself has refused: prints the last error, and calls the program's
 * handler, if there is one, with position 0. */
void xd_blas_fail(xd_callee_t routine);

#endif
