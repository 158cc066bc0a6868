/* Batches, stacks and tasks, each against the plainest way to do the same work with xd. */
#include "../harness/own.h"
#include "../harness/roof.h"
#include "sets.h"

#include <math.h>
#include <stdlib.h>

enum { SMALLEST_BLOCK = 4, LARGEST_BLOCK = 13, BLOCK_SIZES = LARGEST_BLOCK - SMALLEST_BLOCK + 1 };

static void run_strided_loop(const contestant_t *self, const work_t *w, long repeats) {
    const xd_gemm_config_t *config = self->state;
    const int64_t size = element_size(w), count = w->count;
    const int64_t a = w->items[1].a * size, b = w->items[1].b * size, c = w->items[1].c * size;
    char *const base[] = {w->a, w->b, w->c};
    while (repeats-- > 0)
        for (int64_t i = 0; i < count; i++)
            xd_gemm_call(config, base[0] + i * a, base[1] + i * b, base[2] + i * c);
}

static void run_indexed_loop(const contestant_t *self, const work_t *w, long repeats) {
    const xd_gemm_config_t *config = self->state;
    const int64_t size = element_size(w), count = w->count;
    const int *a = w->offset[0], *b = w->offset[1], *c = w->offset[2];
    while (repeats-- > 0)
        for (int64_t i = 0; i < count; i++)
            xd_gemm_call(config, w->a + a[i] * size, w->b + b[i] * size, w->c + c[i] * size);
}

/* The roof of a batch does its multiply-adds as a few larger products. Those have nothing between
 * their items, and may share their loads and sums, which the items of a batch cannot. */
typedef struct {
    work_t work;
    const xd_gemm_config_t *config;
} merged_t;

enum { MERGED_ITEMS = 16 }; /* as in the mean run of an indexed batch */

/* Items with one C are merged along k. Other items are merged along n, as if they had one A. */
static xd_gemm_shape_t merged_shape(const work_t *w) {
    const xd_gemm_shape_t *s = &w->shape;
    return make_shape(s->datatype, (char[]){s->transa, s->transb}, s->m,
                      s->n * (w->strided ? MERGED_ITEMS : 1),
                      s->k * (w->strided ? 1 : MERGED_ITEMS), 0, s->alpha, s->beta);
}

static void run_merged(const contestant_t *self, const work_t *w, long repeats) {
    const merged_t *merged = self->state;
    for (long calls = repeats * w->count / MERGED_ITEMS; calls > 0; calls--)
        xd_gemm_call(merged->config, merged->work.a, merged->work.b, merged->work.c);
}

void race_batch(const set_t *set, xd_gemm_shape_t shape) {
    (void)set;
    const int counts[] = {8, 32, 128, 8 + random_below(121)};
    for (int i = 0; i < 2 * COUNT(counts); i++) {
        work_t work = batch_work(shape, counts[i / 2], i % 2 == 0);
        xd_gemm_config_t *config = promoted(shape);
        const contestant_t loop = {"xd loop", work.strided ? run_strided_loop : run_indexed_loop,
                                   .state = config};
        merged_t merged = {single_work(merged_shape(&work), 0), promoted(merged_shape(&work))};
        lineup_t lineup = {{own_contestant(&work), loop},
                           2,
                           .roof = {"merged", run_merged, .state = &merged, .unchecked = true}};
        race(&lineup, &work, xd_gemm_tier(config));
        free_work(&merged.work);
    }
}

/* A program's own table of configs, by m, n and k. */
static const xd_gemm_config_t *held[LARGEST_BLOCK + 1][LARGEST_BLOCK + 1][LARGEST_BLOCK + 1];

static void run_held(const contestant_t *self, const work_t *w, long repeats) {
    (void)self;
    double *a = (void *)w->a, *b = (void *)w->b, *c = (void *)w->c;
    while (repeats-- > 0)
        for (const xd_gemm_item_t *it = w->items, *end = it + w->count; it < end; it++)
            xd_gemm_call(held[it->m][it->n][it->k], a + it->a, b + it->b, c + it->c);
}

/* Draws `count` different sizes of block. */
static void draw_sizes(blocks_t *blocks, int count) {
    blocks->size_count = 0;
    for (int i = 0; i < BLOCK_SIZES; i++)
        if (random_below(BLOCK_SIZES - i) < count - blocks->size_count)
            blocks->sizes[blocks->size_count++] = SMALLEST_BLOCK + i;
}

void run_many_shapes(const shapes_t *unused) {
    (void)unused;
    enum { ITEMS = 30000, C_BLOCKS = 500 };
    static const int size_counts[] = {2, 5, 7};
    static const size_t pools[] = {SMALL_POOL, LARGE_POOL};
    for (int i = 0; i < COUNT(size_counts) * COUNT(pools); i++) {
        blocks_t blocks = {.c_blocks = C_BLOCKS, .bytes = pools[i / COUNT(size_counts)]};
        const int sizes = size_counts[i % COUNT(size_counts)];
        draw_sizes(&blocks, sizes);
        work_t work = scattered_work(&blocks, ITEMS);
        snprintf(work.label, sizeof work.label, "%d shapes from %zu KB", sizes * sizes * sizes,
                 blocks.bytes >> 10);
        for (const xd_gemm_item_t *it = work.items; it < work.items + work.count; it++)
            if (!held[it->m][it->n][it->k])
                held[it->m][it->n][it->k] =
                    promoted(make_shape(XD_DATATYPE_F64, "NN", it->m, it->n, it->k, 0, 1, 1));
        lineup_t lineup = {{own_stack_contestant(&work), {"xd loop", run_held, .state = NULL}},
                           2,
                           .roof = fma_roof()};
        race(&lineup, &work, xd_last_tier());
    }
}

static double time_share(const work_t *w, const xd_gemm_config_t *config, int tid, int ntasks) {
    const double start = seconds();
    require(xd_gemm_index_task(w->a, w->offset[0], w->b, w->offset[1], w->c, w->offset[2],
                               sizeof(int), 0, w->count, config, tid, ntasks) == XD_OK);
    return seconds() - start;
}

/* Each share is timed alone, so the ratio is the speed-up that as many cores could give. */
void race_tasks(const set_t *set, xd_gemm_shape_t shape) {
    (void)set;
    enum { ITEMS = 200000, C_BLOCKS = 2000, SHARES = 32, ROUNDS = 15 };
    work_t work = scattered_work(&(blocks_t){{shape.m}, 1, C_BLOCKS, SMALL_POOL}, ITEMS);
    const xd_gemm_config_t *config = promoted(work.shape);
    double times[SHARES + 1][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const expected_t expected = round ? (expected_t){.at = {0}} : expect(&work);
        for (int tid = 0; tid < SHARES; tid++)
            times[tid][round] = time_share(&work, config, tid, SHARES);
        if (round == 0 && !matches(&expected, &work))
            die("xd's result is wrong on %s", work.label);
        times[SHARES][round] = time_share(&work, config, 0, 1);
    }
    row_t row = {.count = 2, .names = {"xd", "xd, one share"}};
    for (int tid = 0; tid < SHARES; tid++)
        row.seconds[0] = fmax(row.seconds[0], median(times[tid], ROUNDS));
    row.seconds[1] = median(times[SHARES], ROUNDS);
    snprintf(row.label, sizeof row.label, "%s", work.label);
    snprintf(row.tier, sizeof row.tier, "%s", xd_gemm_tier(config));
    report_row(&row);
    free_work(&work);
}
