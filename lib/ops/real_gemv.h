/* A GEMV in f64 or f32 on the host. It runs as the one-shot GEMM y' = x' op(A)', which `shape`
 * describes, and so is promoted as any other. Its arguments have been checked. Any thread may call
 * these functions, and one that fails has set the last error. */
#ifndef XD_LIB_OPS_REAL_GEMV_H
#define XD_LIB_OPS_REAL_GEMV_H

#include "registry/problem/vector.h"

#include <xd/unstable/blas.h>

/* For positive increments. Full accuracy rules out providers, since a provider may itself
 * be the caller of this GEMV. The drop-in's GEMMs are the quickest way in, but obey the thread
 * limits of other libraries, and so serve only calls too small for threads. */
XD_INLINE xd_status_t xd_gemv_as_gemm(const xd_gemm_shape_t s, const void *x, const void *a,
                                      void *y) {
    if ((int64_t)s.n * s.k >= XD_BLAS_TINY_GEMV)
        return xd_gemm(&(xd_gemm_desc_t){sizeof(xd_gemm_desc_t), s, .accuracy = XD_ACCURACY_FULL},
                       x, a, y);
    return s.datatype == XD_DATATYPE_F64
               ? xd_dgemm_full(s.transa, s.transb, s.m, s.n, s.k, s.alpha, x, s.lda, a, s.ldb,
                               s.beta, y, s.ldc)
               : xd_sgemm_full(s.transa, s.transb, s.m, s.n, s.k, (float)s.alpha, x, s.lda, a,
                               s.ldb, (float)s.beta, y, s.ldc);
}

/* Whether the sums are merged into a y with gaps after every few columns of A. Gathering and
 * scattering y so often would take longer than the arithmetic. */
XD_INLINE bool xd_revisits_gaps(xd_gemm_shape_t shape) {
    return shape.ldc > 1 && shape.transb == 'T' && shape.k > XD_KC_STREAM &&
           xd_order(&shape).kc == XD_KC_STREAM;
}

/* Whether an x with gaps would be gathered one block of k at a time, so that the rows of A could
 * not be read from end to end. */
XD_INLINE bool xd_gathers_in_blocks(xd_gemm_shape_t shape) {
    enum { FEW_ROWS = 4 };
    return shape.lda > 1 && shape.transb == 'N' && shape.k > XD_KC_DOT && shape.n > FEW_ROWS;
}

XD_INLINE bool xd_gains_from_copies(xd_gemm_shape_t shape) {
    return xd_revisits_gaps(shape) || xd_gathers_in_blocks(shape);
}

/* Runs a real GEMV on contiguous copies of x or y: of one with a negative stride, which a GEMM does
 * not take, of a y for which xd_revisits_gaps holds, and of an x for which xd_gathers_in_blocks
 * does. */
xd_status_t xd_gemv_on_copies(const xd_gemv_t *gemv, xd_gemm_shape_t shape);

#endif
