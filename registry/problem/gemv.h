/* What GEMV, as a kind of problem, shares with other code. Any thread may call these functions. */
#ifndef XD_REGISTRY_PROBLEM_GEMV_H
#define XD_REGISTRY_PROBLEM_GEMV_H

#include "registry/problem/problem.h"

/* The checks that GEMV shares with the reductions. `last` is the last datatype that is allowed.
 * Returns XD_OK, or sets the last error. */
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

#endif
