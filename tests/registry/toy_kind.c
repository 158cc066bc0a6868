/* Adds a kind of problem from outside the library, to show that the registry needs to know nothing
 * about it: the toy kind gets warm-up, promotion, the trace and explain. It raises a number to an
 * integer power, and its one tier has a kernel for cubes. */
#include "tests/support/test.h"

#include "registry/registry.h"

/* The kind. */

static int exponent_of(const xd_problem_t *problem) {
    return (int)problem->other[0];
}

static xd_status_t check(const xd_problem_t *problem) {
    return exponent_of(problem) < 0 ? xd_refuse_size("exponent", exponent_of(problem)) : XD_OK;
}

static xd_key_t key(const xd_problem_t *problem, bool exact) {
    return (void)exact, (xd_key_t){.word = {(uint64_t)exponent_of(problem)}};
}

static xd_cost_t cost(const xd_problem_t *problem) {
    return (xd_cost_t){exponent_of(problem), exponent_of(problem), 2 * sizeof(double)};
}

static void describe(const xd_problem_t *problem, char *text, size_t size) {
    snprintf(text, size, "kind=power exponent=%d", exponent_of(problem));
}

static const xd_problem_kind_t power_kind = {XD_KIND_COUNT, check, key, cost, describe};

static xd_problem_t power_problem(int exponent) {
    return (xd_problem_t){&power_kind, .other = {exponent}};
}

/* Its kernels, and the tier that builds one. */

typedef double power_fn(double x, int exponent);

static int loop_calls, cube_calls;

static double power_by_loop(double x, int exponent) {
    double result = 1;
    while (exponent-- > 0)
        result *= x;
    loop_calls++;
    return result;
}

static double cube(double x, int exponent) {
    assert_int_equal(exponent, 3);
    cube_calls++;
    return x * x * x;
}

static bool accept_cube(const xd_request_t *request, xd_reason_t *reason) {
    return exponent_of(&request->problem) == 3 || xd_decline(reason, "it is no cube");
}

static bool build_cube(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    (void)request, (void)reason;
    kernel->entry[XD_ENTRY_CALL] = (xd_entry_fn *)cube;
    return true;
}

static bool describe_cube(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                          xd_reason_t *reason) {
    (void)tier, (void)reason;
    return fprintf(out, "%d multiplications", exponent_of(&request->problem) - 1) > 0;
}

static const xd_tier_t loop_tier = {.name = "loop"},
                       cube_tier = {"cube", accept_cube, .build = build_cube,
                                    .describe = describe_cube};
static xd_chain_t chain = {
    .tiers = {.count = 1, .links = {{.tier = &cube_tier}}},
    .fallback.kernel = {&loop_tier, .entry = {(xd_entry_fn *)power_by_loop}}};

/* Its entry point. */

static xd_registry_t registry;

static xd_status_t power(double x, int exponent, double *result) {
    const xd_problem_t problem = power_problem(exponent);
    xd_status_t status = problem.kind->check(&problem);
    if (status != XD_OK)
        return status;
    xd_slot_t *slot = xd_registry_slot_if_hot(&registry, &chain, &problem, 1);
    status = xd_note_use(&(xd_use_t){"call", &registry, &chain, slot, &problem, .items = 1});
    power_fn *run = (power_fn *)xd_entry_point(xd_active_kernel(&chain, slot), XD_ENTRY_CALL);
    if (status == XD_OK)
        *result = run(x, exponent);
    return status;
}

/* The tests. Each runs in a child, which has its own settings. */

static void raise_two(int exponent, int times) {
    for (double result = 0; times > 0; times--) {
        assert_int_equal(power(2, exponent, &result), XD_OK);
        assert_true(result == 1 << exponent);
    }
}

static void warm_up_and_promote(void) {
    xd_registry_open(&registry);
    raise_two(3, 4);
    assert_true(loop_calls == 4 && cube_calls == 0 && registry.slots.count == 0);
    raise_two(3, 6);
    assert_true(loop_calls == 4 && cube_calls == 6 && registry.slots.count == 1);
    raise_two(5, 10);
    assert_true(loop_calls == 14 && cube_calls == 6 && registry.slots.count == 2);
    xd_registry_close(&registry);
}

#define AFTER_FIVE_USES "XD_GEMM_JIT_WARMUP=5", "XD_GEMM_JIT_ASYNC=0"

TEST(a_new_kind_warms_up_and_is_promoted) {
    in_child(warm_up_and_promote, AFTER_FIVE_USES, NULL);
}

TEST(a_new_kind_is_traced) {
    NEED_TRACE();
    const char *trace = in_child(warm_up_and_promote, AFTER_FIVE_USES, "XD_GEMM_PRINT=1", NULL);
    assert_int_equal(count_lines_with(trace, "event=call kind=power exponent=3 tier=loop"), 4);
    assert_int_equal(count_lines_with(trace, "event=promote kind=power exponent=3 tier=cube"), 1);
    assert_int_equal(count_lines_with(trace, "event=call kind=power exponent=3 tier=cube"), 6);
    expect_text(trace, "event=refuse kind=power exponent=5 tier=loop refused_by=cube "
                       "reason=\"it is no cube\"");
}

TEST(a_new_kind_is_in_the_summary) {
    NEED_TRACE();
    expect_text(in_child(warm_up_and_promote, AFTER_FIVE_USES, "XD_GEMM_PRINT=0", NULL),
                "kind=power exponent=3 tier=cube");
}

static void explain(void) {
    const xd_problem_t cubed = power_problem(3), squared = power_problem(2);
    xd_explanation_t e;
    assert_int_equal(xd_explain_problem(&chain, &cubed, &e), XD_OK);
    assert_true(e.count == 1 && e.gates[0].passed && e.warmup == 5 && e.intensity == 3.0 / 16);
    assert_string_equal(e.gates[0].tier, "cube");
    assert_string_equal(e.gates[0].plan, "2 multiplications");
    assert_int_equal(xd_explain_problem(&chain, &squared, &e), XD_OK);
    assert_false(e.gates[0].passed);
    assert_string_equal(e.gates[0].reason, "it is no cube");
}

TEST(a_new_kind_is_explained) {
    in_child(explain, AFTER_FIVE_USES, NULL);
}

static void refuse_and_keep_apart(void) {
    xd_registry_open(&registry);
    double result = 7;
    expect_error(power(2, -1, &result), XD_ERROR_ARGUMENT, "exponent is -1");
    assert_true(result == 7);
    /* The keys of these two have the same words, and differ only in their kinds. */
    const xd_problem_t cubed = power_problem(3), fft = {&xd_fft_kind, .fft.n = 3};
    assert_ptr_not_equal(xd_registry_slot(&registry, &chain, &cubed),
                         xd_registry_slot(&registry, &chain, &fft));
    xd_registry_close(&registry);
}

TEST(a_new_kind_has_its_own_checks_and_keys) {
    in_child(refuse_and_keep_apart, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_kind_warms_up_and_is_promoted),
        cmocka_unit_test(a_new_kind_is_traced),
        cmocka_unit_test(a_new_kind_is_in_the_summary),
        cmocka_unit_test(a_new_kind_is_explained),
        cmocka_unit_test(a_new_kind_has_its_own_checks_and_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
