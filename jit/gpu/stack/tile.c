#include "jit/gpu/stack/tile.h"

#include "jit/config.h"
#include "jit/gpu/gemm/sizes.h"
#include "jit/gpu/ops/fixed_kernel.h"

_Static_assert(XD_KC == 256, "shaders/common/stack.h has it as DEEPEST_RUNNING_SUM");

enum { GRAIN = 8, SMALL_TILE = 32, LARGE_TILE = 64, LARGE_THREADS = 256 };

xd_stack_tile_t xd_stack_tile(const xd_gemm_shape_t *shape, xd_order_t order,
                              const xd_limits_t *limits) {
    const int m = shape->m, n = shape->n;
    if (order.lanes > 1 || limits->slow_compiler)
        return (xd_stack_tile_t){GRAIN, GRAIN, order};
    if (m > SMALL_TILE && n > SMALL_TILE && xd_is_plain(shape->datatype) &&
        limits->threads >= LARGE_THREADS)
        return (xd_stack_tile_t){LARGE_TILE, LARGE_TILE, order};
    return (xd_stack_tile_t){(int)xd_round_up(xd_min(m, SMALL_TILE), GRAIN),
                             (int)xd_round_up(xd_min(n, SMALL_TILE), GRAIN), order};
}

/* A block waits for memory twice before its first product, so it should have several. But the
 * device needs some waves of blocks, of which a multiprocessor holds up to 32, to end evenly. */
int xd_stack_window(int64_t count, const xd_limits_t *limits) {
    enum { MOST_ITEMS = 8, BLOCKS_PER_UNIT = 4 * 32 };
    return (int)xd_max(1, xd_min(MOST_ITEMS, count / limits->units / BLOCKS_PER_UNIT));
}

/* Sets TX and TY. A thread keeps both its sums and its elements of C, and holds its part of the
 * next panels. A block has the fewest threads for which all that fits 128 registers in f64, since
 * fewer threads read shared memory less often. */
static void choose_threads(int c[], xd_stack_tile_t tile, bool complex_type) {
    const int elements = tile.rows * tile.cols;
    c[XD_GPU_TX] = elements >= SMALL_TILE * SMALL_TILE ? 16 : 8;
    c[XD_GPU_TY] = tile.rows == LARGE_TILE                             ? 16
                   : complex_type || xd_max(tile.rows, tile.cols) > 16 ? 8
                                                                       : 4;
}

/* A panel is deep enough for a k as large as the tile, so that a typical item waits for memory
 * once. Large and complex tiles lack the registers for that, but have more arithmetic to hide the
 * wait. */
static int choose_bk(xd_stack_tile_t tile, bool complex_type, const xd_limits_t *limits) {
    if (tile.order.lanes > 1)
        return tile.order.lanes;
    if (limits->slow_compiler)
        return 4;
    const int64_t lines = xd_max(tile.rows, tile.cols);
    if (lines == LARGE_TILE || (complex_type && lines > 16))
        return 8;
    return lines == 24 ? 24 : 16;
}

xd_gpu_plan_t xd_stack_plan(const xd_device_t *device, const xd_gemm_config_t *config,
                            xd_stack_tile_t tile) {
    const xd_gemm_shape_t *s = &config->shape;
    xd_gpu_plan_t plan =
        xd_fixed_kernel_plan(device, s->datatype, device->stack_shaders[s->datatype], 1);
    int *all = plan.constant;
    choose_threads(all, tile, xd_is_complex(s->datatype));
    xd_plan_epilogue(&plan, xd_config_chain(config)->options.epilogue);
    all[XD_GPU_CONJUGATE_A] = s->transa == 'C';
    all[XD_GPU_CONJUGATE_B] = s->transb == 'C';
    all[XD_GPU_A_ALONG_K] = s->transa != 'N';
    all[XD_GPU_B_ALONG_K] = s->transb == 'N';
    all[XD_GPU_BK] = choose_bk(tile, xd_is_complex(s->datatype), &device->limits);
    all[XD_GPU_KC] = tile.order.kc;
    all[XD_GPU_LANES] = tile.order.lanes;
    /* With this padding, the threads of strips.h that write along k meet no bank conflict. */
    const int pad = all[XD_GPU_BK] % 16 == 0 ? 1 : 2, size = xd_type_size(s->datatype);
    for (xd_operand_t side = XD_OPERAND_A; side <= XD_OPERAND_B; side++) {
        int *c = plan.constant + side; /* each constant of B follows that of A */
        const int lines = side == XD_OPERAND_A ? tile.rows : tile.cols;
        c[XD_GPU_RM] = lines / c[XD_GPU_TX];
        c[XD_GPU_PITCH_A] = lines + (c[XD_GPU_A_ALONG_K] ? pad : 0);
        c[XD_GPU_PANEL_A] = c[XD_GPU_PITCH_A] * all[XD_GPU_BK];
        plan.shared += c[XD_GPU_PANEL_A] * size;
    }
    plan.threads = all[XD_GPU_TX] * all[XD_GPU_TY];
    return plan;
}

xd_launch_t xd_stack_launch(const xd_gemm_config_t *config) {
    const xd_data_t type = config->shape.datatype;
    const xd_address_t bias = (xd_address_t)xd_config_state(config)->values.bias;
    return (xd_launch_t){
        .args.gemm = {.alpha = xd_scalar_bits(type, config->shape.alpha),
                      .beta = xd_scalar_bits(type, config->shape.beta),
                      .epilogue = {.bias = (int64_t)bias,
                                   .first = xd_scalar_bits(type, xd_pair_value(config, 0)),
                                   .second = xd_scalar_bits(type, xd_pair_value(config, 1))}},
        .spans[XD_BINDING_BIAS] = {bias, bias + xd_bias_bytes(config)}};
}
