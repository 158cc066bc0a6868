/* What happens to each element x of C once its product is complete: a bias, then an activation,
 * then the conversion to C's type, then a function of the caller's. The result has the bits of the
 * plain product followed by these operations. */
#ifndef XD_EPILOGUE_H
#define XD_EPILOGUE_H

#ifdef __cplusplus
extern "C" {
#endif

typedef enum xd_bias_t {
    XD_BIAS_NONE,
    XD_BIAS_BY_ROW,   /* x + bias[row], from m values */
    XD_BIAS_BY_COLUMN /* x + bias[column], from n values */
} xd_bias_t;

/* Complex numbers take no activation, and integers no leaky ReLU. */
typedef enum xd_activation_t {
    XD_ACTIVATION_NONE,
    XD_ACTIVATION_RELU,       /* x > 0 ? x : +0, so that NaN gives 0 */
    XD_ACTIVATION_LEAKY_RELU, /* x > 0 ? x : slope * x */
    XD_ACTIVATION_CLAMP       /* x > low ? x : low, and then x < high ? x : high */
} xd_activation_t;

/* Changes one element of C in place. Rows and columns count from 0. It is called once for each
 * element, in no fixed order and maybe on several threads at once, and must not call xd or look at
 * the rest of C. */
typedef void xd_map_fn(void *element, int row, int column, void *context);

/* Zeroed, it does nothing. A dispatch keeps the pointers and not what they point to, so the bias
 * may change between calls. The bias must not overlap C, and lies where the operands do: on the
 * host or on their device. */
typedef struct xd_epilogue_t {
    xd_bias_t bias_kind;
    xd_activation_t activation;
    const void *bias;        /* contiguous, of the type of the sums */
    double slope, low, high; /* rounded to the type of the sums */
    xd_map_fn *map;
    void *context; /* for `map` */
} xd_epilogue_t;

/* The type of C. Whichever it is, the sums keep their own type until they are complete. */
typedef enum xd_output_t {
    XD_OUTPUT_SUMS, /* the type of the sums */
    XD_OUTPUT_F16,  /* for f16 operands; rounded to nearest */
    XD_OUTPUT_BF16, /* for bf16 operands; rounded to nearest */
    XD_OUTPUT_I8,   /* for i8 operands and beta = 0; requantised */
    XD_OUTPUT_U8    /* for i8 operands and beta = 0; requantised */
} xd_output_t;

/* From an i32 x to i8 or u8: (float)x * scale, rounded to the nearest integer with ties to even,
 * plus the zero point, and saturated. A NaN gives the least value. Like the bias, the scales may
 * change between calls. */
typedef struct xd_requantisation_t {
    const float *scale;
    xd_bias_t scale_kind; /* XD_BIAS_NONE for a single scale; else one for each row or column */
    int zero_point;       /* a value of C's type */
} xd_requantisation_t;

#ifdef __cplusplus
}
#endif
#endif
