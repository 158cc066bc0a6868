/* The operations on vectors that do not go through a GEMM, on the CPU's generic kernels. They take
 * checked arguments in host memory, keep no pointer and cannot fail. Any thread may call them. */
#ifndef XD_LIB_OPS_VECTORS_H
#define XD_LIB_OPS_VECTORS_H

#include "lib/cpu/kernel.h"
#include "registry/problem/vector.h"

#include <xd/unstable/blas.h>

/* The slow path of xd_complex_gemv, whose tests would add a tenth to the time of a tiny one. */
void xd_large_complex_gemv(const xd_gemv_t *gemv, bool by_rows);

/* Runs a c64 or c32 GEMV. `by_rows` says that gemv->a has contiguous rows, as when the caller asked
 * for a transpose. */
XD_INLINE void xd_complex_gemv(const xd_gemv_t *gemv, bool by_rows) {
    if ((int64_t)gemv->rows * gemv->steps < XD_BLAS_TINY_GEMV && gemv->steps <= XD_KC_DOT)
        xd_gemv_kernel(gemv, by_rows)->gemv(gemv, by_rows);
    else
        xd_large_complex_gemv(gemv, by_rows);
}

/* The dot product of two f64 or f32 vectors. */
double xd_host_dot(xd_data_t type, int64_t n, xd_vector_t x, xd_vector_t y);

/* The Euclidean norm of an f64 or f32 vector, scaled so that no square overflows. */
double xd_host_norm(xd_data_t type, int64_t n, xd_vector_t x);

/* Copies `count` elements of f32, f64, c32 or c64. The vectors do not overlap. */
void xd_copy_vector(xd_vector_t to, xd_vector_t from, int64_t count, xd_data_t type);

#endif
