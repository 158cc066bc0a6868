/* Plans of stacks and batches, on the CPU or on a device. */
#include "tests/lib/stack/fixture.h"

static bool on_host(void) {
    return stack_placement() == XD_PLACEMENT_HOST;
}

static xd_gemm_plan_t *made(xd_gemm_plan_t *plan) {
    if (!plan)
        fail_msg("%s", xd_last_error());
    return plan;
}

typedef struct {
    const xd_gemm_plan_t *plan;
    char *const *bases;
    int ntasks;
} job_t;

static void run_task(int tid, void *context) {
    const job_t *job = context;
    OK(xd_gemm_plan_run_task(job->plan, job->bases[0], job->bases[1], job->bases[2], tid,
                             job->ntasks));
}

/* Runs a plan whole, in tasks that run backwards, and in tasks at once; and releases it. */
static void check_plan(xd_gemm_plan_t *plan, sample_stack_t *s, bool takes_bases) {
    static char *const none[3];
    job_t job = {made(plan), takes_bases ? s->bases : none, random_between(2, 70)};
    OK(xd_gemm_plan_run(plan, job.bases[0], job.bases[1], job.bases[2]));
    expect_loop(s);
    if (takes_bases)
        move_stack(s);
    for (int tid = job.ntasks; tid-- > 0;)
        run_task(tid, &job);
    expect_loop(s);
    if (on_host()) {
        job.ntasks = 3;
        run_threads(run_task, &job, job.ntasks);
        expect_loop(s);
    }
    xd_gemm_plan_release(plan);
}

static void check_stack(xd_gemm_desc_t desc, recipe_t recipe) {
    sample_stack_t s = draw_stack(desc, recipe);
    const size_t bytes = (size_t)s.count * sizeof *s.items;
    xd_gemm_item_t *copy = malloc(bytes);
    assert_non_null(copy);
    xd_gemm_plan_t *plan = xd_gemm_plan_stack(memcpy(copy, s.items, bytes), s.count, &desc, NULL);
    memset(copy, 0xff, bytes);
    free(copy);
    check_plan(plan, &s, true);
    free_stack(&s);
}

static xd_gemm_desc_t common_desc(void) {
    return stack_desc(XD_DATATYPE_F64, "NN", 0.7, -0.9);
}

TEST(a_planned_stack_equals_its_loop) {
    for (int sorted = 0; sorted < 2; sorted++)
        check_stack(common_desc(),
                    (recipe_t){LIST(5, 5, 3, 7, 0, 4, 8, 2), LIST(5, 13, 0), .blocks = 23,
                               .count = on_host() ? 900 : 70, .sorted = sorted});
    check_stack(stack_desc(XD_DATATYPE_F64, "NN", 1, 0),
                (recipe_t){LIST(5, 5), LIST(5, 13), .blocks = 9, .count = 20});
}

/* The bases lie as far before the operands as the offsets are too large. */
TEST(offsets_have_64_bits) {
    const int64_t far = (int64_t)5 << 31;
    sample_stack_t s =
        draw_stack(common_desc(), (recipe_t){LIST(5, 5), LIST(5), .blocks = 3, .count = 7});
    for (xd_gemm_item_t *item = s.items; item < s.items + s.count; item++)
        item->a += far, item->b += far, item->c += far;
    void *bases[3];
    for (int x = 0; x < 3; x++) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        bases[x] = (void *)((uintptr_t)s.bases[x] - (uintptr_t)far * sizeof(double));
    xd_gemm_plan_t *plan = made(xd_gemm_plan_stack(s.items, s.count, &s.desc, NULL));
    OK(xd_gemm_plan_run(plan, bases[0], bases[1], bases[2]));
    expect_loop(&s);
    xd_gemm_plan_release(plan);
    free_stack(&s);
}

/* Many parts, threads, and operands beyond the cache, which are prefetched. */
TEST(a_long_stack_on_the_cpu) {
    check_stack(common_desc(), (recipe_t){LIST(5, 5, 13, 5), LIST(5, 13), .blocks = 700,
                                          .count = by_effort(3000, 9000, 90000), .pool = 400000});
    check_stack(stack_desc(XD_DATATYPE_F32, "TT", 1, 1),
                (recipe_t){LIST(4, 6), LIST(3), .blocks = 1, .count = 1000, .sorted = true});
}

