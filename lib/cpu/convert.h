/* From elements to words, and from sums to a narrow C. Nothing here turns a matrix but the complex
 * forms. */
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
    XD_FORM_OFFSET_QUAD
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
    /* For lines whose line_stride is 1: it goes to p * ld + i. */
    void (*across)(xd_form_t form, uint32_t *to, int64_t ld, const xd_lines_t *lines);
    /* One panel of a complex A with any strides, whose parts have `size` bytes. */
    void (*expand)(int size, void *to, int64_t height, const xd_lines_t *rows);
    void (*narrow)(const xd_narrowing_t *how, xd_columns_t c, xd_columns_t sums);
} xd_converter_t;

#endif
