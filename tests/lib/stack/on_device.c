/* Stacks whose operands lie on a device, and batches whose lists lie there too. Each tile, type and
 * pair of transposes costs a build, so the usual run samples them. */
#include "tests/lib/stack/fixture.h"

#include <math.h>

static void run_stack(const sample_stack_t *s, const xd_gemm_item_t items[]) {
    OK(xd_gemm_stack(s->bases[0], s->bases[1], s->bases[2], items, s->count, &s->desc, NULL));
}

static void check_stack(xd_gemm_desc_t desc, recipe_t recipe) {
    sample_stack_t s = draw_stack(desc, recipe);
    run_stack(&s, s.items);
    expect_loop(&s);
    free_stack(&s);
}

static xd_gemm_desc_t common_desc(void) {
    return stack_desc(XD_DATATYPE_F64, "NN", 0.7, -0.9);
}

TEST(mixed_blocks_equal_their_loop) {
    check_stack(common_desc(), (recipe_t){LIST(5, 5, 27, 5, 8, 3, 0, 2), LIST(5, 13, 16, 17, 1, 0),
                                          .blocks = 13, .count = 60});
    check_stack(
        stack_desc(XD_DATATYPE_F64, "NN", 1, 0),
        (recipe_t){LIST(5, 5, 27, 5), LIST(5, 0, 300), .blocks = 7, .count = 15, .sorted = true});
    check_stack(stack_desc(XD_DATATYPE_F32, "TT", -1, 1),
                (recipe_t){LIST(23, 17), LIST(23, 24, 25, 290), .blocks = 3, .count = 8});
}

TEST(large_blocks_take_several_tiles) {
    check_stack(stack_desc(XD_DATATYPE_F64, "NT", 0.7, 1),
                (recipe_t){LIST(67, 45, 33, 65), LIST(37, 3), .blocks = 2, .count = 4});
}

/* Under reproducible accuracy, one run has dot products among running sums; the second stack has
 * dot products with blocks of two depths; the last merges after every 8 steps. */
TEST(every_order_of_summation) {
    check_stack(common_desc(),
                (recipe_t){LIST(1, 11, 1, 1), LIST(7, 8, 21, 3, 1030), .blocks = 3, .count = 12});
    check_stack(common_desc(), (recipe_t){LIST(3, 64, 1, 1), LIST(520), .blocks = 2, .count = 2});
    check_stack(common_desc(), (recipe_t){LIST(65, 3), LIST(259, 20), .blocks = 1, .count = 2});
}

TEST(complex_blocks_with_a_bias) {
    static const double bias[] = {1, -2, 3, 0.5, -7, 2, 9, 1, 0, 4};
    xd_gemm_desc_t desc = stack_desc(XD_DATATYPE_C64, "CN", 0.7, 0);
    desc.alpha_imaginary = -0.4;
    desc.beta_imaginary = 0.8;
    desc.epilogue = (xd_epilogue_t){XD_BIAS_BY_COLUMN, .bias = bias};
    check_stack(desc, (recipe_t){LIST(13, 5, 11, 2), LIST(5, 0, 131), .blocks = 3, .count = 9,
                                 .bias_bytes = sizeof bias});
    if (by_effort(false, false, true))
        check_stack(stack_desc(XD_DATATYPE_C32, "TC", 1, 1),
                    (recipe_t){LIST(37, 45, 23, 23), LIST(23, 9), .blocks = 3, .count = 5});
}

/* The bias has just the rows of the tallest C. */
TEST(an_epilogue_follows_each_item) {
    static const float bias[] = {1, -2, 3, 0.5F, -0.75F, 2, 0.25F};
    xd_gemm_desc_t desc = stack_desc(XD_DATATYPE_F32, "NN", 0.7, 1);
    desc.epilogue =
        (xd_epilogue_t){XD_BIAS_BY_ROW, XD_ACTIVATION_CLAMP, bias, .low = -1.5, .high = 2.5};
    sample_stack_t s =
        draw_stack(desc, (recipe_t){LIST(7, 5, 3, 8, 9, 0), LIST(5, 0, 300), .blocks = 4,
                                    .count = 12, .bias_bytes = sizeof bias});
    run_stack(&s, s.items);
    expect_loop(&s);
    s.desc.epilogue.bias = (float *)s.bias + 1;
    expect_error(xd_gemm_stack(s.bases[0], s.bases[1], s.bases[2], s.items, s.count, &s.desc, NULL),
                 XD_ERROR_ARGUMENT, "epilogue.bias is 0x");
    free_stack(&s);
}

