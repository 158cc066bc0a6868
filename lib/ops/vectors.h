/* The operations on vectors that do not go through a GEMM, on the CPU's generic kernels. */
#ifndef XD_LIB_OPS_VECTORS_H
#define XD_LIB_OPS_VECTORS_H

#include "registry/problem/vector.h"

/* `by_rows` if A is the caller's transposed. */
void xd_complex_gemv(const xd_gemv_t *gemv, bool by_rows, double cost);

double xd_host_dot(xd_data_t type, int64_t n, xd_vector_t x, xd_vector_t y);
double xd_host_norm(xd_data_t type, int64_t n, xd_vector_t x);

#endif
