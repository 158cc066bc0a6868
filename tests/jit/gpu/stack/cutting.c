/* How stacks, plans and lists on the device meet small limits, a bad kernel, pins and faults. */
#include "tests/jit/gpu/fixture/fixture.h"
#include "tests/jit/gpu/fixture/inject.h"
#include "tests/lib/stack/fixture.h"

static xd_gemm_desc_t common_desc(void) {
    return stack_desc(XD_DATATYPE_F32, "NN", 0.7, -0.9);
}

static xd_status_t run_stack(const sample_stack_t *s) {
    return xd_gemm_stack(s->bases[0], s->bases[1], s->bases[2], s->items, s->count, &s->desc, NULL);
}

static void run_plan(xd_gemm_plan_t *plan, sample_stack_t *s) {
    OK(xd_gemm_plan_run(plan, s->bases[0], s->bases[1], s->bases[2]));
    expect_loop(s);
    xd_gemm_plan_release(plan);
}

static void run_indices(sample_stack_t *s, const struct index_record *records, bool planned) {
    const xd_gemm_config_t *config = dispatch_desc(s->desc, NULL);
    if (planned) {
        run_plan(xd_gemm_plan_index(&records->a, &records->b, &records->c, sizeof *records,
                                    INDEX_BASE, s->count, config),
                 s);
        return;
    }
    OK(xd_gemm_index(s->bases[0], &records->a, s->bases[1], &records->b, s->bases[2], &records->c,
                     sizeof *records, INDEX_BASE, s->count, config));
    expect_loop(s);
}

/* With one unit, so many items make blocks take several runs each. */
static void check_within(xd_limits_t limits) {
    tested_device()->limits = limits;
    tested_device()->limits.units = 1;
    sample_stack_t s = draw_stack(
        common_desc(), (recipe_t){LIST(5, 5, 3, 8), LIST(5, 13, 0), .blocks = 120, .count = 400});
    run_plan(xd_gemm_plan_stack(s.items, s.count, &s.desc, NULL), &s);
    free_stack(&s);
    s = draw_stack(common_desc(),
                   (recipe_t){LIST(5, 5), LIST(5), .blocks = 120, .count = 400, .sorted = true});
    lists_t lists = lists_of(&s);
    struct index_record *records = uploaded(lists.indices, (size_t)s.count * sizeof *records);
    run_indices(&s, lists.indices, true);
    run_indices(&s, records, false);
    OK(xd_device_free(records));
    free_lists(&lists);
    free_stack(&s);
}

static bool went_well(xd_status_t status) {
    if (status != XD_OK) {
        assert_true(injected() && (status == XD_ERROR_MEMORY || status == XD_ERROR_DEVICE));
        expect_text(xd_last_error(), either("cu", "vk"));
    }
    return status == XD_OK;
}

/* Each call into the driver fails in turn. A failed run may have written a part of C. */
static void fail_each_call(void) {
    sample_stack_t s =
        draw_stack(common_desc(), (recipe_t){LIST(5, 5), LIST(5), .blocks = 2, .count = 3});
    int nth = 0;
    for (bool failed = true; failed;) {
        inject(++nth, NO_MEMORY);
        xd_gemm_plan_t *plan = xd_gemm_plan_stack(s.items, s.count, &s.desc, NULL);
        const bool ran = went_well(plan ? XD_OK : XD_ERROR_MEMORY) &&
                         went_well(xd_gemm_plan_run(plan, s.bases[0], s.bases[1], s.bases[2]));
        failed = injected();
        inject(0, FAILURE);
        if (ran)
            expect_loop(&s);
        OK(xd_device_write(s.bases[2], s.before.data, extent_of(&s.before)));
        xd_gemm_plan_release(plan);
    }
    assert_true(nth > 8);
    free_stack(&s);
}

/* All in one process, so that its kernels are built once. */
static void cut_and_fail(void) {
    xd_reason_t reason;
    assert_true(xd_device_open(tested_device(), &reason));
    const xd_limits_t own = tested_device()->limits;
    xd_limits_t limits = own;
    check_within(own);
    limits.depth = 100;
    tested_device()->software = true;
    check_within(limits);
    limits = own;
    limits.work = 9000;
    limits.range = 12000;
    check_within(limits);

    sample_stack_t s =
        draw_stack(common_desc(), (recipe_t){LIST(5, 5), LIST(5, 400), .blocks = 1, .count = 2});
    expect_error(run_stack(&s), XD_ERROR_UNAVAILABLE, "items[1] is 5 x 5 x 400");
    expect_untouched(&s);
    free_stack(&s);
    tested_device()->limits = own;
    fail_each_call();
}

