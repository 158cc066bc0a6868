/* The checks of GEMV as a kind of problem. They are inline because a call would add a tenth to the
 * time of a tiny GEMV. Each returns XD_OK, or sets the last error. */
#ifndef XD_REGISTRY_PROBLEM_GEMV_H
#define XD_REGISTRY_PROBLEM_GEMV_H

#include "registry/problem/problem.h"

/* What GEMV shares with the reductions. `last` is the last datatype that is allowed. */
XD_INLINE xd_status_t xd_check_vectors(xd_data_t type, xd_data_t last, int n, int incx, int incy) {
    if ((unsigned)type > last)
        return xd_fail(XD_ERROR_ARGUMENT, "datatype is %d (%s), but must be %s", (int)type,
                       xd_type(type)->name,
                       last == XD_DATATYPE_F32 ? "f64 or f32" : "f64, f32, c64 or c32");
    if (n < 0)
        return xd_refuse_size("n", n);
    const bool bad_x = incx == 0 || incx == INT32_MIN;
    if (bad_x || incy == 0 || incy == INT32_MIN)
        return xd_fail(XD_ERROR_ARGUMENT, "%s is %d, but its magnitude must be from 1 to 2^31 - 1",
                       bad_x ? "incx" : "incy", bad_x ? incx : incy);
    return XD_OK;
}

/* The time goes into reading A, at about 32 bytes a nanosecond. */
XD_INLINE double xd_gemv_nanoseconds(xd_data_t type, int m, int n) {
    return (double)m * n * xd_type_size(type) / 32;
}

/* The `check` of xd_gemv_kind. */
XD_INLINE xd_status_t xd_gemv_check(const xd_gemv_problem_t g) {
    const xd_status_t status = xd_check_vectors(g.type, XD_DATATYPE_C32, g.n, g.incx, g.incy);
    if (status != XD_OK)
        return status;
    if (g.trans != 'N' && g.trans != 'T' && g.trans != 'C')
        return xd_refuse_letter("trans", g.trans, "'N', 'T', 'C' or 'R'");
    if (g.m < 0)
        return xd_refuse_size("m", g.m);
    if (g.lda < 1 || g.lda < g.m)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "lda is %d, but must be at least %d: a is stored as %d x %d", g.lda,
                       (int)xd_max(1, g.m), g.m, g.n);
    return XD_OK;
}

#endif
