#include "jit/gpu/ops/gemv_launch.h"

#include <math.h>
#include <stdlib.h>

/* The columns of a chunk for each lane. The upper bound limits the rounding error, and the
 * iterations of the kernel's loop. */
enum { LEAST_ITERATIONS = 8, MOST_ITERATIONS = 2048 };

/* BUSY_BLOCKS blocks keep one unit of the device busy. MOST_LINES bounds the rows and the columns
 * of a launch, and so the buffer of partial results. MOST_ELEMENTS keeps a launch short enough for
 * a display's watchdog. */
enum { BUSY_BLOCKS = 16, MOST_LINES = 1 << 22, MOST_ELEMENTS = 1 << 30 };

/* The lease's buffers for the results of chunks, and for those of a reduction's pieces. */
enum { PARTIALS = XD_OPERAND_A, RESULT = XD_OPERAND_B };

/* The addresses that a matrix spans. Its strides may have either sign. */
static xd_address_range_t span_of(uintptr_t first, xd_strides_t strides, int64_t rows, int64_t cols,
                                  xd_data_t type) {
    const int64_t size = xd_type_size(type), down = (rows - 1) * strides.row,
                  across = (cols - 1) * strides.col;
    if (rows == 0 || cols == 0)
        return (xd_address_range_t){0, 0};
    return (xd_address_range_t){first + (uintptr_t)((xd_min(0, down) + xd_min(0, across)) * size),
                                first +
                                    (uintptr_t)((xd_max(0, down) + xd_max(0, across) + 1) * size)};
}

static void find_spans(const xd_gemv_t *g, xd_address_range_t spans[XD_OPERANDS]) {
    spans[XD_OPERAND_A] = span_of(g->a, g->strides, g->rows, g->steps, g->type);
    spans[XD_OPERAND_B] =
        span_of(g->x.first, (xd_strides_t){g->x.step, 0}, g->steps, g->x.step != 0, g->type);
    spans[XD_OPERAND_C] = span_of(g->y.first, (xd_strides_t){g->y.step, 0}, g->rows, 1, g->type);
}

/* Shrinks a GEMV's rows and steps until one launch can take it. */
static xd_gemv_t piece_of(xd_gemv_t g, const xd_limits_t *limits) {
    for (g = xd_gemv_part(g, 0, MOST_LINES, 0, MOST_LINES);;) {
        xd_address_range_t spans[XD_OPERANDS];
        find_spans(&g, spans);
        bool over[XD_OPERANDS];
        for (int x = 0; x < XD_OPERANDS; x++)
            over[x] = spans[x].end - spans[x].begin > (uint64_t)limits->range;
        const bool tall =
            (g.rows - 1) * llabs(g.strides.row) > (g.steps - 1) * llabs(g.strides.col);
        over[XD_OPERAND_A] |= (int64_t)g.rows * g.steps > MOST_ELEMENTS;
        if (over[XD_OPERAND_C] || (over[XD_OPERAND_A] && tall))
            g.rows = (g.rows + 1) / 2;
        else if (over[XD_OPERAND_A] || over[XD_OPERAND_B])
            g.steps = (g.steps + 1) / 2;
        else
            return g;
    }
}

/* `factor` is for XD_GEMV_SQUARES alone. */
static bool launch(const xd_fixed_kernel_t *fixed, xd_lease_t *lease, const xd_gemv_t *g, int mode,
                   double factor, int64_t chunk_cols) {
    const xd_type_t *type = xd_type(g->type);
    const int chunks = (int)xd_max(1, xd_ceil_div(g->steps, chunk_cols));
    xd_launch_t it = {
        {.gemv = {(int64_t)g->a, (int64_t)g->x.first, (int64_t)g->y.first,
                  .row_stride = g->strides.row * type->parts,
                  .col_stride = g->strides.col * type->parts, .incx = g->x.step * type->parts,
                  .incy = g->y.step * type->parts,
                  .alpha = xd_scalar_bits(type->lane, g->scalars.alpha),
                  .alpha_imaginary = xd_scalar_bits(type->lane, g->scalars.alpha_imaginary),
                  .beta = xd_scalar_bits(type->lane, g->scalars.beta),
                  .beta_imaginary = xd_scalar_bits(type->lane, g->scalars.beta_imaginary),
                  .factor = xd_scalar_bits(type->lane, factor), .rows = g->rows, .cols = g->steps,
                  .chunks = chunks, .chunk_cols = (int)chunk_cols, .mode = mode}},
        .blocks = xd_ceil_div(g->rows, fixed->plan.constant[XD_GPU_TX]) * chunks};
    find_spans(g, it.spans);
    if (chunks > 1)
        it.spans[XD_OPERAND_C].end =
            g->y.first + (uint64_t)g->rows * (uint64_t)chunks * (uint64_t)type->size;
    return xd_fixed_kernel_launch(fixed, lease, &it);
}

