#include "lib/cpu/finish.h"

#include "lib/cpu/kernel.h"

/* The index of the region's first value in a bias or scale vector of this `kind`. */
static int64_t first_value(const xd_region_t *r, xd_bias_t kind) {
    return kind == XD_BIAS_BY_ROW      ? r->row
           : kind == XD_BIAS_BY_COLUMN ? r->col * xd_parts(r->product)
                                       : 0;
}

xd_gemm_config_t xd_config_at(const xd_region_t *r) {
    const xd_bias_t kind = r->product->epilogue.bias;
    xd_gemm_config_t copy = *r->config;
    if (kind != XD_BIAS_NONE)
        xd_config_state(&copy)->values.bias +=
            first_value(r, kind) * xd_type_size(r->product->type);
    return copy;
}

void xd_widen_region(const xd_region_t *r, xd_columns_t sums) {
    const xd_form_t form =
        r->product->epilogue.output == XD_OUTPUT_F16 ? XD_FORM_F16 : XD_FORM_BF16;
    xd_cpu_converter()->along(form, sums.data, sums.ld,
                              &(xd_lines_t){r->c, r->product->c.col, 1, r->cols, .steps = r->rows});
}

void xd_narrow_region(const xd_region_t *r, xd_columns_t sums) {
    const xd_epilogue_kind_t epilogue = r->product->epilogue;
    xd_narrowing_t how = {epilogue.output, r->rows, r->cols, .scale_kind = epilogue.scale};
    if (xd_requantises(epilogue.output)) {
        const xd_epilogue_values_t *values = &xd_config_state(r->config)->values;
        how.scale = values->scale + first_value(r, epilogue.scale);
        how.zero_point = (int)values->zero_point;
    }
    xd_cpu_converter()->narrow(&how, (xd_columns_t){r->c, r->product->c.col}, sums);
}

void xd_merge_region(const xd_region_t *r, xd_columns_t sums, bool first) {
    const xd_gemm_shape_t *s = &r->config->shape;
    const xd_scalars_t scalars = {s->alpha, first ? s->beta : 1, xd_pair_value(r->config, 0),
                                  first ? xd_pair_value(r->config, 1) : 0};
    const xd_sums_t all = {r->product->k ? sums.data : NULL,
                           NULL,
                           (int)(sums.ld / 2),
                           r->rows / 2,
                           r->cols,
                           -r->cols,
                           r->rows};
    xd_cpu_kernel(s->datatype)->merge(&all, &scalars, r->c, s->ldc);
}

void xd_map_region(const xd_region_t *r) {
    const xd_product_t *p = r->product;
    xd_map_fn *map = xd_config_state(r->config)->values.map;
    void *context = xd_config_state(r->config)->values.context;
    const int parts = xd_parts(p), size = xd_stride_unit(p, XD_OPERAND_C);
    for (int64_t j = 0; j < r->cols; j++)
        for (int64_t i = 0; i < r->rows; i += parts) {
            const int row = (int)((r->row + i) >> (parts - 1)), col = (int)(r->col + j);
            map((char *)r->c + (i * p->c.row + j * p->c.col) * size, p->swapped ? col : row,
                p->swapped ? row : col, context);
        }
}
