/* The handlers are the program's, or another BLAS's. The drop-in exports none, which under
 * LD_PRELOAD would displace them. */
#include "lib/blas/calls.h"

#include <stdio.h>
#include <string.h>

__attribute__((weak)) void xerbla_(const char *name, const int *place, size_t length);
__attribute__((weak)) void cblas_xerbla(int place, const char *name, const char *format, ...);

/* These only show that the process has MKL or OpenBLAS. */
__attribute__((weak)) void mkl_set_xerbla(void);
__attribute__((weak)) void openblas_get_config(void);

/* While this is set, the reference's handlers undo the exchange of a row-major call's arguments. */
extern int RowMajorStrg __attribute__((weak));

/* By this, libxd knows the drop-in's routines from those of another BLAS. */
__attribute__((visibility("default"))) extern const char xd_blas_mark;
const char xd_blas_mark = 0;

/* The CBLAS of those two reports to xerbla. MKL's cblas_xerbla takes other arguments, and
 * OpenBLAS's, which it never calls itself, ends the process. */
static bool uses_cblas_xerbla(void) {
    return cblas_xerbla && !mkl_set_xerbla && !openblas_get_config;
}

static bool tell_handler(xd_callee_t routine, int place, int reference_place) {
    if (routine.layout && uses_cblas_xerbla())
        cblas_xerbla(&RowMajorStrg && RowMajorStrg ? reference_place : place, routine.name, "");
    else if (xerbla_)
        xerbla_(routine.name, &place, strlen(routine.name));
    else
        return false;
    return true;
}

void xd_blas_reject(xd_callee_t routine, int place, int reference_place) {
    if (!tell_handler(routine, place, reference_place))
        fprintf(stderr, "XD ERROR: argument %d of %s has an illegal value\n", place, routine.name);
}

void xd_blas_fail(xd_callee_t routine) {
    fprintf(stderr, "XD ERROR: %s: %s\n", routine.name, xd_last_error());
    tell_handler(routine, 0, 0);
}
