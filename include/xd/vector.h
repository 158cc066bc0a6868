/* GEMV, the dot product and the Euclidean norm, on the host or on a device, by the rules of the
 * BLAS.
 *
 * A vector's elements lie `inc` apart, and `inc` must not be 0. If `inc` is negative, the pointer
 * is still to the lowest address, where the vector's last element lies. `placement` says where the
 * vectors and the matrix lie; scalars and results are always on the host. Any number of threads may
 * call at once. */
#ifndef XD_VECTOR_H
#define XD_VECTOR_H

#include <xd/gemm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* y = alpha op(A) x + beta y, with A m x n and column-major, in f64, f32, c64 or c32. `trans`, the
 * scalars and what is never read are as in <xd/gemm.h>, but with m = 0 or n = 0, y stays as it is.
 * `trans` may also be 'R', which conjugates A and does not transpose it.
 * y shares no element with A or x. On a device the call only queues its work. On the host, a long
 * real vector with a negative `inc` is copied, and so the call may return XD_ERROR_MEMORY. */
XD_API xd_status_t xd_gemv(xd_placement_t placement, xd_data_t datatype, char trans, int m, int n,
                           const void *alpha, const void *a, int lda, const void *x, int incx,
                           const void *beta, void *y, int incy);

/* The dot product and the norm, in f64 or f32, which is also the result's type. With n = 0 the
 * result is 0. On a device these calls wait for the result. The norm overflows or underflows only
 * if its true value does. It is NaN if an element is NaN, and otherwise infinite if an element is
 * infinite, though Vulkan lets a device overlook both. */
XD_API xd_status_t xd_dot(xd_placement_t placement, xd_data_t datatype, int n, const void *x,
                          int incx, const void *y, int incy, void *result);
XD_API xd_status_t xd_norm(xd_placement_t placement, xd_data_t datatype, int n, const void *x,
                           int incx, void *result);

#ifdef __cplusplus
}
#endif
#endif
