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

/* Call xd_sample_free even if this fails. */
static bool create_sample(xd_sample_t *sample, xd_gemm_shape_t shape, xd_chain_t *chain,
                          xd_reason_t *reason) {
    shape.alpha = xd_rounded(shape.datatype, 0.7);
    shape.beta = xd_rounded(shape.datatype, 1.3);
    return xd_sample_create(sample, xd_config(&shape, NULL, chain, NULL), TARGETS, true, reason);
}

static bool probe_table(const xd_fixed_kernel_t *kernel, const xd_gemm_config_t *config,
                        xd_stack_tile_t tile, xd_lease_t *lease) {
    const xd_gemm_shape_t shape = xd_item_shape(
        config->shape, &(xd_gemm_item_t){.m = tile.rows + 1, .n = tile.cols + 1, .k = SAMPLE_K});
    xd_sample_t sample;
    xd_gemm_item_t items[ITEMS];
    bool ok = create_sample(&sample, shape, xd_config_chain(config), lease->reason);
    if (ok) /* to suit the items of about one panel */
        xd_sample_scale_epilogue(&sample, sample.config.shape.alpha *
                                              kernel->plan.constant[XD_GPU_BK] / shape.k);
    const int count = ok ? draw_items(&sample, kernel, tile, &lease->device->limits, items) : 0;
    ok = ok && run_on_device(&sample, items, count, kernel, tile, lease);
    for (int i = 0; ok && i < count; i++)
        run_on_cpu(&sample, &items[i]);
    ok = ok && xd_matches_sample(&sample, kernel->plan.variant, DEEP_K, lease);
    xd_sample_free(&sample);
    return ok;
}

/* The matrices of the sample that each item of a list takes. With windows of two items, the first
 * run leaves its window, the second begins within one, and the last window has two runs. */
enum { LISTED = 6, WINDOW = 2 };
static const int listed[LISTED][XD_OPERANDS] = {{0, 3, 2}, {1, 2, 2}, {2, 0, 2},
                                                {3, 1, 0}, {1, 3, 3}, {2, 1, 1}};

/* The items of a list must be summed in the kernel's own order. This is the largest of a few shapes
 * that is, with padded leading dimensions. */
static xd_gemm_shape_t listed_shape(const xd_gemm_config_t *config, xd_stack_tile_t tile,
                                    const xd_limits_t *limits) {
    const xd_gemm_item_t sizes[] = {
        {tile.rows + 1, tile.cols + 1, 3, .c = 0}, {3, 2, DEEP_K, .c = 0}, {1, 1, 35, .c = 0}};
    xd_gemm_shape_t shape;
    size_t i = 0;
    do
        shape = xd_item_shape(config->shape, &sizes[i]);
    while (xd_stack_order(&shape, limits).lanes != tile.order.lanes && ++i < XD_COUNT(sizes));
    shape.lda += 1, shape.ldb += 2, shape.ldc += 3;
    return shape;
}

/* Uploads the three lists, of interleaved indices or consecutive pointers, and queues the launch
 * that reads them. */
static bool queue_lists(const xd_sample_t *sample, const xd_fixed_kernel_t *kernel,
                        xd_stack_tile_t tile, bool pointers, xd_lease_t *lease) {
    const xd_batch_t copy = xd_sample_batch(sample, lease, TARGETS);
    xd_launch_t launch = xd_stack_launch(copy.config);
    int indices[LISTED][XD_OPERANDS];
    uint64_t addresses[XD_OPERANDS][LISTED];
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const xd_address_t buffer = lease->buffers[x].address;
        launch.spans[x] = (xd_address_range_t){buffer, buffer + sample->bytes[x]};
        launch.args.addresses[x] = pointers ? 0 : (int64_t)copy.source[x].base;
        for (int i = 0; i < LISTED; i++) {
            indices[i][x] = listed[i][x] * (int)sample->step[x] / xd_element_size(copy.config, x);
            addresses[x][i] = xd_batch_address(&copy, x, listed[i][x]);
        }
    }
    const size_t bytes = pointers ? sizeof addresses : sizeof indices;
    if (!xd_lease_reserve(lease, XD_BINDING_TABLE, bytes))
        return false;
    const xd_address_t table = lease->buffers[XD_BINDING_TABLE].address;
    const xd_gemm_shape_t *s = &sample->config.shape;
    struct GemmArgs *args = &launch.args.gemm;
    args->table = (int64_t)table;
    args->m = s->m, args->n = s->n, args->k = s->k;
    args->lda = s->lda, args->ldb = s->ldb, args->ldc = s->ldc;
    args->stride_b = pointers ? 2 * LISTED : 1; /* in ints, of which a pointer takes two */
    args->stride_c = 2 * args->stride_b;
    args->groups = pointers ? 0 : XD_OPERANDS;
    args->items = LISTED;
    args->group_size = WINDOW;
    launch.spans[XD_BINDING_TABLE] = (xd_address_range_t){table, table + bytes};
    launch.blocks = LISTED / WINDOW * xd_stack_tile_count(tile, s->m, s->n);
    return xd_upload(lease, table, pointers ? (void *)addresses : indices, bytes) &&
           xd_flush(lease) && xd_fixed_kernel_launch(kernel, lease, &launch);
}

static bool probe_lists(const xd_fixed_kernel_t *kernel, const xd_gemm_config_t *config,
                        xd_stack_tile_t tile, bool pointers, xd_lease_t *lease) {
    xd_sample_t sample;
    bool ok = create_sample(&sample, listed_shape(config, tile, &lease->device->limits),
                            xd_config_chain(config), lease->reason);
    if (ok)
        xd_sample_scale_epilogue(&sample, sample.config.shape.alpha);
    ok = ok && xd_sample_upload(&sample, lease) &&
         queue_lists(&sample, kernel, tile, pointers, lease);
    for (int i = 0; ok && i < LISTED; i++) {
        xd_batch_t item = xd_sample_batch(&sample, NULL, 1);
        for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
            item.source[x].base += (size_t)listed[i][x] * sample.step[x];
        xd_run_on_cpu(&item);
    }
    ok = ok && xd_matches_sample(&sample, kernel->plan.variant, DEEP_K, lease);
    xd_sample_free(&sample);
    return ok;
}

bool xd_probe_stack_kernel(const xd_fixed_kernel_t *kernel, const xd_gemm_config_t *config,
                           xd_stack_tile_t tile, xd_lease_t *lease) {
    return probe_table(kernel, config, tile, lease) &&
           probe_lists(kernel, config, tile, false, lease) &&
           (xd_binds_memory(&lease->device->limits) ||
            probe_lists(kernel, config, tile, true, lease));
}
