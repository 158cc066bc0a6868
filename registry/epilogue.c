#include "registry/epilogue.h"

#include "registry/error.h"

#include <math.h>

xd_status_t xd_check_epilogue(const xd_epilogue_t *e) {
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

void xd_put_values(xd_gemm_config_t *config, const xd_epilogue_t *e) {
    const xd_data_t type = config->shape.datatype;
    config->reserved[XD_CONFIG_BIAS].pointer = (void *)e->bias;
    if (e->activation == XD_ACTIVATION_LEAKY_RELU)
        config->reserved[XD_CONFIG_LOW].number = xd_rounded(type, e->slope);
    if (e->activation == XD_ACTIVATION_CLAMP) {
        config->reserved[XD_CONFIG_LOW].number = xd_rounded(type, e->low);
        config->reserved[XD_CONFIG_HIGH].number = xd_rounded(type, e->high);
    }
    memcpy(&config->reserved[XD_CONFIG_MAP], (const void *)&e->map, sizeof e->map);
    config->reserved[XD_CONFIG_CONTEXT].pointer = e->map ? e->context : NULL;
}

void xd_copy_values(xd_gemm_config_t *to, const xd_gemm_config_t *from) {
    for (int i = XD_CONFIG_BIAS; i < XD_CONFIG_VALUES_END; i++)
        to->reserved[i] = from->reserved[i];
}