TEST(a_few_large_items_on_the_cpu) {
    check_stack(common_desc(), (recipe_t){LIST(90, 110), LIST(70), .blocks = 2, .count = 5});
}

TEST(complex_items_and_an_epilogue_on_the_cpu) {
    xd_gemm_desc_t desc = stack_desc(XD_DATATYPE_C32, "CN", 0, 1);
    desc.alpha_imaginary = 0.5;
    check_stack(desc, (recipe_t){LIST(3, 4), LIST(2, 5), .blocks = 4, .count = 40});
    desc = common_desc();
    desc.epilogue = (xd_epilogue_t){.bias_kind = XD_BIAS_BY_ROW,
                                    .bias = (double[]){1, -2, 3},
                                    .activation = XD_ACTIVATION_RELU};
    check_stack(desc, (recipe_t){LIST(3, 4), LIST(2, 0), .blocks = 4, .count = 40});
}

TEST(a_planned_batch_equals_its_loop) {
    sample_stack_t s = draw_stack(
        common_desc(), (recipe_t){LIST(7, 5), LIST(3), .blocks = 11, .count = 60, .pad = 2});
    const xd_gemm_config_t *config = dispatch_desc(s.desc, NULL);
    lists_t lists = lists_of(&s);
    xd_gemm_plan_t *by_pointers =
        xd_gemm_plan_batch((const void **)lists.pointers[0], (const void **)lists.pointers[1],
                           lists.pointers[2], s.count, config);
    xd_gemm_plan_t *by_indices =
        xd_gemm_plan_index(&lists.indices->a, &lists.indices->b, &lists.indices->c,
                           sizeof *lists.indices, INDEX_BASE, -s.count, config);
    free_lists(&lists);
    expect_error(xd_gemm_plan_run(by_pointers, NULL, s.bases[1], NULL), XD_ERROR_ARGUMENT,
                 "must be NULL");
    check_plan(by_pointers, &s, false);
    check_plan(by_indices, &s, true);
    free_stack(&s);
}

/* With an index_stride of 0, and bases in the middle of their operands. */
TEST(a_planned_batch_may_stride_backwards) {
    sample_stack_t s = draw_stack(
        common_desc(), (recipe_t){LIST(7, 5), LIST(3), .blocks = 4, .count = 4, .pad = 2});
    const xd_gemm_config_t *config = dispatch_desc(s.desc, NULL);
    const int stride_c = (int)(s.items[1].c - s.items[0].c);
    char *c = s.bases[2] + s.items[0].c * (int64_t)sizeof(double);
    assert_true(stride_c < 0);
    OK(xd_gemm_strided(s.bases[0], 0, s.bases[1], 1, c, stride_c, 4, config));
    if (on_host())
        matrix_copy(&s.expected, &s.operands[2]);
    else
        OK(xd_device_read(s.expected.data, s.bases[2], extent_of(&s.expected)));
    expect_loop(&s);
    xd_gemm_plan_t *plan =
        made(xd_gemm_plan_index(&(int){0}, &(int){1}, &stride_c, 0, 0, 4, config));
    OK(xd_gemm_plan_run(plan, s.bases[0], s.bases[1], c));
    expect_loop(&s);
    xd_gemm_plan_release(plan);
    free_stack(&s);
}

TEST(unused_operands_may_be_null) {
    const xd_gemm_desc_t desc = stack_desc(XD_DATATYPE_F64, "NN", 0, -2);
    sample_stack_t s = draw_stack(desc, (recipe_t){LIST(5, 5), LIST(5), .blocks = 3, .count = 7});
    xd_gemm_plan_t *plan = made(xd_gemm_plan_stack(s.items, s.count, &desc, NULL));
    OK(xd_gemm_plan_run(plan, NULL, NULL, s.bases[2]));
    expect_loop(&s);
    xd_gemm_plan_release(plan);
    free_stack(&s);
    for (int count = 0; count < 2; count++) {
        plan = made(xd_gemm_plan_stack(count ? &(xd_gemm_item_t){.n = 3, .k = 3} : NULL, count,
                                       &desc, NULL));
        OK(xd_gemm_plan_run(plan, NULL, NULL, NULL));
        xd_gemm_plan_release(plan);
    }
    xd_gemm_plan_release(NULL);
}

