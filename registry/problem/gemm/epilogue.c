#include "registry/problem/gemm/epilogue.h"

#include "registry/base/error.h"

#include <math.h>

static xd_status_t check_epilogue(const xd_epilogue_t *e) {
    if ((unsigned)e->bias_kind > XD_BIAS_BY_COLUMN)
        return xd_fail(
            XD_ERROR_ARGUMENT,
            "epilogue.bias_kind is %d, but must be one of XD_BIAS_NONE, _BY_ROW and _BY_COLUMN",
            (int)e->bias_kind);
    if (e->bias_kind != XD_BIAS_NONE && !e->bias)
        return xd_fail_null("epilogue.bias");
    if (e->bias_kind == XD_BIAS_NONE && e->bias)
        return xd_fail(
            XD_ERROR_ARGUMENT,
            "epilogue.bias is set, but bias_kind does not say whether it goes by row or by column");
    if ((unsigned)e->activation > XD_ACTIVATION_CLAMP)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "epilogue.activation is %d, but must be one of XD_ACTIVATION_NONE, _RELU, "
                       "_LEAKY_RELU and _CLAMP",
                       (int)e->activation);
    if (e->activation == XD_ACTIVATION_CLAMP && !islessequal(e->low, e->high))
        return xd_fail(XD_ERROR_ARGUMENT,
                       "epilogue.low is %g, but must be at most high, which is %g", e->low,
                       e->high);
    return XD_OK;
}

static xd_status_t check_activation(const xd_epilogue_t *e, xd_data_t type) {
    if (e->activation != XD_ACTIVATION_NONE && xd_is_complex(type))
        return xd_fail(XD_ERROR_ARGUMENT,
                       "epilogue.activation is %d, but complex numbers take none",
                       (int)e->activation);
    if (type != XD_DATATYPE_I8)
        return XD_OK;
    if (e->activation == XD_ACTIVATION_LEAKY_RELU)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "epilogue.activation is a leaky ReLU, but integers take none");
    if (e->activation == XD_ACTIVATION_CLAMP && !(xd_is_integer(e->low) && xd_is_integer(e->high)))
        return xd_fail(
            XD_ERROR_ARGUMENT,
            "epilogue.low is %g and high is %g, but for i8 both must be values of an i32", e->low,
            e->high);
    return XD_OK;
}

static xd_status_t check_requantisation(const xd_gemm_desc_t *desc) {
    const xd_requantisation_t *r = &desc->requantisation;
    const int least = xd_requantised_min(desc->output);
    if (!xd_requantises(desc->output))
        return r->scale || r->scale_kind || r->zero_point
                   ? xd_fail(XD_ERROR_ARGUMENT,
                             "requantisation is set, but output is neither XD_OUTPUT_I8 nor _U8")
                   : XD_OK;
    if (!r->scale)
        return xd_fail_null("requantisation.scale");
    if ((unsigned)r->scale_kind > XD_BIAS_BY_COLUMN)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "requantisation.scale_kind is %d, but must be one of XD_BIAS_NONE, _BY_ROW "
                       "and _BY_COLUMN",
                       (int)r->scale_kind);
    if (r->zero_point < least || r->zero_point > least + UINT8_MAX)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "requantisation.zero_point is %d, but must be from %d to %d", r->zero_point,
                       least, least + UINT8_MAX);
    if (desc->shape.beta != 0)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "beta is %g, but must be 0, since a requantised C holds no sums",
                       desc->shape.beta);
    return XD_OK;
}

static xd_status_t check_output(const xd_gemm_desc_t *desc) {
    const xd_data_t type = desc->shape.datatype;
    if ((unsigned)desc->output > XD_OUTPUT_U8)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "output is %d, but must be one of XD_OUTPUT_SUMS, _F16, _BF16, _I8 and _U8",
                       (int)desc->output);
    const xd_data_t output = xd_output_type(type, desc->output),
                    needed = xd_requantises(desc->output) ? XD_DATATYPE_I8 : output;
    if (desc->output != XD_OUTPUT_SUMS && type != needed)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "output is %s, which needs operands of %s, but datatype is %s",
                       xd_type(output)->name, xd_type(needed)->name, xd_type(type)->name);
    return check_requantisation(desc);
}

xd_status_t xd_check_epilogue(const xd_gemm_desc_t *desc) {
    const xd_data_t type = desc->shape.datatype;
    if (xd_is_imaginary(xd_epilogue_kind_of(desc)) && !xd_is_complex(type))
        return xd_fail(
            XD_ERROR_ARGUMENT,
            "alpha_imaginary is %g and beta_imaginary is %g, but datatype is %s, which is real",
            desc->alpha_imaginary, desc->beta_imaginary, xd_type(type)->name);
    xd_status_t status = check_epilogue(&desc->epilogue);
    if (status == XD_OK)
        status = check_activation(&desc->epilogue, type);
    return status ? status : check_output(desc);
}

static void set_pair(xd_epilogue_values_t *values, xd_data_t lane, double first, double second) {
    if (lane == XD_DATATYPE_F64)
        memcpy(values->pair_f64, (double[]){first, second}, sizeof values->pair_f64);
    else if (lane == XD_DATATYPE_F32)
        memcpy(values->pair_f32, (float[]){(float)first, (float)second}, sizeof values->pair_f32);
    else
        memcpy(values->pair_i32, (int32_t[]){(int32_t)first, (int32_t)second},
               sizeof values->pair_i32);
}

double xd_pair_value(const xd_gemm_config_t *config, int which) {
    const xd_epilogue_values_t *values = &xd_config_state(config)->values;
    return xd_type(config->shape.datatype)->lane == XD_DATATYPE_F64
               ? values->pair_f64[which]
               : xd_widen_exactly(values->pair_f32[which]);
}

void xd_set_epilogue_values(xd_gemm_config_t *config, const xd_gemm_desc_t *desc) {
    const xd_epilogue_t *e = &desc->epilogue;
    const xd_data_t lane = xd_type(config->shape.datatype)->lane;
    xd_epilogue_values_t *values = &xd_config_state(config)->values;
    *values = (xd_epilogue_values_t){e->bias, .map = e->map, .context = e->map ? e->context : NULL,
                                     .scale = desc->requantisation.scale};
    if (e->activation == XD_ACTIVATION_LEAKY_RELU)
        set_pair(values, lane, e->slope, 0);
    if (e->activation == XD_ACTIVATION_CLAMP)
        set_pair(values, lane, e->low, e->high);
    if (xd_is_complex(desc->shape.datatype))
        set_pair(values, lane, xd_without_negative_zero(desc->alpha_imaginary),
                 xd_without_negative_zero(desc->beta_imaginary));
    if (xd_requantises(desc->output))
        values->zero_point = desc->requantisation.zero_point;
}
