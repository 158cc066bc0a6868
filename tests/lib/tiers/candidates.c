/* Which candidate wins depends on the machine, so every one must be right. This puts each in turn
 * into a slot of the pinned llvm tier, as tuning would. */
#include "tests/support/gemm/pinned.h"
#include "tests/support/gemm/typed.h"

#include "lib/tiers/cpu/generated.h"
#include "lib/tiers/cpu/generic.h"

typedef struct {
    xd_slot_t *slot;
    const xd_plans_t *plans;
    xd_loaded_t loaded, loop;
    xd_reason_t reason;
} swap_t;

static void install(void *context) {
    swap_t *s = context;
    if (!xd_load_uncached(s->plans, &s->loaded, &s->reason))
        return;
    const xd_product_t *product = &s->slot->request.problem.gemm.product;
    xd_set_generated_entries(&s->slot->built, product, s->plans, &s->loaded);
    s->slot->built.entry[XD_ENTRY_BATCH] = s->slot->built.entry[XD_ENTRY_PREFETCHING] = NULL;
    if (xd_batch_entries(s->plans)) {
        static xd_choice_t choice;
        xd_plan_batch_choice(product, s->plans, &choice);
        assert_true(xd_load_uncached(&choice.plans[0], &s->loop, &s->reason));
        xd_set_batch_entries(&s->slot->built, s->plans, &s->loop);
    }
    s->slot->entry = xd_entry_point(&s->slot->built, XD_ENTRY_CALL);
}

static void unload(void *context) {
    const swap_t *s = context;
    xd_llvm_discard(s->loaded.object);
    if (s->loop.object)
        xd_llvm_discard(s->loop.object);
}

/* Runs five items on two blocks of C, with and without prefetching, and compares with their loop.
 */
static void check_batch(typed_t *t, const xd_gemm_config_t *config) {
    static const int blocks[] = {0, 0, 1, 1, 0};
    matrix_t looped[2], batched[2];
    xd_operands_t items[COUNT(blocks) + 1] = {{NULL, NULL, NULL}};
    for (int x = 0; x < 2; x++) {
        looped[x] = matrix_clone(&t->before);
        batched[x] = matrix_clone(&t->before);
    }
    for (int i = 0; i < COUNT(blocks); i++) {
        assert_int_equal(xd_gemm_call(config, t->a.data, t->b.data, looped[blocks[i]].data), XD_OK);
        items[i] = (xd_operands_t){t->a.data, t->b.data, batched[blocks[i]].data};
    }
    const xd_batch_t batch = xd_batch_of(config, items, COUNT(items));
    for (int ahead = 0; ahead < 2; ahead++) {
        for (int x = 0; x < 2; x++)
            matrix_copy(&batched[x], &t->before);
        xd_run_items(xd_config_cpu_kernel(config), &batch, 0, COUNT(blocks), ahead);
        for (int x = 0; x < 2; x++)
            expect_same_bits(&batched[x], &looped[x]);
    }
    for (int x = 0; x < 2; x++) {
        matrix_free(&looped[x]);
        matrix_free(&batched[x]);
    }
}

/* Compares each candidate with the generic kernel, and returns their number. */
static int check_candidates(xd_gemm_desc_t desc) {
    static xd_choice_t choice;
    xd_registry_t *registry = xd_registry_create();
    const xd_gemm_config_t *config = dispatch_desc(desc, registry);
    assert_string_equal(xd_gemm_tier(config), "llvm");
    typed_t t = typed_create(desc, random_between(0, 1) ? AT_END : AT_START);
    matrix_t expected = matrix_clone(&t.before);
    xd_gemm_config_t generic = *config;
    xd_config_state(&generic)->slot = NULL;
    xd_generic_serial(&generic, t.a.data, t.b.data, expected.data);
    xd_slot_t *slot = xd_config_slot(config);
    xd_plan_choice(&slot->request.problem.gemm.product, &choice);
    for (int i = 0; i < choice.count; i++) {
        swap_t swap = {slot, .plans = &choice.plans[i]};
        if (!xd_worker_call(install, &swap, &swap.reason) || !swap.loaded.object)
            fail_msg("%s", swap.reason.text);
        typed_call(&t, config);
        expect_same_bits(&t.c, &expected);
        assert_true(surroundings_intact(&t.c));
        check_batch(&t, config);
        assert_true(xd_worker_call(unload, &swap, &swap.reason));
    }
    matrix_free(&expected);
    typed_free(&t);
    xd_gemm_release_registry(registry);
    return choice.count;
}

