/* Batches and stacks that are long enough to be prefetched, or have more shapes than a task
 * remembers, give the bits of their loops. Their lists end at a guard page, which a look ahead must
 * not reach. */
#include "tests/support/gemm/pinned.h"

enum { ITEMS = 5003, POOL = 1 << 18, WITHIN_L2 = 1 << 14, C_BLOCKS = 100, C_BLOCK = 1100 };

typedef struct {
    xd_gemm_desc_t desc;
    xd_registry_t *registry;
    matrix_t pool, c, before, expected, list;
    xd_gemm_item_t *items; /* in `list` */
    bool one_shape;        /* it runs as an indexed batch, and not as a stack */
    int ntasks;
} work_t;

static xd_gemm_shape_t shape_of_item(const xd_gemm_item_t *item) {
    return shape_of(XD_DATATYPE_F64, "TN", item->m, item->n, item->k, 0, 1, 1);
}

/* `sizes` sets an item's m and n by its block of C, and its k. A and B lie among the first
 * `reach` elements of the pool. */
static work_t work_create(void (*sizes)(xd_gemm_item_t *item, int block), int reach,
                          xd_registry_t *registry) {
    enum { WORDS = ITEMS * sizeof(xd_gemm_item_t) / sizeof(double) };
    work_t w = {desc_of(shape_of_item(&(xd_gemm_item_t){.m = 1, 1, 1}), XD_PLACEMENT_HOST),
                registry, matrix_create(XD_DATATYPE_F64, POOL, 1, POOL, AT_END),
                matrix_create(XD_DATATYPE_F64, C_BLOCK, C_BLOCKS, C_BLOCK, AT_END),
                .list = matrix_create(XD_DATATYPE_F64, WORDS, 1, WORDS, AT_END)};
    w.items = w.list.data;
    w.before = matrix_clone(&w.c);
    w.expected = matrix_clone(&w.c);
    for (int i = 0, block = 0; i < ITEMS; i++) {
        xd_gemm_item_t *it = &w.items[i];
        block = random_between(0, 2) ? block : random_between(0, C_BLOCKS - 1);
        sizes(it, block);
        it->a = random_between(0, reach - it->m * it->k);
        it->b = random_between(0, reach - it->k * it->n);
        it->c = (int64_t)block * C_BLOCK;
        assert_int_equal(xd_gemm_call(dispatch(shape_of_item(it), registry),
                                      matrix_at(&w.pool, it->a, 0), matrix_at(&w.pool, it->b, 0),
                                      matrix_at(&w.expected, it->c, 0)),
                         XD_OK);
    }
    return w;
}

static void work_free(work_t *w) {
    matrix_t *const all[] = {&w->pool, &w->c, &w->before, &w->expected, &w->list};
    for (int i = 0; i < COUNT(all); i++)
        matrix_free(all[i]);
}

/* As indices, the batch takes the low halves of the items' offsets. */
static void run_shares(int number, void *context) {
    (void)number;
    const work_t *w = context;
    const void *pool = w->pool.data;
    const xd_gemm_item_t *it = w->items;
    const xd_gemm_config_t *config = dispatch(shape_of_item(it), w->registry);
    for (int tid = 0; tid < w->ntasks; tid++)
        assert_int_equal(w->one_shape ? xd_gemm_index_task(pool, (const void *)&it->a, pool,
                                                           (const void *)&it->b, w->c.data,
                                                           (const void *)&it->c, sizeof *it, 0,
                                                           ITEMS, config, tid, w->ntasks)
                                      : xd_gemm_stack_task(pool, pool, w->c.data, it, ITEMS,
                                                           &w->desc, w->registry, tid, w->ntasks),
                         XD_OK);
}

static void check(work_t *w) {
    for (w->ntasks = 1; w->ntasks <= 33; w->ntasks = 2 * w->ntasks * w->ntasks + 1) {
        matrix_copy(&w->c, &w->before);
        run_on_small_stack(run_shares, w);
        expect_same_bits(&w->c, &w->expected);
    }
}

static void check_promoted(work_t w) {
    xd_registry_wait(w.registry);
    for (int i = 0; i < ITEMS; i += 100)
        assert_string_equal(xd_gemm_tier(dispatch(shape_of_item(&w.items[i]), w.registry)),
                            XD_LLVM ? "llvm" : "generic");
    check(&w);
    work_free(&w);
}

static xd_gemm_item_t chosen;

static void chosen_sizes(xd_gemm_item_t *item, int block) {
    (void)block;
    *item = chosen;
}

/* C in registers; prefetches at once and spread; the largest panel on the stack; a chain of blocks.
 */
TEST(batches_from_beyond_the_cache) {
    static const int sizes[][3] = {{3, 3, 3}, {6, 5, 6}, {13, 13, 13}, {12, 4, 256}, {5, 3, 300}};
    for (int i = 0; i < COUNT(sizes); i++) {
        chosen = (xd_gemm_item_t){sizes[i][0], sizes[i][1], .k = sizes[i][2]};
        for (int reach = POOL; reach >= WITHIN_L2; reach /= POOL / WITHIN_L2) {
            work_t w = work_create(chosen_sizes, reach, *state);
            w.one_shape = true;
            check_promoted(w);
        }
    }
}

static void few_sizes(xd_gemm_item_t *item, int block) {
    *item = (xd_gemm_item_t){block % 2 ? 5 : 12, block % 3 ? 13 : 4,
                             .k = random_between(0, 3) ? 5 : 256};
}

TEST(a_stack_of_few_shapes_from_beyond_the_cache) {
    check_promoted(work_create(few_sizes, POOL, *state));
}

/* A thousand shapes, and some with a size that the table of shapes has no room for. */
static void many_sizes(xd_gemm_item_t *item, int block) {
    *item = (xd_gemm_item_t){block ? 1 + block % 10 : 1030, 1 + block / 10,
                             .k = random_between(0, 50) ? random_between(1, 10)
                                                        : 1025 / (block ? 1 : 9)};
}

TEST(a_stack_of_more_shapes_than_a_task_remembers) {
    work_t w = work_create(many_sizes, POOL, *state);
    check(&w);
    work_free(&w);
}

int main(void) {
    const struct CMUnitTest tests[] = {WITH_REGISTRY(batches_from_beyond_the_cache),
                                       WITH_REGISTRY(a_stack_of_few_shapes_from_beyond_the_cache),
                                       WITH_REGISTRY(a_stack_of_more_shapes_than_a_task_remembers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
