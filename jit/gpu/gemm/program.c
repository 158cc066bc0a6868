#include "jit/gpu/gemm/program.h"

#include "jit/config.h"
#include "jit/gpu/gemm/sizes.h"

#include <math.h>

enum { MOST_BLOCKS = 1 << 30, MOST_ITEMS = 1 << 24, MOST_EXPONENTS = 1 << 22 };

static void discard_kernels(xd_program_t *program, const xd_device_t *device) {
    if (program->multiply)
        device->operations->discard(program->multiply);
    if (program->scan)
        device->operations->discard(program->scan);
    *program = (xd_program_t){.multiply = NULL};
}

bool xd_program_build(xd_program_t *program, xd_device_t *device, const xd_variant_t *variant,
                      const xd_gemm_shape_t *shape, xd_epilogue_kind_t epilogue,
                      xd_reason_t *reason) {
    *program = (xd_program_t){.plan = xd_gpu_plan(shape, variant, &device->limits)};
    xd_plan_epilogue(&program->plan, epilogue);
    const xd_gpu_plan_t scan = xd_scan_plan(&program->plan);
    if (variant->output != XD_OUTPUT_SUMS && program->plan.piece.k < shape->k)
        xd_decline(reason, "C is narrow, and one launch takes only %d steps of k",
                   program->plan.piece.k);
    else if (device->operations->build(&program->plan, &program->multiply, reason) &&
             (!variant->scan || device->operations->build(&scan, &program->scan, reason)))
        return true;
    discard_kernels(program, device);
    return false;
}

void xd_program_discard(xd_program_t *program, const xd_device_t *device, xd_queue_t *queue) {
    xd_reason_t ignored;
    if (program->multiply && device->operations->finish(queue, &ignored))
        discard_kernels(program, device);
    *program = (xd_program_t){.multiply = NULL};
}

/* One pass over a batch: over all its segments, and all the pieces of their items. For each piece
 * it launches the scan, the product or both. */
typedef struct {
    const xd_program_t *program;
    xd_lease_t *lease;
    const xd_gemm_config_t *config;
    xd_gemm_shape_t shape;
    bool scans, multiplies;
    int64_t launches;
    const xd_kept_segments_t *kept; /* NULL if the pass has to cut the batch */
} pass_t;

static int64_t tiles_of(const xd_gpu_plan_t *plan, const xd_gemm_shape_t *piece) {
    return xd_ceil_div(piece->m, xd_tile_lines(plan, XD_OPERAND_A)) *
           xd_ceil_div(piece->n, xd_tile_lines(plan, XD_OPERAND_B));
}

/* The piece that begins at row i and column j of C, and at step p of k. */
static xd_gemm_shape_t piece_at(const pass_t *pass, int64_t i, int64_t j, int64_t p) {
    const xd_gemm_shape_t *most = &pass->program->plan.piece;
    xd_gemm_shape_t piece = pass->shape;
    piece.m = (int)xd_min(piece.m - i, most->m);
    piece.n = (int)xd_min(piece.n - j, most->n);
    piece.k = (int)xd_min(piece.k - p, most->k);
    return piece;
}

static xd_bounds_t bounds_of(const pass_t *pass, const xd_limits_t *limits,
                             const xd_batch_t *batch) {
    const xd_gpu_plan_t *plan = &pass->program->plan;
    const xd_gemm_shape_t piece = piece_at(pass, 0, 0, 0);
    const double by_work = xd_launch_work(piece.datatype, limits) / (xd_shape_volume(&piece) + 1);
    /* If k is cut into pieces, a group has one item: all pieces of an item must update C before the
     * next item does. */
    xd_bounds_t bounds = {
        .items = xd_min((int64_t)fmin(MOST_ITEMS, by_work), MOST_BLOCKS / tiles_of(plan, &piece)),
        .group_size =
            piece.k < pass->shape.k ? 1 : limits->depth / ((int64_t)piece.k + XD_ITEM_STEPS)};
    if (plan->variant->scan)
        bounds.items = xd_min(bounds.items, MOST_EXPONENTS / (piece.m + piece.n));
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        bounds.slack[x] = xd_max(0, limits->range - xd_shape_extent(&piece, x) *
                                                        xd_variant_size(plan->variant, x));
        if (plan->variant->engine == XD_ENGINE_BLAS &&
            (batch->form != XD_BATCH_STRIDES || batch->source[x].step < 0))
            bounds.items = 1;
    }
    bounds.items = xd_max(1, bounds.items);
    bounds.group_size = plan->variant->engine == XD_ENGINE_BLAS ? 1 : xd_max(1, bounds.group_size);
    return bounds;
}

/* The launch for the piece at (i, j, p), as in piece_at, of each item in a segment. The caller adds
 * the scalars, the epilogue, the table, the exponents and the count of blocks. */
