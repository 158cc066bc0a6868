/* Converts elements of A and B to words, and sums to a C of a narrower type.
 *
 * A word is what a kernel multiplies in one vector lane: an f64, an f32, or 32 bits of integers or
 * bf16. Operands of f64 and f32 are "plain": they are words already. Other types are "lowered" to
 * words as they are packed: an element is widened, several steps along k are grouped for a
 * dot-product instruction, or a complex number is split into its parts. A "line" is a row of A or a
 * column of B.
 *
 * The functions write only to the caller's buffers and cannot fail. Any thread may call them. */
#ifndef XD_LIB_CPU_CONVERT_H
#define XD_LIB_CPU_CONVERT_H

#include "registry/problem/gemm/epilogue.h"

#include <xd/unstable/family.h>

/* What a word of 32 bits is made from. */
typedef enum {
    XD_FORM_F16,
    XD_FORM_BF16,
    XD_FORM_BF16_PAIR,
    XD_FORM_I8,
    XD_FORM_I8_PAIR, /* widened to i16 */
    XD_FORM_I8_QUAD,
    XD_FORM_OFFSET_QUAD /* four i8, each with 128 added to make it a u8 */
} xd_form_t;

/* A block of sums, or of C. */
typedef struct {
    void *data;
    int64_t ld;
} xd_columns_t;

typedef struct {
    xd_output_t output;
    int rows, cols;
    xd_bias_t scale_kind;
    const float *scale; /* of the first element */
    int zero_point;
} xd_narrowing_t;

typedef struct {
    /* For lines whose step_stride is 1: word p of line i goes to i * ld + p. */
    void (*along)(xd_form_t form, uint32_t *to, int64_t ld, const xd_lines_t *lines);
    /* For lines whose line_stride is 1: word p of line i goes to p * ld + i. */
    void (*across)(xd_form_t form, uint32_t *to, int64_t ld, const xd_lines_t *lines);
    /* Rounds or requantises 32-bit `sums` to how->output, and stores them in `c`. */
    void (*narrow)(const xd_narrowing_t *how, xd_columns_t c, xd_columns_t sums);
} xd_converter_t;

#endif
