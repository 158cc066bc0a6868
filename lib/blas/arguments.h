/* The arguments of a BLAS routine, for any datatype and either width of integers. */
#ifndef XD_LIB_BLAS_ARGUMENTS_H
#define XD_LIB_BLAS_ARGUMENTS_H

#include <stdbool.h>
#include <xd/xd.h>

/* CBLAS's constants for transposes and triangles have been turned into Fortran's letters. */
typedef struct {
    xd_data_t type; /* F64, F32, C64 or C32 */
    char transa, transb, uplo;
    int64_t m, n, k;
    const void *alpha, *a, *b, *beta;
    void *c;
    int64_t lda, ldb, ldc; /* for GEMV, `ldb` and `ldc` are the increments of x and y */
} xd_arguments_t;

/* The items of a batch. They lie `strides` elements apart or, if `listed`, the `a`, `b` and `c` of
 * the xd_arguments_t are arrays of pointers to them. */
typedef struct {
    int64_t count;
    int64_t strides[3];
    bool listed;
} xd_items_t;

#define XD_BLAS_INLINE static inline __attribute__((always_inline))

/* Whether `letter` is `lower`, in either case. */
XD_BLAS_INLINE bool xd_is_letter(char letter, char lower) {
    return (letter | 0x20) == lower;
}

XD_BLAS_INLINE bool xd_is_complex_type(xd_data_t type) {
    return type == XD_DATATYPE_C64 || type == XD_DATATYPE_C32;
}

XD_BLAS_INLINE bool xd_is_double_type(xd_data_t type) {
    return type == XD_DATATYPE_F64 || type == XD_DATATYPE_C64;
}

XD_BLAS_INLINE int64_t xd_bytes_of_type(xd_data_t type) {
    return (int64_t)4 << (xd_is_double_type(type) + xd_is_complex_type(type));
}

/* The real (0) or imaginary (1) part of a scalar. An imaginary -0 becomes +0, since in a descriptor
 * it would count as an option that is set. */
XD_BLAS_INLINE double xd_part_of(xd_data_t type, const void *scalar, int part) {
    if (part && !xd_is_complex_type(type))
        return 0;
    const double value =
        xd_is_double_type(type) ? ((const double *)scalar)[part] : ((const float *)scalar)[part];
    return part && value == 0 ? 0 : value;
}

/* The column-major GEMM that does a row-major one, which is the product of the transposes. */
XD_BLAS_INLINE xd_arguments_t xd_exchanged(const xd_arguments_t x) {
    return (xd_arguments_t){x.type, x.transb, x.transa, 0,   x.n,   x.m,   x.k,  x.alpha,
                            x.b,    x.a,      x.beta,   x.c, x.ldb, x.lda, x.ldc};
}

#endif