TEST(every_tile_type_and_transpose) {
    static const char *const transposes[] = {"NN", "NT", "TN", "TT"};
    if (by_effort(true, true, false))
        SKIP("its builds take a minute, so it needs --full");
    for (int i = 0; i < 25; i++) {
        const int m = i % 5 * 8 + random_between(1, 8), n = i / 5 * 8 + random_between(1, 8);
        check_stack(
            stack_desc(i % 3 ? XD_DATATYPE_F64 : XD_DATATYPE_F32, transposes[i % 4], 0.7, 2),
            (recipe_t){LIST(m, n), LIST(random_between(1, 60), 23, 140), .blocks = 3, .count = 7});
    }
}

/* With k = 0, C is only scaled, whatever alpha is, and keeps the sign of a zero. */
TEST(an_empty_sum_is_not_added) {
    const xd_gemm_desc_t desc = stack_desc(XD_DATATYPE_F64, "NN", INFINITY, 2);
    double c[] = {-0.0, 3}, *on_device = uploaded(c, sizeof c);
    OK(xd_gemm_stack(NULL, NULL, on_device, &(xd_gemm_item_t){2, 1, .k = 0}, 1, &desc, NULL));
    OK(xd_device_read(c, on_device, sizeof c));
    assert_true(c[0] == 0 && c[1] == 6);
    assert_true(signbit(c[0]) || desc.accuracy != XD_ACCURACY_REPRODUCIBLE);
    OK(xd_device_free(on_device));
}

TEST(task_0_queues_a_stack_whose_items_may_lie_on_the_device) {
    sample_stack_t s =
        draw_stack(common_desc(), (recipe_t){LIST(5, 5), LIST(5, 13), .blocks = 3, .count = 9});
    xd_gemm_item_t *items = uploaded(s.items, (size_t)s.count * sizeof *items);
    for (int tid = 0; tid < 3; tid++)
        OK(xd_gemm_stack_task(s.bases[0], s.bases[1], s.bases[2], items, s.count, &s.desc, NULL,
                              tid, 3));
    expect_loop(&s);
    expect_error(
        xd_gemm_stack(s.bases[0], s.bases[1], s.bases[2], items, s.count + 1, &s.desc, NULL),
        XD_ERROR_ARGUMENT, "items has to be read from the device");
    OK(xd_device_free(items));
    free_stack(&s);
}

TEST(bad_stacks_are_refused) {
    sample_stack_t s =
        draw_stack(common_desc(), (recipe_t){LIST(5, 5), LIST(5), .blocks = 2, .count = 2});
    char *const *x = s.bases;
    xd_gemm_desc_t desc = s.desc;
    expect_error(xd_gemm_stack(s.operands[0].data, x[1], x[2], s.items, 2, &desc, NULL),
                 XD_ERROR_PLACEMENT, "a is 0x");
    expect_error(xd_gemm_stack(x[0], x[1], x[2] + 16, s.items, 2, &desc, NULL), XD_ERROR_ARGUMENT,
                 "past the end");
    const xd_gemm_item_t items[] = {{5, 5, 5, 0, 24, 0}, {5, 5, 5, 0, 0, 24}};
    expect_error(xd_gemm_stack(x[0], x[2], x[2], items, 1, &desc, NULL), XD_ERROR_ARGUMENT,
                 "b of items[0] overlaps c");
    expect_error(xd_gemm_stack(x[0], x[1], x[2], items, 2, &desc, NULL), XD_ERROR_ARGUMENT,
                 "identical or disjoint");
    desc.shape = (xd_gemm_shape_t){XD_DATATYPE_F16, 'N', 'N', .alpha = 1};
    expect_error(xd_gemm_stack(x[0], x[1], x[2], items, 1, &desc, NULL), XD_ERROR_UNAVAILABLE,
                 "take no f16");
    desc = s.desc;
    desc.accuracy = XD_ACCURACY_REPRODUCIBLE;
    if (stack_placement() == XD_PLACEMENT_VULKAN)
        expect_error(xd_gemm_stack(x[0], x[1], x[2], items, 1, &desc, NULL), XD_ERROR_UNAVAILABLE,
                     "the CPU's bits");
    expect_untouched(&s);
    free_stack(&s);
}

