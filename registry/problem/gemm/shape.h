/* GEMM shapes as callers give them: how they are normalised and checked, and how large their
 * operands are.
 *
 * Any thread may call these functions, and they keep no pointer. Those that return an xd_status_t
 * set the last error when they fail. */
#ifndef XD_REGISTRY_PROBLEM_GEMM_SHAPE_H
#define XD_REGISTRY_PROBLEM_GEMM_SHAPE_H

#include "registry/base/float_bits.h"
#include "registry/problem/gemm/types.h"

#include <stdbool.h>
#include <string.h>
#include <xd/gemm.h>

typedef enum { XD_OPERAND_A, XD_OPERAND_B, XD_OPERAND_C, XD_OPERANDS } xd_operand_t;

/* All that a kernel knows of a scalar when it is built. */
typedef enum { XD_SCALAR_ZERO, XD_SCALAR_ONE, XD_SCALAR_OTHER } xd_scalar_t;

/* A matrix as it lies in memory. */
typedef struct {
    int rows, cols, ld;
} xd_storage_t;

/* For a scalar of a normalised shape, where a scalar that is zero is +0. */
XD_INLINE xd_scalar_t xd_scalar_class(double value) {
    const uint64_t bits = xd_bits(value);
    return bits == 0 ? XD_SCALAR_ZERO : bits == xd_bits(1) ? XD_SCALAR_ONE : XD_SCALAR_OTHER;
}

/* Normalises a transpose to upper case, and 'C' to 'T' for a real type. An unknown letter comes
 * back as it is, for xd_shape_check to report. */
XD_INLINE char xd_transpose_letter(xd_data_t type, char letter) {
    const int lower = letter | 0x20;
    if (lower == 'c')
        return xd_is_complex(type) ? 'C' : 'T';
    return (char)(lower == 'n' ? 'N' : lower == 't' ? 'T' : letter);
}

XD_INLINE double xd_without_negative_zero(double value) {
    return xd_is_zero(value) ? 0 : value;
}

/* Builds a normalised shape, so that equivalent arguments give equal shapes. It makes no invalid
 * shape valid, so a shape that is found in a registry needs no check. The scalars must be values of
 * the datatype already. */
XD_INLINE xd_gemm_shape_t xd_shape(xd_data_t datatype, char transa, char transb, int m, int n,
                                   int k, int lda, int ldb, int ldc, double alpha, double beta) {
    return (xd_gemm_shape_t){.datatype = datatype,
                             .transa = xd_transpose_letter(datatype, transa),
                             .transb = xd_transpose_letter(datatype, transb),
                             .m = m,
                             .n = n,
                             .k = k,
                             .lda = lda,
                             .ldb = ldb,
                             .ldc = ldc,
                             .alpha = xd_without_negative_zero(alpha),
                             .beta = xd_without_negative_zero(beta)};
}

/* As xd_shape, from a caller's struct. It also rounds the scalars to the datatype. */
xd_gemm_shape_t xd_shape_normalised(const xd_gemm_shape_t *shape);

/* Copies a descriptor of any release into `read`, in this release's layout and with its shape
 * normalised. It checks the size and the options, and refuses a NULL `desc`, but leaves the shape
 * to xd_shape_check. */
xd_status_t xd_read_desc(const xd_gemm_desc_t *desc, xd_gemm_desc_t *read);

/* Whether an i32 holds the value exactly. */
bool xd_is_integer(double value);

xd_status_t xd_check_accuracy(xd_accuracy_t accuracy);
xd_status_t xd_check_placement(xd_placement_t placement);

/* Checks a normalised shape against the rules of <xd/gemm.h>. */
xd_status_t xd_shape_check(const xd_gemm_shape_t *shape);

/* Fails with XD_ERROR_ARGUMENT because the argument `name` is negative. */
xd_status_t xd_refuse_size(const char *name, int size);
/* Fails with XD_ERROR_ARGUMENT because the argument `name` is none of `choices`. */
xd_status_t xd_refuse_letter(const char *name, char letter, const char *choices);

XD_INLINE int *xd_shape_ld(xd_gemm_shape_t *shape, xd_operand_t operand) {
    return operand == XD_OPERAND_A   ? &shape->lda
           : operand == XD_OPERAND_B ? &shape->ldb
                                     : &shape->ldc;
}

/* Sets an operand's leading dimension to the least that is allowed. */
void xd_shape_tighten(xd_gemm_shape_t *shape, xd_operand_t operand);

xd_storage_t xd_shape_storage(const xd_gemm_shape_t *shape, xd_operand_t operand);

/* Elements from the operand's first to just past its last. */
int64_t xd_shape_extent(const xd_gemm_shape_t *shape, xd_operand_t operand);

/* False if the product never touches this operand, which may then be NULL. A shape has only the
 * real part of alpha, and `imaginary_alpha` says whether its imaginary part is nonzero. */
bool xd_shape_needs(const xd_gemm_shape_t *shape, bool imaginary_alpha, xd_operand_t operand);

/* Fails if an operand is NULL although xd_shape_needs is true for it. */
xd_status_t xd_shape_check_operands(const xd_gemm_shape_t *shape, bool imaginary_alpha,
                                    const void *a, const void *b, const void *c);

/* "a", "b" or "c". */
const char *xd_operand_name(xd_operand_t operand);

#endif
