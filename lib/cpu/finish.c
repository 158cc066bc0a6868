#include "lib/cpu/finish.h"

void xd_map_block(const xd_product_t *block, const xd_gemm_config_t *config, void *c, int64_t row,
                  int64_t col, bool swapped) {
    void *context = config->reserved[XD_CONFIG_CONTEXT].pointer;
    xd_map_fn *map;
    memcpy((void *)&map, &config->reserved[XD_CONFIG_MAP], sizeof map);
    for (int64_t j = 0; j < block->n; j++)
        for (int64_t i = 0; i < block->m; i++)
            map((char *)c + (i * block->c.row + j * block->c.col) * xd_type_size(block->type),
                (int)(swapped ? col + j : row + i), (int)(swapped ? row + i : col + j), context);
}

xd_gemm_config_t xd_config_at(const xd_gemm_config_t *config, const xd_product_t *product,
                              int64_t row, int64_t col) {
    xd_gemm_config_t copy = *config;
    const int64_t first = product->epilogue.bias == XD_BIAS_BY_ROW ? row : col;
    if (product->epilogue.bias != XD_BIAS_NONE)
        copy.reserved[XD_CONFIG_BIAS].pointer =
            (char *)config->reserved[XD_CONFIG_BIAS].pointer + first * xd_type_size(product->type);
    return copy;
}
