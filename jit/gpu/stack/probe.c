#include "jit/gpu/stack/probe.h"

#include "jit/gpu/run/sample.h"
#include "jit/gpu/select/probe.h"
#include "jit/gpu/stack/layout.h"

/* DEEP_K is more than one block of k. The sample's matrices have SAMPLE_K steps and at least 9 rows
 * and columns, and so room for the dense blocks of any item below. */
enum { ITEMS = 8, TARGETS = 4, DEEP_K = XD_KC + 3, SAMPLE_K = 90 };

/* Writes items that lie in the sample's matrices, with offsets from the first of those. Returns how
 * many. Their runs interleave, and have whole, partial and several tiles, panels and blocks of k.
 */
static int draw_items(const xd_sample_t *sample, const xd_fixed_kernel_t *kernel,
                      xd_stack_tile_t tile, const xd_limits_t *limits,
                      xd_gemm_item_t items[ITEMS]) {
    const int m = tile.rows, n = tile.cols, bk = kernel->plan.constant[XD_GPU_BK];
    const xd_gemm_item_t all[ITEMS] = {{m, n, bk + 1, .c = 0}, {3, 2, DEEP_K, .c = 1},
                                       {m, n, 0, .c = 0},      {m + 1, n + 1, 2, .c = 2},
                                       {1, 1, 35, .c = 3},     {m, n, bk - 1, .c = 0},
                                       {3, 2, 1, .c = 1},      {1, 1, 5, .c = 3}};
    int64_t step[XD_OPERANDS];
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        step[x] = (int64_t)sample->step[x] / xd_element_size(&sample->config, x);
    int count = 0;
    for (int i = 0; i < ITEMS; i++) {
        const xd_gemm_shape_t shape = xd_item_shape(sample->config.shape, &all[i]);
        if (xd_stack_order(&shape, limits).lanes <= tile.order.lanes)
            items[count++] = (xd_gemm_item_t){all[i].m,
                                              all[i].n,
                                              all[i].k,
                                              i % TARGETS * step[XD_OPERAND_A],
                                              i / 2 * step[XD_OPERAND_B],
                                              all[i].c * step[XD_OPERAND_C]};
    }
    return count;
}

static bool run_on_device(xd_sample_t *sample, const xd_gemm_item_t items[], int count,
                          const xd_fixed_kernel_t *kernel, xd_stack_tile_t tile,
                          xd_lease_t *lease) {
    xd_runs_t runs;
    xd_stack_layout_t layout = {.table = NULL};
    bool ok = xd_runs_create(&runs, items, count, lease->reason) &&
              xd_stack_lay_out(&layout, &runs, &sample->config, &lease->device->limits, &tile,
                               lease->reason) &&
              xd_sample_upload(sample, lease);
    const xd_batch_t copy = xd_sample_batch(sample, lease, 1);
    const xd_address_t bases[] = {copy.source[0].base, copy.source[1].base, copy.source[2].base};
    for (int i = 0; i < layout.launch_count; i++)
        layout.launches[i].kernel = kernel;
    ok = ok && xd_stack_queue(&layout, copy.config, bases, 0, lease);
    xd_stack_layout_free(&layout);
    xd_runs_free(&runs);
    return ok;
}

static void run_on_cpu(const xd_sample_t *sample, const xd_gemm_item_t *item) {
    xd_gemm_config_t config = sample->config;
    xd_batch_t batch = xd_sample_batch(sample, NULL, 1);
    xd_set_item_sizes(&config.shape, item);
    batch.config = &config;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        batch.source[x].base += (uintptr_t)(xd_item_offset(item, x) * xd_element_size(&config, x));
    xd_run_on_cpu(&batch);
}

bool xd_probe_stack_kernel(const xd_fixed_kernel_t *kernel, const xd_gemm_config_t *config,
                           xd_stack_tile_t tile, xd_lease_t *lease) {
    xd_chain_t *chain = xd_config_chain(config);
    xd_gemm_shape_t shape = xd_item_shape(
        config->shape, &(xd_gemm_item_t){.m = tile.rows + 1, .n = tile.cols + 1, .k = SAMPLE_K});
    shape.alpha = xd_rounded(shape.datatype, 0.7);
    shape.beta = xd_rounded(shape.datatype, 1.3);
    xd_sample_t sample;
    xd_gemm_item_t items[ITEMS];
    bool ok = xd_sample_create(&sample, xd_config(&shape, NULL, chain, NULL), TARGETS, true,
                               lease->reason);
    if (ok) /* to suit the items of about one panel */
        xd_sample_scale_epilogue(&sample, shape.alpha * kernel->plan.constant[XD_GPU_BK] / shape.k);
    const int count = ok ? draw_items(&sample, kernel, tile, &lease->device->limits, items) : 0;
    ok = ok && run_on_device(&sample, items, count, kernel, tile, lease);
    for (int i = 0; ok && i < count; i++)
        run_on_cpu(&sample, &items[i]);
    ok = ok && xd_matches_sample(&sample, kernel->plan.variant, DEEP_K, lease);
    xd_sample_free(&sample);
    return ok;
}