/* The launches of the `nth` line, from 0, that has `event`. */
static long launches_of(const char *trace, const char *event, int nth) {
    for (int i = 0; i <= nth; i++)
        assert_non_null(trace = strstr(trace + 1, event));
    return strtol(strstr(trace, "launches=") + strlen("launches="), NULL, 10);
}

TEST(work_is_cut_to_the_limits_and_failures_are_reported) {
    const char *trace = in_fixture(cut_and_fail, "XD_GEMM_PRINT=1", NULL);
    const char *const plan = "event=plan kernel=stack", *const lists = "event=lists kernel=stack";
    expect_text(trace, "event=promote kernel=stack type=f32 trans=NN tile=8x8");
    assert_true(launches_of(trace, plan, 0) == 1 && launches_of(trace, plan, 1) > 2 &&
                launches_of(trace, plan, 2) > 5);
    assert_true(launches_of(trace, lists, 0) <= 2 && launches_of(trace, lists, 1) > 2);
    expect_text(trace, "refused_by=lists reason=\"an item or the lists are too large");
}

static void run_on_large_tiles(void) {
    xd_reason_t reason;
    assert_true(xd_device_open(tested_device(), &reason));
    tested_device()->limits.slow_compiler = false;
    sample_stack_t s =
        draw_stack(common_desc(), (recipe_t){LIST(13, 13, 23, 23, 40, 40), LIST(13, 23, 40),
                                             .blocks = 3, .count = 9});
    OK(run_stack(&s));
    expect_loop(&s);
    free_stack(&s);
}

/* Lavapipe otherwise gets only tiles of 8 x 8. Every test of stacks on CUDA has the larger ones. */
TEST(vulkan_runs_the_tiles_of_real_hardware) {
    if (tested_placement() == XD_PLACEMENT_CUDA)
        return;
    const char *trace = in_fixture(run_on_large_tiles, NULL, NULL);
    expect_text(trace, "tile=16x16");
    expect_text(trace, "tile=24x24");
    expect_text(trace, "tile=64x64");
}

static const char *refusal;

static void expect_refusal(void) {
    const float one = 1;
    float *x = uploaded(&one, sizeof one), *c = uploaded(&one, sizeof one), after;
    const xd_gemm_desc_t desc = common_desc();
    for (int i = 0; i < 2; i++)
        expect_error(xd_gemm_stack(x, x, c, &(xd_gemm_item_t){1, 1, 1, .c = 0}, 1, &desc, NULL),
                     XD_ERROR_UNAVAILABLE, refusal);
    OK(xd_device_read(&after, c, sizeof after));
    assert_true(after == 1);
}

TEST(a_bad_kernel_and_another_tiers_pin_are_refused) {
    fixture.bad_shader = either("stack.cu", "stack32");
    refusal = "the probe";
    expect_text(in_fixture(expect_refusal, NULL, NULL), "event=refuse kernel=stack");
    fixture.bad_shader = NULL;
    refusal = "is required, but only";
    in_fixture(expect_refusal, either("XD_REQUIRE_TIER=cublas", "XD_REQUIRE_TIER=vulkan-df64"),
               NULL);
}

/* The tier has no kernel for stacks, so lists on the device are read back. cuBLAS then takes the
 * items one by one, and df64 scans them first. */
static void run_batches_on_the_pinned_tier(void) {
    xd_gemm_desc_t desc = stack_desc(XD_DATATYPE_F64, "NN", 0.7, -0.9);
    desc.accuracy = XD_ACCURACY_DEFAULT;
    sample_stack_t s = draw_stack(desc, (recipe_t){LIST(7, 5), LIST(3), .blocks = 3, .count = 9});
    lists_t lists = lists_of(&s);
    struct index_record *records = uploaded(lists.indices, (size_t)s.count * sizeof *records);
    run_indices(&s, lists.indices, true);
    run_indices(&s, records, false);
    OK(xd_device_free(records));
    free_lists(&lists);
    free_stack(&s);
}

TEST(other_tiers_take_planned_batches_and_lists) {
    expect_text(in_fixture(run_batches_on_the_pinned_tier,
                           either("XD_REQUIRE_TIER=cublas", "XD_REQUIRE_TIER=vulkan-df64"), NULL),
                "event=refuse kernel=stack");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_is_cut_to_the_limits_and_failures_are_reported),
        cmocka_unit_test(vulkan_runs_the_tiles_of_real_hardware),
        cmocka_unit_test(other_tiers_take_planned_batches_and_lists),
        cmocka_unit_test(a_bad_kernel_and_another_tiers_pin_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