static xd_data_t any_plain_type(void) {
    return random_between(0, 1) ? XD_DATATYPE_F64 : XD_DATATYPE_F32;
}

static xd_gemm_desc_t any_desc(xd_data_t type, int most) {
    const int m = random_between(1, most), n = random_between(1, most);
    return vary_desc(type, m, n, random_between(1, most));
}

TEST(small_shapes_of_every_type) {
    static const xd_data_t types[] = {XD_DATATYPE_F64, XD_DATATYPE_F32,  XD_DATATYPE_C64,
                                      XD_DATATYPE_C32, XD_DATATYPE_BF16, XD_DATATYPE_F16,
                                      XD_DATATYPE_I8};
    const int shapes = by_effort(7, 42, 420);
    int candidates = 0;
    for (int i = 0; i < shapes; i++)
        candidates += check_candidates(any_desc(types[i % COUNT(types)], i % 2 ? 6 : 40));
    assert_true(candidates > shapes);
}

TEST(leading_dimensions_that_crowd_the_cache) {
    for (int i = 0; i < by_effort(2, 16, 160); i++) {
        xd_gemm_desc_t desc = any_desc(any_plain_type(), 60);
        desc.shape.k = i % 2 ? desc.shape.k : 1 + i % 7;
        desc.shape.lda = desc.shape.ldb = desc.shape.ldc = 256 << i % 3;
        check_candidates(desc);
    }
}

/* Chains of two and more blocks of k, with and without a shorter last one; the short blocks of a
 * thin product; and the driver's blocks. Every other one has an epilogue. */
TEST(long_and_large_shapes) {
    static const int sizes[][3] = {{9, 5, 257},  {23, 14, 512}, {130, 3, 131},  {3, 30, 800},
                                   {1, 200, 96}, {14, 7, 768},  {150, 140, 300}};
    static const double bias[200] = {1, 2, 3, 4, 5, 6, 7};
    for (int i = 0; i < by_effort(3, 2 * COUNT(sizes), 20 * COUNT(sizes)); i++) {
        const int *size = sizes[i % COUNT(sizes)];
        xd_gemm_desc_t desc = vary_desc(any_plain_type(), size[0], size[1], size[2]);
        if (i % 2)
            desc.epilogue = (xd_epilogue_t){i % 4 == 1 ? XD_BIAS_BY_ROW : XD_BIAS_BY_COLUMN,
                                            XD_ACTIVATION_RELU, .bias = bias};
        check_candidates(desc);
    }
}

/* Such products may be computed as their transposes, or as dot products. */
TEST(shapes_with_few_rows) {
    for (int i = 0; i < by_effort(4, 24, 240); i++) {
        const int m = random_between(2, 11), n = random_between(2, 40),
                  k = random_between(20, i % 4 ? 90 : 1100);
        const xd_gemm_shape_t shape =
            shape_of(any_plain_type(), (const char *[]){"TN", "NT", "TT"}[i % 3], m, n, k, i % 5,
                     i % 2 ? 1 : -2, i % 7 ? 1 : 0);
        check_candidates(desc_of(shape, XD_PLACEMENT_HOST));
    }
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_shapes_of_every_type),
                                       cmocka_unit_test(leading_dimensions_that_crowd_the_cache),
                                       cmocka_unit_test(long_and_large_shapes),
                                       cmocka_unit_test(shapes_with_few_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