static xd_status_t run_indices(const sample_stack_t *s, const struct index_record *records,
                               const int *of_b, int count) {
    return xd_gemm_index(s->bases[0], &records->a, s->bases[1], of_b, s->bases[2], &records->c,
                         sizeof *records, INDEX_BASE, count, dispatch_desc(s->desc, NULL));
}

static void check_lists(recipe_t recipe) {
    sample_stack_t s = draw_stack(common_desc(), recipe);
    lists_t lists = lists_of(&s);
    struct index_record *records = uploaded(lists.indices, (size_t)s.count * sizeof *records);
    void **pointers[3];
    for (int x = 0; x < 3; x++)
        pointers[x] =
            (void **)uploaded((void *)lists.pointers[x], (size_t)s.count * sizeof(void *));
    OK(run_indices(&s, records, &records->b, s.count));
    expect_loop(&s);
    for (int tid = 0; tid < 2; tid++)
        OK(xd_gemm_batch_task((const void **)pointers[0], (const void **)pointers[1], pointers[2],
                              s.count, dispatch_desc(s.desc, NULL), tid, 2));
    expect_loop(&s);
    OK(run_indices(&s, records, &lists.indices->b, s.count));
    expect_loop(&s);
    xd_gemm_plan_t *plan =
        xd_gemm_plan_index(&records->a, &records->b, &records->c, sizeof *records, INDEX_BASE,
                           s.count, dispatch_desc(s.desc, NULL));
    OK(xd_gemm_plan_run(plan, s.bases[0], s.bases[1], s.bases[2]));
    expect_loop(&s);
    xd_gemm_plan_release(plan);

    expect_error(run_indices(&s, records, &records->b, s.count + 1), XD_ERROR_ARGUMENT,
                 "stride_a is 0x");
    expect_error(run_indices(&s, records, NULL, s.count), XD_ERROR_ARGUMENT, "stride_b is NULL");
    s.bases[1] = s.operands[1].data;
    expect_error(run_indices(&s, records, &records->b, s.count), XD_ERROR_PLACEMENT, "b is 0x");
    expect_untouched(&s);
    for (int x = 0; x < 3; x++)
        OK(xd_device_free((void *)pointers[x]));
    OK(xd_device_free(records));
    free_lists(&lists);
    free_stack(&s);
}

TEST(lists_may_lie_on_the_device) {
    check_lists(
        (recipe_t){LIST(35, 5), LIST(18), .blocks = 9, .count = 31, .pad = 1, .sorted = true});
    if (by_effort(false, false, true)) {
        check_lists(
            (recipe_t){LIST(67, 45), LIST(37), .blocks = 2, .count = 5, .pad = 3, .sorted = true});
        check_lists((recipe_t){LIST(1, 11), LIST(21), .blocks = 4, .count = 9, .sorted = true});
        check_lists(
            (recipe_t){LIST(5, 5), LIST(5), .blocks = 9000, .count = 40000, .sorted = true});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mixed_blocks_equal_their_loop),
        cmocka_unit_test(large_blocks_take_several_tiles),
        cmocka_unit_test(every_order_of_summation),
        cmocka_unit_test(complex_blocks_with_a_bias),
        cmocka_unit_test(an_epilogue_follows_each_item),
        cmocka_unit_test(every_tile_type_and_transpose),
        cmocka_unit_test(an_empty_sum_is_not_added),
        cmocka_unit_test(task_0_queues_a_stack_whose_items_may_lie_on_the_device),
        cmocka_unit_test(bad_stacks_are_refused),
        cmocka_unit_test(lists_may_lie_on_the_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