/* Runs one piece. If its rows are very long, or too few to keep the device busy, they are cut into
 * chunks, and a second launch combines the chunks' results. */
static bool run_piece(const xd_fixed_kernel_t *fixed, xd_lease_t *lease, xd_gemv_t g, int mode,
                      double factor) {
    const int64_t lanes = fixed->plan.constant[XD_GPU_TY];
    const int64_t wanted = xd_ceil_div((int64_t)BUSY_BLOCKS * lease->device->limits.units,
                                       xd_ceil_div(g.rows, fixed->plan.constant[XD_GPU_TX]));
    const int64_t chunk_cols =
        lanes *
        xd_min(MOST_ITERATIONS, xd_max(LEAST_ITERATIONS, xd_ceil_div(g.steps, wanted * lanes)));
    const int chunks = (int)xd_ceil_div(g.steps, chunk_cols);
    if (chunks <= 1)
        return launch(fixed, lease, &g, mode, factor, chunk_cols);
    if (!xd_lease_reserve(lease, PARTIALS,
                          (size_t)g.rows * (size_t)chunks * (size_t)xd_type_size(g.type)))
        return false;
    xd_gemv_t partial = g;
    partial.y = (xd_vector_t){lease->buffers[PARTIALS].address, 1};
    const xd_gemv_t total = {
        g.type, g.rows, chunks, partial.y.first, {chunks, 1}, .y = g.y, .scalars = g.scalars};
    return launch(fixed, lease, &partial, mode, factor, chunk_cols) &&
           launch(fixed, lease, &total, mode == XD_GEMV_LARGEST ? mode : XD_GEMV_SUM, 0, chunks);
}

bool xd_launch_gemv(const xd_fixed_kernel_t *fixed, xd_lease_t *lease, const xd_gemv_t *g) {
    const xd_gemv_t piece = piece_of(*g, &lease->device->limits);
    for (int64_t row = 0; row < g->rows; row += piece.rows)
        for (int64_t step = 0; step < xd_max(1, g->steps); step += xd_max(1, piece.steps))
            if (!run_piece(fixed, lease, xd_gemv_part(*g, row, piece.rows, step, piece.steps),
                           g->conjugate ? XD_GEMV_CONJUGATE : XD_GEMV_PLAIN, 0))
                return false;
    return true;
}

bool xd_launch_reduction(const xd_fixed_kernel_t *fixed, xd_lease_t *lease, xd_gemv_t row, int mode,
                         double factor, double *result) {
    assert(row.rows == 1 && !xd_is_complex(row.type));
    const int64_t steps = piece_of(row, &lease->device->limits).steps,
                  pieces = xd_ceil_div(row.steps, steps);
    const size_t bytes = (size_t)pieces * (size_t)xd_type_size(row.type);
    if (!xd_lease_can_wait(lease) || !xd_lease_reserve(lease, RESULT, bytes))
        return false;
    const xd_vector_t results = {lease->buffers[RESULT].address, 1};
    for (int64_t i = 0; i < pieces; i++) {
        xd_gemv_t piece = xd_gemv_part(row, 0, 1, i * steps, steps);
        piece.y = xd_vector_from(results, i, row.type);
        piece.scalars = (xd_scalars_t){1, 0, 0, 0};
        if (!run_piece(fixed, lease, piece, mode, factor))
            return false;
    }
    const void *values = xd_download(lease, results.first, bytes);
    *result = 0;
    for (int64_t i = 0; values && i < pieces; i++) {
        const double x = xd_number_at(row.type, values, i);
        *result = mode != XD_GEMV_LARGEST ? *result + x : x > *result || isnan(x) ? x : *result;
    }
    return values != NULL;
}