static void expect_no_plan(const xd_gemm_plan_t *plan, const char *part) {
    assert_null(plan);
    expect_text(xd_last_error(), part);
}

TEST(bad_plans_and_runs_are_refused) {
    const xd_gemm_desc_t desc = common_desc();
    const xd_gemm_item_t negative[] = {{2, 2, 2, .c = 0}, {2, -2, 2, .c = 4}},
                         overlapping[] = {{2, 2, 2, .c = 9}, {2, 2, 2, .c = 0}, {2, 2, 2, .c = 6}},
                         reshaped[] = {{2, 3, 2, .c = 0}, {3, 2, 2, .c = 0}};
    expect_no_plan(xd_gemm_plan_stack(negative, 2, &desc, NULL), "items[1]: n is -2");
    expect_no_plan(xd_gemm_plan_stack(overlapping, 3, &desc, NULL),
                   "c of items[0] overlaps that of items[2]");
    expect_no_plan(xd_gemm_plan_stack(reshaped, 2, &desc, NULL), "identical or disjoint");
    expect_no_plan(xd_gemm_plan_stack(NULL, 1, &desc, NULL), "items is NULL");
    expect_no_plan(xd_gemm_plan_stack(negative, -1, &desc, NULL), "count is -1");
    expect_no_plan(xd_gemm_plan_stack(negative, 1LL << 31, &desc, NULL), "below 2^31");
    expect_no_plan(xd_gemm_plan_stack(negative, 1, NULL, NULL), "desc is NULL");

    sample_stack_t s =
        draw_stack(desc, (recipe_t){LIST(7, 5), LIST(3), .blocks = 2, .count = 3, .pad = 2});
    const xd_gemm_config_t *config = dispatch_desc(s.desc, NULL);
    const int zero = 0;
    expect_no_plan(xd_gemm_plan_index(&zero, NULL, &zero, 4, 0, 1, config), "stride_b is NULL");
    expect_no_plan(xd_gemm_plan_index(&zero, &zero, &zero, 1, 0, 1, config), "index_stride is 1");
    expect_no_plan(xd_gemm_plan_index(&zero, &zero, &zero, 4, 0, 1, NULL), "config is NULL");
    expect_no_plan(xd_gemm_plan_batch((const void *[]){s.bases[0]}, (const void *[]){NULL},
                                      (void *[]){s.bases[2]}, 1, config),
                   "b[0] is NULL");
    xd_gemm_plan_t *plan = made(xd_gemm_plan_stack(s.items, s.count, &desc, NULL));
    expect_error(xd_gemm_plan_run(NULL, s.bases[0], s.bases[1], s.bases[2]), XD_ERROR_ARGUMENT,
                 "plan is NULL");
    expect_error(xd_gemm_plan_run(plan, s.bases[0], NULL, s.bases[2]), XD_ERROR_ARGUMENT,
                 "b is NULL");
    expect_error(xd_gemm_plan_run_task(plan, s.bases[0], s.bases[1], s.bases[2], 2, 2),
                 XD_ERROR_ARGUMENT, "tid is 2");
    expect_untouched(&s);
    xd_gemm_plan_release(plan);
    free_stack(&s);
}