static xd_launch_t launch_of(const xd_variant_t *variant, const xd_gemm_shape_t *piece,
                             const xd_segment_t *segment, int64_t i, int64_t j, int64_t p) {
    const xd_strides_t a = xd_strides(piece->transa, piece->lda),
                       b = xd_strides(piece->transb, piece->ldb);
    const int64_t corner[] = {i * a.row + p * a.col, p * b.row + j * b.col, i + j * piece->ldc};
    xd_launch_t launch = {.args.gemm = {.lda = piece->lda,
                                        .ldb = piece->ldb,
                                        .ldc = piece->ldc,
                                        .stride_a = segment->stride[0],
                                        .stride_b = segment->stride[1],
                                        .stride_c = segment->stride[2],
                                        .m = piece->m,
                                        .n = piece->n,
                                        .k = piece->k,
                                        .groups = segment->groups,
                                        .items = segment->items,
                                        .group_size = segment->group_size}};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const int64_t size = xd_variant_size(variant, x);
        const uint64_t skip = (uint64_t)(corner[x] * size),
                       bytes = (uint64_t)(xd_shape_extent(piece, x) * size);
        if (bytes == 0)
            continue;
        launch.args.addresses[x] = (int64_t)(segment->origin[x] + skip);
        launch.spans[x] = (xd_address_range_t){segment->starts[x].begin + skip,
                                               segment->starts[x].end + skip + bytes};
    }
    return launch;
}

/* Sets alpha, beta and the epilogue's pair of values, for the piece that begins at step p. */
static void set_scalars(struct GemmArgs *args, const pass_t *pass, int64_t p) {
    const xd_gemm_shape_t *s = &pass->shape;
    double first = xd_pair_value(pass->config, 0), second = xd_pair_value(pass->config, 1);
    bool reads_c = xd_scalar_class(s->beta) != XD_SCALAR_ZERO;
    if (xd_is_complex(s->datatype)) {
        first = s->k ? first : 0;
        second = p ? 0 : second;
        reads_c |= second != 0;
    }
    /* If k is 0, the sum is +0. An alpha of -0 makes that -0, and adding -0 keeps beta C as it is,
     * even the sign of a zero. */
    args->alpha = xd_scalar_bits(s->datatype, s->k ? s->alpha : reads_c ? -0.0 : 0.0);
    args->beta = xd_scalar_bits(s->datatype, p ? 1 : s->beta);
    args->epilogue.first = xd_scalar_bits(s->datatype, first);
    args->epilogue.second = xd_scalar_bits(s->datatype, second);
}

/* Points a launch at the part of the bias for its piece, which begins at row i and column j. */
static void set_bias(xd_launch_t *launch, const pass_t *pass, int64_t i, int64_t j) {
    const int kind = pass->program->plan.constant[XD_GPU_BIAS];
    if (kind == XD_BIAS_NONE)
        return;
    const int64_t size = xd_type_size(xd_type(pass->shape.datatype)->sum);
    const int64_t count = kind == XD_BIAS_BY_ROW ? launch->args.gemm.m : launch->args.gemm.n;
    const xd_address_t begin = (xd_address_t)xd_config_state(pass->config)->values.bias +
                               (uint64_t)((kind == XD_BIAS_BY_ROW ? i : j) * size);
    launch->args.gemm.epilogue.bias = (int64_t)begin;
    launch->spans[XD_BINDING_BIAS] = (xd_address_range_t){begin, begin + (uint64_t)(count * size)};
}

static bool run_piece(pass_t *pass, const xd_segment_t *segment, int64_t i, int64_t j, int64_t p) {
    const xd_gpu_plan_t *plan = &pass->program->plan;
    xd_lease_t *lease = pass->lease;
    const xd_gemm_shape_t piece = piece_at(pass, i, j, p);
    xd_launch_t launch = launch_of(plan->variant, &piece, segment, i, j, p);
    set_scalars(&launch.args.gemm, pass, p);
    set_bias(&launch, pass, i, j);
    launch.args.gemm.epilogue.unfinished = p + piece.k < pass->shape.k;
    for (int x = XD_BINDING_TABLE; x <= XD_BINDING_EXPONENTS; x++) {
        const xd_memory_t kept = {segment->uploaded, .bytes = segment->table_bytes};
        const xd_memory_t *buffer =
            x == XD_BINDING_TABLE && pass->kept ? &kept : &lease->buffers[x];
        launch.args.addresses[x] = (int64_t)buffer->address;
        launch.spans[x] = (xd_address_range_t){buffer->address, buffer->address + buffer->bytes};
    }
    pass->launches++;
    if (pass->scans) {
        const xd_gpu_plan_t scan = xd_scan_plan(plan);
        launch.blocks = segment->items *
                        (xd_ceil_div(piece.m, XD_SCAN_LINES) + xd_ceil_div(piece.n, XD_SCAN_LINES));
        if (!lease->operations->launch(&lease->queue, &scan, pass->program->scan, &launch,
                                       lease->reason))
            return false;
    }
    launch.blocks =
        xd_ceil_div(segment->groups, plan->constant[XD_GPU_SLOTS]) * tiles_of(plan, &piece);
    return !pass->multiplies ||
           lease->operations->launch(&lease->queue, plan, pass->program->multiply, &launch,
                                     lease->reason);
}

