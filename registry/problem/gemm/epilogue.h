/* What a descriptor's options do to sums on their way to C. An epilogue has two parts: its kind
 * (xd_epilogue_kind_t), which a kernel is built for, and its values (xd_epilogue_values_t), which a
 * kernel reads from the config at run time.
 *
 * Any thread may call these functions. Only xd_check_epilogue can fail. */
#ifndef XD_REGISTRY_PROBLEM_GEMM_EPILOGUE_H
#define XD_REGISTRY_PROBLEM_GEMM_EPILOGUE_H

#include "registry/problem/gemm/config.h"

typedef struct {
    xd_bias_t bias;
    xd_activation_t activation;
    xd_output_t output;
    xd_bias_t scale; /* of a requantisation */
    bool mapped;
    bool imaginary_alpha, imaginary_beta;
} xd_epilogue_kind_t;

static inline xd_epilogue_kind_t xd_epilogue_kind_of(const xd_gemm_desc_t *desc) {
    return (xd_epilogue_kind_t){
        desc->epilogue.bias_kind,        desc->epilogue.activation,  desc->output,
        desc->requantisation.scale_kind, desc->epilogue.map != NULL, desc->alpha_imaginary != 0,
        desc->beta_imaginary != 0};
}

/* A number that is different for each epilogue kind, and 0 for the kind that does nothing. */
static inline int xd_epilogue_code(xd_epilogue_kind_t kind) {
    return (int)kind.bias | (int)kind.activation << 4 | (int)kind.output << 8 |
           (int)kind.scale << 12 | kind.mapped << 16 | kind.imaginary_alpha << 17 |
           kind.imaginary_beta << 18;
}

static inline bool xd_is_imaginary(xd_epilogue_kind_t kind) {
    return kind.imaginary_alpha || kind.imaginary_beta;
}

/* The kind that a bias has for the transpose of C. */
static inline xd_bias_t xd_transposed_bias(xd_bias_t bias) {
    if (bias == XD_BIAS_NONE)
        return bias;
    return bias == XD_BIAS_BY_ROW ? XD_BIAS_BY_COLUMN : XD_BIAS_BY_ROW;
}

static inline bool xd_requantises(xd_output_t output) {
    return output == XD_OUTPUT_I8 || output == XD_OUTPUT_U8;
}

/* The least value of a requantised type; the greatest is 255 more. */
static inline int xd_requantised_min(xd_output_t output) {
    return output == XD_OUTPUT_I8 ? INT8_MIN : 0;
}

/* Added to a small f32, this leaves the nearest integer in the low bits. */
#define XD_ROUNDING_SHIFT 0x1.8p23F

/* Checks the epilogue, the output type, the requantisation and the imaginary scalars of a
 * descriptor that has this release's size and a normalised shape. Returns XD_OK, or sets the last
 * error. */
xd_status_t xd_check_epilogue(const xd_gemm_desc_t *desc);

/* Stores a checked descriptor's epilogue values in `config`. Values that its kind does not use
 * become zero, so that they cannot tell two configs apart. Pointers are copied, not what they point
 * to. */
void xd_set_epilogue_values(xd_gemm_config_t *config, const xd_gemm_desc_t *desc);

/* Lane 0 or 1 of the pair in xd_epilogue_values_t, for a type of floating point. */
double xd_pair_value(const xd_gemm_config_t *config, int which);

#endif