/* Both plans have A, B and C interleaved in one buffer: C at 0 and 200, A and B at 100. */
TEST(a_run_checks_its_bases_on_a_device) {
    enum { ELEMENTS = 250 };
    static double host[ELEMENTS], after[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++)
        host[i] = i;
    xd_gemm_desc_t desc = common_desc();
    desc.shape = (xd_gemm_shape_t){XD_DATATYPE_F64, 'N', 'N', 7, 5, 3, 9, 5, 9, 0.7, -0.9};
    const xd_gemm_item_t items[] = {{7, 5, 3, 100, 100, 0}, {7, 5, 3, 100, 100, 200}};
    const int inputs[] = {100, 100}, outputs[] = {0, 200};
    xd_gemm_plan_t *plans[] = {made(xd_gemm_plan_stack(items, 2, &desc, NULL)),
                               made(xd_gemm_plan_index(inputs, inputs, outputs, sizeof(int), 0, 2,
                                                       dispatch_desc(desc, NULL)))};
    for (int i = 0; i < COUNT(plans); i++) {
        double *x = uploaded(host, sizeof host);
        OK(xd_gemm_plan_run(plans[i], x, x, x));
        OK(xd_device_write(x, host, sizeof host));
        expect_error(xd_gemm_plan_run(plans[i], x, x + 95, x), XD_ERROR_ARGUMENT, "overlaps c");
        expect_error(xd_gemm_plan_run(plans[i], x - 80, x, x), XD_ERROR_ARGUMENT, "overlaps c");
        expect_error(xd_gemm_plan_run(plans[i], host, x, x), XD_ERROR_PLACEMENT, "a is 0x");
        expect_error(xd_gemm_plan_run(plans[i], x, (char *)x + 4, x), XD_ERROR_ARGUMENT, "aligned");
        expect_error(xd_gemm_plan_run(plans[i], x, x, x + 16), XD_ERROR_ARGUMENT, "past the end");
        OK(xd_device_read(after, x, sizeof after));
        assert_memory_equal(after, host, sizeof host);
        OK(xd_device_free(x));
        xd_gemm_plan_release(plans[i]);
    }
    expect_no_plan(xd_gemm_plan_batch((const void *[]){host}, (const void *[]){host},
                                      (void *[]){after}, 1, dispatch_desc(desc, NULL)),
                   "a of item 0");
}

TEST(a_plan_of_pointers_refuses_a_freed_vulkan_buffer) {
    static const double host[3 * 4];
    xd_gemm_desc_t desc = common_desc();
    if (desc.placement != XD_PLACEMENT_VULKAN)
        SKIP("only Vulkan's addresses are xd's own, so that it knows a freed one");
    desc.shape = plain_shape(2, 2, 2);
    double *x = uploaded(host, sizeof host);
    xd_gemm_plan_t *plan =
        made(xd_gemm_plan_batch((const void *[]){x}, (const void *[]){x + 4}, (void *[]){x + 8}, 1,
                                dispatch_desc(desc, NULL)));
    OK(xd_gemm_plan_run(plan, NULL, NULL, NULL));
    OK(xd_device_free(x));
    expect_error(xd_gemm_plan_run(plan, NULL, NULL, NULL), XD_ERROR_PLACEMENT, "has been freed");
    xd_gemm_plan_release(plan);
}

int main(void) {
    const struct CMUnitTest everywhere[] = {cmocka_unit_test(a_planned_stack_equals_its_loop),
                                            cmocka_unit_test(offsets_have_64_bits),
                                            cmocka_unit_test(a_planned_batch_equals_its_loop),
                                            cmocka_unit_test(a_planned_batch_may_stride_backwards),
                                            cmocka_unit_test(unused_operands_may_be_null),
                                            cmocka_unit_test(bad_plans_and_runs_are_refused)};
    const struct CMUnitTest host[] = {cmocka_unit_test(a_long_stack_on_the_cpu),
                                      cmocka_unit_test(a_few_large_items_on_the_cpu),
                                      cmocka_unit_test(complex_items_and_an_epilogue_on_the_cpu)};
    const struct CMUnitTest device[] = {
        cmocka_unit_test(a_run_checks_its_bases_on_a_device),
        cmocka_unit_test(a_plan_of_pointers_refuses_a_freed_vulkan_buffer)};
    return cmocka_run_group_tests(everywhere, NULL, NULL) +
           (on_host() ? cmocka_run_group_tests(host, NULL, NULL)
                      : cmocka_run_group_tests(device, NULL, NULL));
}