static bool run_segment(pass_t *pass, const xd_segment_t *segment) {
    const xd_gemm_shape_t *piece = &pass->program->plan.piece, *whole = &pass->shape;
    xd_lease_t *lease = pass->lease;
    bool ok = pass->kept || (xd_lease_reserve(lease, XD_BINDING_TABLE, segment->table_bytes) &&
                             xd_upload(lease, lease->buffers[XD_BINDING_TABLE].address,
                                       segment->table, segment->table_bytes) &&
                             xd_flush(lease));
    for (int64_t j = 0; j < whole->n; j += piece->n)
        for (int64_t i = 0; i < whole->m; i += piece->m)
            for (int64_t p = 0; ok && p < xd_max(1, whole->k); p += xd_max(1, piece->k))
                ok = run_piece(pass, segment, i, j, p);
    return ok;
}

static bool run_kept_segments(pass_t *pass, const xd_batch_t *batch) {
    for (int64_t i = 0; i < pass->kept->count; i++) {
        const xd_segment_t segment = xd_kept_segment(pass->kept, i, batch);
        if (!run_segment(pass, &segment))
            return false;
    }
    return true;
}

static bool run_pass(pass_t *pass, const xd_batch_t *batch, xd_bounds_t bounds) {
    if (pass->kept)
        return run_kept_segments(pass, batch);
    xd_segment_t segment;
    bool ok = xd_segment_begin(&segment, batch, bounds) ||
              xd_give_up(pass->lease->reason, XD_ERROR_MEMORY, "out of memory for a batch's table");
    while (ok && xd_segment_next(&segment))
        ok = run_segment(pass, &segment);
    xd_segment_free(&segment);
    return ok;
}

/* Scans the whole batch and waits. Declines if the variant cannot take its values. */
static bool check_range(pass_t *pass, const xd_batch_t *batch, xd_bounds_t bounds) {
    const xd_variant_t *variant = pass->program->plan.variant;
    xd_lease_t *lease = pass->lease;
    const xd_address_t flag = lease->buffers[XD_BINDING_EXPONENTS].address;
    if (variant->engine == XD_ENGINE_DF64 &&
        !(isfinite(pass->shape.beta) && (!pass->shape.k || isfinite(pass->shape.alpha))))
        return xd_decline(lease->reason, "alpha or beta is not finite");
    if (!lease->operations->fill(&lease->queue, (xd_address_range_t){flag, flag + sizeof(int)},
                                 lease->reason) ||
        !run_pass(pass, batch, bounds))
        return false;
    const int *raised = xd_download(lease, flag, sizeof(int));
    return raised &&
           (!*raised || xd_decline(lease->reason,
                                   "a row of op(A) or a column of op(B) holds an infinity, a NaN "
                                   "or a subnormal number, or spans more than 2^%d",
                                   xd_variant_spread(variant)));
}

xd_bounds_t xd_program_bounds(const xd_program_t *program, const xd_device_t *device,
                              const xd_batch_t *batch) {
    const pass_t pass = {program, .shape = xd_config_device_shape(batch->config, false)};
    return bounds_of(&pass, &device->limits, batch);
}

bool xd_program_run(const xd_program_t *program, xd_lease_t *lease, const xd_batch_t *batch) {
    return xd_program_run_kept(program, lease, batch, NULL);
}

bool xd_program_run_kept(const xd_program_t *program, xd_lease_t *lease, const xd_batch_t *batch,
                         const xd_kept_segments_t *kept) {
    const xd_gpu_plan_t *plan = &program->plan;
    pass_t pass = {program,
                   lease,
                   batch->config,
                   xd_config_device_shape(batch->config, false),
                   .scans = program->scan != NULL,
                   .kept = kept};
    const xd_bounds_t bounds = bounds_of(&pass, &lease->device->limits, batch);
    const int64_t exponents =
        1 + xd_min(bounds.items, batch->count) * (plan->piece.m + plan->piece.n);
    if (xd_variant_spread(plan->variant) && !xd_lease_can_wait(lease))
        return false;
    if (pass.scans &&
        !xd_lease_reserve(lease, XD_BINDING_EXPONENTS, (size_t)exponents * sizeof(int)))
        return false;
    if (xd_variant_spread(plan->variant) && !check_range(&pass, batch, bounds))
        return false;
    pass.scans &= pass.launches != 1; /* after a single scan, its exponents are still there */
    pass.multiplies = true;
    return run_pass(&pass, batch, bounds);
}
