/* Kernel families: element types, or kernels, of your own under xd's driver, which blocks, threads
 * and keeps the buffers.
 *
 * THIS HEADER IS OUTSIDE THE COMPATIBILITY PROMISE. Any release may change it, and the layouts that
 * it describes. <xd/xd.h> does not include it.
 *
 * A family packs its operands into words, each as large as an element of C and holding `group`
 * adjacent steps along k. xd's own f16, bf16, i8 and complex types are such families. */
#ifndef XD_UNSTABLE_FAMILY_H
#define XD_UNSTABLE_FAMILY_H

#include <xd/gemm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rows of op(A) or columns of op(B), for some steps along k. One of the strides is 1. */
typedef struct xd_lines_t {
    const void *data;
    int64_t line_stride, step_stride; /* in elements */
    int count, steps;                 /* a last word that the steps do not fill is to be padded */
    /* For xd's complex families, which apply both conjugations as they pack A. */
    int conjugate_a, conjugate_b;
} xd_lines_t;

/* C = alpha A B + beta C on packed words, column-major. With beta = 0, C is not to be read. */
typedef struct xd_block_t {
    int m, n, k; /* k counts words, and may be 0 */
    const void *a, *b;
    void *c;
    int64_t lda, ldb, ldc;
    double alpha, beta;
} xd_block_t;

/* Its functions are called from several threads at once, and must not call xd. */
typedef struct xd_family_t {
    int element_size; /* of A and B */
    int group;        /* from 1 to 64; 1 without `multiply` */
    /* With w words to a line, word p of row i goes to i / height * height * w + p * height + i %
     * height. */
    void (*pack_a)(const struct xd_family_t *family, void *to, int height, const xd_lines_t *rows);
    /* Word p of column j goes to j * ld + p. */
    void (*pack_b)(const struct xd_family_t *family, void *to, int ld, const xd_lines_t *columns);
    /* NULL if the words are numbers of C's type, for xd's own kernel to multiply. */
    void (*multiply)(const xd_block_t *block);
    const void *context; /* the family's own */
} xd_family_t;

/* Runs one product, by the rules of <xd/gemm.h>. The shape's datatype is that of C: XD_DATATYPE_F64
 * or XD_DATATYPE_F32. */
XD_API xd_status_t xd_family_gemm(const xd_family_t *family, const xd_gemm_shape_t *shape,
                                  const void *a, const void *b, void *c);

#ifdef __cplusplus
}
#endif
#endif
