/* The BLAS's operations with 64-bit sizes, on libxd's calls, whose sizes are ints. A call that
 * libxd can take goes to it whole. Any other is cut into pieces: a size of 2^30 or more into
 * blocks, and an operand whose leading dimension or increment is no int into single columns or
 * elements. The pieces of a sum are added in order.
 *
 * The arguments are column-major, and have passed the checks of the reference BLAS. The accuracy is
 * XD_ACCURACY_FULL. Any thread may call these functions. They return libxd's status. */
#ifndef XD_LIB_BLAS_PIECES_H
#define XD_LIB_BLAS_PIECES_H

#include "lib/blas/arguments.h"

xd_status_t xd_gemm_in_pieces(const xd_arguments_t *x);
xd_status_t xd_batch_in_pieces(const xd_arguments_t *x, const xd_items_t *items);

/* `transa` may also be 'R', for the conjugate with no transpose. */
xd_status_t xd_gemv_in_pieces(const xd_arguments_t *x);

/* `terms` is 1 for SYRK, whose `b` and `ldb` repeat `a` and `lda`, and 2 for SYR2K. `transa` is 'N'
 * or 'T', and `uplo` is 'U' or 'L'. */
xd_status_t xd_syrk_in_pieces(const xd_arguments_t *x, int terms);

/* 0 and 1, as scalars of `type`. */
const void *xd_zero_of(xd_data_t type);
const void *xd_one_of(xd_data_t type);

#endif
