/* A SYRK or SYR2K of one block of k, without tiles. C is cut into bands of columns. Only a band's
 * square on the diagonal goes through a buffer, and the generic kernel adds the rest straight to C,
 * to the same bits. That pays where passing the sums through a buffer, or lowering a complex A for
 * each tile, would take a good part of the time. */
#include "lib/ops/syrk/syrk.h"

#include "lib/cpu/kernel.h"
#include "lib/cpu/scratch.h"

enum {
    BAND = 24,               /* columns; half as many for c64 */
    MOST_COMPLEX_SIZE = 256, /* beyond it, A leaves L2 and tiles of packed operands are faster */
};

typedef struct {
    const xd_cpu_kernel_t *kernel;
    int64_t size;
    int k;
    const char *operand[2]; /* A and B as n x k matrices, with contiguous columns */
    int64_t ld[2];
} factors_t;

/* A part of C. */
typedef struct {
    int row, rows, col, cols;
} part_t;

/* Sets `to` to alpha X Y' + beta `to` on this part, where X is operand `own` and Y the other. */
static void multiply(const factors_t *f, int own, part_t part, xd_scalars_t scalars, void *to,
                     int64_t ld) {
    const char *a = f->operand[own] + part.row * f->size,
               *b = f->operand[!own] + part.col * f->size;
    const xd_strides_t a_strides = {1, f->ld[own]}, b_strides = {f->ld[!own], 1};
    if (f->kernel->gemm) {
        f->kernel->gemm(&(xd_complex_gemm_t){part.rows, part.cols, f->k, a, b, to, a_strides,
                                             b_strides, ld, .scalars = scalars});
        return;
    }
    xd_product_t product; /* not zeroed, which would take as long as a small part */
    product.m = part.rows;
    product.n = part.cols;
    product.k = f->k;
    product.a = a_strides;
    product.b = b_strides;
    product.c = (xd_strides_t){1, ld};
    product.order = (xd_order_t){XD_KC, 1};
    f->kernel->multiply(&product, scalars.alpha, scalars.beta, a, b, to);
}

/* The upper triangle takes the terms in the other order, so that it has the sums of its mirror
 * image. */
static void run_band(const xd_syrk_call_t *call, const factors_t *f, int col, int cols) {
    _Alignas(XD_CACHE_LINE) char sums[2][sizeof(double) * BAND * BAND];
    const xd_gemm_shape_t *s = &call->config->shape;
    const int terms = call->tiling.terms, first = call->upper && terms == 2;
    char *band = call->c + (int64_t)col * s->ldc * f->size;
    const part_t square = {col, cols, col, cols};
    const part_t rest = call->upper ? (part_t){0, col, col, cols}
                                    : (part_t){col + cols, s->n - col - cols, col, cols};
    for (int term = 0; term < terms; term++) {
        multiply(f, first ^ term, square, (xd_scalars_t){.alpha = 1}, sums[term], cols);
        if (rest.rows > 0)
            multiply(f, first ^ term, rest, xd_syrk_scalars(call, term == 0),
                     band + rest.row * f->size, s->ldc);
    }
    const xd_sums_t triangle = {sums[0],
                                terms == 2 ? sums[1] : NULL,
                                cols,
                                cols,
                                cols,
                                call->upper ? -cols : 0,
                                call->upper ? 0 : cols};
    f->kernel->merge(&triangle, &call->scalars, band + col * f->size, s->ldc);
}

/* Only one-shot calls use bands: xd_gemm_tier reports the tier of a dispatched config's tiles, so
 * its calls must run on them. A narrow complex SYR2K is left out too, since its tiles take one term
 * as the transpose of the other, which rounds differently from two products. */
bool xd_syrk_suits_bands(const xd_syrk_call_t *call) {
    enum { FEWEST_STEPS = 4, FEW_STEPS = 24 };
    const xd_gemm_config_t *config = call->config;
    const xd_gemm_shape_t *s = &config->shape;
    if (s->n < BAND || !call->tiling.one_shot || xd_config_chain(config)->tiers.pinned)
        return false;
    const bool narrow = xd_is_narrow(config, call->tiling);
    const bool is_complex = xd_is_complex(s->datatype);
    if (is_complex && narrow && call->tiling.terms == 2)
        return false;
    if (is_complex && s->k > FEW_STEPS)
        return s->k <= xd_tile_depth(s) && s->n <= MOST_COMPLEX_SIZE;
    return s->n >= 2 * BAND && s->k <= (narrow ? FEWEST_STEPS : FEW_STEPS);
}

bool xd_syrk_in_bands(const xd_syrk_call_t *call) {
    const xd_gemm_shape_t *s = &call->config->shape;
    const int terms = call->tiling.terms == 2 ? 2 : 1;
    factors_t f = {xd_cpu_kernel(s->datatype),
                   xd_type_size(s->datatype),
                   s->k,
                   {call->operand[0], call->operand[1]},
                   {s->lda, terms == 2 ? s->ldb : s->lda}};
    char *copies = NULL;
    if (s->transa != 'N') {
        const int64_t ld = xd_round_up(s->n, XD_CACHE_LINE / f.size), bytes = ld * s->k * f.size;
        if (!(copies = xd_scratch_take(XD_SCRATCH_TILES, (size_t)(terms * bytes))))
            return false;
        for (int x = 0; x < terms; x++)
            f.kernel->pack(copies + x * bytes, (int)ld, f.operand[x], xd_strides('T', (int)f.ld[x]),
                           s->n, s->k);
        f = (factors_t){f.kernel, f.size, f.k, {copies, copies + (terms - 1) * bytes}, {ld, ld}};
    }
    const int band = f.size > (int64_t)sizeof(double) ? BAND / 2 : BAND;
    for (int col = 0; col < s->n; col += band)
        run_band(call, &f, col, (int)xd_min(band, s->n - col));
    if (copies)
        xd_scratch_return(XD_SCRATCH_TILES, copies);
    xd_set_last_tier(xd_generic_tier.name);
    return true;
}
