#include "lib/cpu/shallow.h"

#include "lib/cpu/blocking.h"

enum {
    /* With at most FEW_COLUMNS, lowering A repays itself only up to FEW_STEPS. */
    FEW_COLUMNS = 2,
    FEW_STEPS = 4,
    PANEL_BYTES = XD_STACK_PANEL / 4 * 3,
    COLUMN_BYTES = XD_STACK_PANEL - PANEL_BYTES,
};

bool xd_is_shallow_complex(const xd_product_t *p) {
    return xd_parts(p) == 2 && p->m > 0 && p->k > 0 && !xd_is_imaginary(p->epilogue) &&
           p->lowering.steps <= (p->n > FEW_COLUMNS ? XD_SHALLOW_STEPS : FEW_STEPS) &&
           xd_is_small(p);
}

/* The rows of A that are lowered at a time: all of them, or else whole tiles. */
static int panel_rows(const xd_complex_gemm_t *x, int64_t size) {
    if (2 * size * x->m * x->k <= PANEL_BYTES)
        return x->m;
    const xd_isa_t *isa = xd_cpu_isa();
    const int64_t tile = xd_max(1, isa->panel_vectors * isa->vector_bytes / size);
    return (int)(PANEL_BYTES / (2 * size * x->k * tile) * tile);
}

void xd_multiply_shallow(xd_data_t type, const xd_complex_gemm_t *x) {
    _Alignas(XD_CACHE_LINE) char panel[PANEL_BYTES], columns[COLUMN_BYTES];
    const int64_t size = xd_type_size(type);
    const xd_cpu_kernel_t *kernel = xd_column_kernel(type, x->m, XD_NARROW_COMPLEX),
                          *real_kernel = xd_tile_kernel(xd_type(type)->lane, 2 * (int64_t)x->m,
                                                        x->n, 2 * (int64_t)x->k);
    const bool packs_b = x->b_strides.row != 1 && x->k > 1;
    const int width = packs_b ? (int)(COLUMN_BYTES / (size * x->k)) : x->n,
              height = panel_rows(x, size);
    const xd_strides_t b_strides = {1, 2 * (packs_b ? x->k : x->b_strides.col)};
    for (int64_t j = 0; j < x->n; j += width) {
        const int cols = (int)xd_min(width, x->n - j);
        const char *b = (const char *)x->b + j * x->b_strides.col * size;
        if (packs_b)
            kernel->pack(columns, x->k, b, x->b_strides, x->k, cols);
        for (int64_t i = 0; i < x->m; i += height) {
            const int rows = (int)xd_min(height, x->m - i);
            if (j == 0 || height < x->m)
                kernel->expand(panel, 2 * rows,
                               &(xd_lines_t){(const char *)x->a + i * x->a_strides.row * size,
                                             x->a_strides.row, x->a_strides.col, rows,
                                             .steps = x->k, .conjugate_a = x->conjugate_a,
                                             .conjugate_b = x->conjugate_b});
            xd_product_t block;
            xd_set_block(&block, 2 * rows, cols, 2 * x->k, (xd_strides_t){1, 2 * (int64_t)rows},
                         b_strides, 2 * x->ldc);
            real_kernel->multiply(&block, x->scalars.alpha, x->scalars.beta, panel,
                                  packs_b ? columns : b, (char *)x->c + (i + j * x->ldc) * size);
        }
    }
}
