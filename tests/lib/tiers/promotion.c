/* Shapes move from the generic kernel to generated ones, with the default settings. */
#include "tests/support/gemm/pinned.h"
#include "tests/support/gemm/syrk.h"
#include "tests/support/gemm/typed.h"

#include <fenv.h>
#include <stdatomic.h>

static bool is_on(const xd_gemm_config_t *config, const char *tier) {
    return strcmp(xd_gemm_tier(config), tier) == 0;
}

static void expect_same_bits_when_promoted(xd_gemm_shape_t shape, xd_registry_t *registry) {
    const xd_gemm_config_t *config = dispatch(shape, registry);
    problem_t p = problem_create(shape, AT_END);
    if (is_on(config, "generic")) { /* unless it was drawn before */
        problem_call(&p, config);
        assert_true(is_on(config, "generic"));
        matrix_t before = matrix_clone(&p.c);
        assert_int_equal(xd_gemm_promote(config), XD_OK);
        assert_true(is_on(config, "llvm"));
        problem_call(&p, config);
        expect_same_bits(&before, &p.c);
        matrix_free(&before);
    }
    problem_free(&p);
}

TEST(promotion_changes_no_bit) {
    expect_same_bits_when_promoted(plain_shape(23, 23, 23), *state);
    expect_same_bits_when_promoted(plain_shape(16, 16, 8192), *state);
    for (int i = 0; i < by_effort(30, 200, 2000); i++)
        expect_same_bits_when_promoted(random_shape(i % 8 ? 36 : 80), *state);
}

static void call_until_promoted(int number, void *problem) {
    (void)number;
    for (int call = 0; call < 9; call++) {
        problem_one_shot(problem);
        expect_right(problem);
        xd_registry_wait(NULL);
    }
    assert_string_equal(xd_last_tier(), "llvm");
}

TEST(the_first_call_of_a_process_fits_a_small_stack) {
    problem_t p = problem_create(shape_of(XD_DATATYPE_F64, "TN", 12, 5, 7, 0, 1, 1), AT_END);
    run_on_small_stack(call_until_promoted, &p);
    problem_free(&p);
}

/* On AVX2 these take under 500 instructions, and one block of k written out in full 14,000. */
TEST(code_stays_small_for_any_depth) {
    static const char *const transposes[] = {"NN", "TN"};
    for (int i = 0; i < 4; i++) {
        const xd_gemm_desc_t desc = desc_of(
            shape_of(XD_DATATYPE_F64, transposes[i % 2], 16, 16, i < 2 ? 8192 : 256, 0, 1, 0),
            XD_PLACEMENT_HOST);
        char *ir = xd_gemm_listing(&desc, XD_LISTING_IR);
        assert_non_null(ir);
        assert_in_range(count_lines_with(ir, " = "), 1, 5000);
        free(ir);
    }
}

TEST(syrks_are_promoted_by_their_calls) {
    syrk_problem_t u = syrk_problem_create(plain_shape(37, 37, 9), 2, 'L', AT_END);
    xd_gemm_config_t copy;
    assert_true(xd_syr2k_dispatch_cpy(&copy, XD_DATATYPE_F64, 37, 9, 37, 37, 37, *state));
    assert_true(is_on(&copy, "generic"));
    for (int call = 0; call < 9; call++) {
        xd_registry_wait(*state);
        syrk_problem_call(&u, &copy, 0);
        expect_syrk_right(&u);
    }
    assert_true(is_on(&copy, "llvm"));
    assert_string_equal(xd_last_tier(), "llvm"); /* the tier of the last tile, a remainder */
    syrk_problem_free(&u);
}

TEST(eight_uses_make_a_shape_hot) {
    const xd_gemm_config_t *config = dispatch(plain_shape(7, 7, 7), *state);
    for (int uses = 1; uses < 8; uses++) {
        xd_registry_wait(*state);
        assert_true(is_on(config, "generic"));
        expect_config_right(config);
    }
    xd_registry_wait(*state);
    assert_true(is_on(config, "llvm"));
}

TEST(dispatches_and_batch_items_count_too) {
    static double x[3][8 * 16];
    const xd_gemm_config_t *dispatched = NULL, *batched = dispatch(plain_shape(4, 4, 4), *state);
    for (int i = 0; i < 8; i++)
        dispatched = dispatch(plain_shape(3, 3, 3), *state);
    for (int tid = 0; tid < 3; tid++)
        xd_gemm_strided_task(x[0], 16, x[1], 16, x[2], 16, 7, batched, tid, 3);
    const xd_gemm_item_t items[7] = {
        {2, 2, 2, 0, 0, 0}, {2, 2, 2, 0, 0, 0}, {2, 2, 2, 0, 0, 0}, {2, 2, 2, 0, 0, 0}};
    const xd_gemm_desc_t desc = {sizeof desc, .shape = plain_shape(2, 2, 2)};
    for (int i = 0; i < 2; i++)
        xd_gemm_stack(x[0], x[1], x[2], items, 7, &desc, *state);
    xd_registry_wait(*state);
    assert_true(is_on(dispatched, "llvm"));
    assert_true(is_on(batched, "llvm"));
    assert_true(is_on(dispatch(desc.shape, *state), "llvm"));
}

/* Nobody calls xd_registry_wait here: the worker promotes the shape by itself, once that pays. */
TEST(copies_are_promoted_in_place) {
    xd_gemm_config_t copies[3];
    for (int i = 0; i < 3; i++) {
        assert_true(xd_gemm_dispatch_cpy(&copies[i], XD_DATATYPE_F64, 'N', 'N', 5 + i, 5, 5, 9, 5,
                                         9, NULL, NULL, *state));
        for (int call = 0; call < 10; call++)
            expect_config_right(&copies[i]);
    }
    for (int i = 0; i < 3; i++) {
        static double x[3][9 * 5];
        for (int calls = 0; calls < 1000000000 && !is_on(&copies[i], "llvm"); calls++)
            xd_gemm_call(&copies[i], x[0], x[1], x[2]);
        assert_true(is_on(&copies[i], "llvm"));
        expect_config_right(&copies[i]);
    }
}

TEST(one_shot_shapes_are_promoted) {
    problem_t p = problem_create(shape_of(XD_DATATYPE_F32, "TN", 11, 6, 9, 1, 2, 0), AT_END);
    for (int call = 1; call <= 9; call++) {
        problem_one_shot(&p);
        expect_right(&p);
        if (call != 8)
            assert_string_equal(xd_last_tier(), call < 8 ? "generic" : "llvm");
        xd_registry_wait(NULL);
    }
    problem_free(&p);
}

TEST(one_kernel_serves_every_alpha) {
    problem_t p = problem_create(shape_of(XD_DATATYPE_F64, "NN", 5, 3, 4, 0, -1, 1), AT_END);
    xd_gemm_promote(dispatch(p.shape, *state));
    for (int i = 0; i < 20000; i++) {
        p.shape.alpha = 2 + i / 7.0;
        const xd_gemm_config_t *config = dispatch(p.shape, *state);
        assert_true(is_on(config, "llvm"));
        problem_call(&p, config);
        expect_right(&p);
    }
    problem_free(&p);
}

TEST(bookkeeping_raises_no_flag) {
    static const int sizes[] = {7, 33, 111, 150, 333};
    static double x[3][333 * 333];
    for (int i = 0; i < COUNT(sizes) * 10; i++) {
        const int n = sizes[i / 10];
        const xd_gemm_desc_t desc = {sizeof desc, .shape = plain_shape(n, n, n)};
        feclearexcept(FE_ALL_EXCEPT);
        xd_dgemm('N', 'T', n, n, n, 1, x[0], n, x[1], n, 1, x[2], n);
        xd_gemm_strided(x[0], 0, x[1], 0, x[2], 0, 1, dispatch(desc.shape, *state));
        xd_gemm_stack(x[0], x[1], x[2], &(xd_gemm_item_t){n, n, 3, 0, 0, 0}, 1, &desc, *state);
        xd_syrk_task(xd_syrk_dispatch(XD_DATATYPE_F64, n, n, n, n, *state), 'L', 1, 0, x[0], x[2],
                     i % 3, 3);
        assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
    }
}

TEST(the_gate_keeps_intense_shapes_generic) {
    const xd_gemm_config_t *config = dispatch(plain_shape(400, 400, 400), *state);
    assert_int_equal(xd_gemm_promote(config), XD_OK);
    assert_true(is_on(config, "generic"));
    expect_config_right(config);
}

TEST(waiting_compiles_a_thin_transposed_complex_shape) {
    typed_t t = typed_create(typed_desc(XD_DATATYPE_C64, "CN", 30, 2, 50, 0), AT_END);
    const xd_gemm_config_t *config = dispatch_desc(t.desc, *state);
    for (int i = 0; i < 20; i++)
        typed_call(&t, config);
    xd_registry_wait(*state);
    assert_true(is_on(config, "llvm"));
    typed_call(&t, config);
    expect_typed_right(&t, true);
    typed_free(&t);
}

TEST(a_costly_shape_is_hot_at_once) {
    const xd_gemm_config_t *config = dispatch(plain_shape(8000, 8, 8000), *state);
    xd_registry_wait(*state);
    assert_true(is_on(config, "llvm"));
}

typedef struct {
    xd_registry_t *registry;
    _Atomic(const xd_gemm_config_t *) seen[4];
} race_t;

static void dispatch_and_call(int number, void *context) {
    race_t *race = context;
    for (int i = 0; i < COUNT(race->seen); i++) {
        problem_t p = problem_create(plain_shape(9 + i, 6, 5), AT_END);
        const xd_gemm_config_t *config = dispatch(p.shape, race->registry);
        const xd_gemm_config_t *other = atomic_exchange(&race->seen[i], config);
        assert_true(!other || other == config);
        if (number == 0)
            xd_gemm_promote(config);
        for (int after = 0; after < 20; after += is_on(config, "llvm")) {
            problem_call(&p, config);
            expect_right(&p);
        }
        problem_free(&p);
    }
}

TEST(threads_call_while_another_promotes) {
    race_t race = {.registry = *state};
    run_threads(dispatch_and_call, &race, 8);
}

static xd_candidates_t candidates_of(const xd_gemm_config_t *config) {
    xd_candidates_t list;
    assert_int_equal(xd_gemm_candidates(config, &list), XD_OK);
    return list;
}

/* The chosen kernel may be up to 4% slower than another, since closer times count as equal. */
static void expect_fastest_chosen(const xd_gemm_config_t *config) {
    const xd_candidates_t list = candidates_of(config);
    int chosen = -1;
    for (int i = 0; i < list.count; i++) {
        assert_true(list.candidates[i].nanoseconds > 0 && *list.candidates[i].plan);
        assert_true(chosen < 0 || !list.candidates[i].chosen);
        chosen = list.candidates[i].chosen ? i : chosen;
    }
    assert_in_range(chosen, 0, list.count - 1);
    for (int i = 0; i < list.count; i++)
        assert_true(0.96 * list.candidates[chosen].nanoseconds <= list.candidates[i].nanoseconds);
    assert_true(is_on(config, chosen == list.count - 1 ? "generic" : "llvm"));
}

typedef struct {
    xd_registry_t *registry;
    const xd_gemm_config_t *config;
    atomic_bool timed;
} timing_t;

static void wait_or_call(int number, void *context) {
    timing_t *t = context;
    if (number == 0) {
        xd_registry_wait(t->registry);
        t->timed = true;
    }
    do
        expect_config_right(t->config);
    while (!t->timed);
}

TEST(a_wait_times_the_candidates_while_calls_go_on) {
    static const int sizes[][3] = {{13, 13, 13}, {20, 9, 700}, {37, 50, 2}, {150, 140, 130}};
    for (int i = 0; i < by_effort(2, 8, 80); i++) {
        const int *size = sizes[i % COUNT(sizes)];
        xd_registry_t *registry = xd_registry_create();
        xd_gemm_shape_t shape = vary_shape(size[0], size[1], size[2]);
        shape.datatype = XD_DATATYPE_F64;
        timing_t t = {registry, dispatch(shape, registry), false};
        assert_int_equal(candidates_of(t.config).count, 0);
        assert_int_equal(xd_gemm_promote(t.config), XD_OK);
        assert_true(is_on(t.config, "llvm") && candidates_of(t.config).count >= 2);
        run_threads(wait_or_call, &t, 2);
        expect_fastest_chosen(t.config);
        xd_gemm_release_registry(registry);
    }
}

static void count_call(void *element, int row, int column, void *calls) {
    (void)element, (void)row, (void)column;
    ++*(int *)calls;
}

TEST(the_timing_touches_nothing_of_the_program) {
    int calls = 0;
    matrix_t bias = matrix_create(XD_DATATYPE_F64, 19, 1, 19, AT_END);
    xd_gemm_desc_t desc = desc_of(plain_shape(19, 11, 12), XD_PLACEMENT_HOST);
    desc.epilogue =
        (xd_epilogue_t){XD_BIAS_BY_ROW, .bias = bias.data, .map = count_call, .context = &calls};
    const xd_gemm_config_t *config = dispatch_desc(desc, *state);
    matrix_free(&bias);
    assert_int_equal(xd_gemm_promote(config), XD_OK);
    xd_registry_wait(*state);
    expect_fastest_chosen(config);
    assert_int_equal(calls, 0);
}

TEST(a_shape_too_large_to_time_keeps_its_first_plan) {
    const xd_gemm_config_t *config =
        dispatch(shape_of(XD_DATATYPE_F64, "NN", 9, 9, 9, 1 << 26, 1, 1), *state);
    assert_int_equal(xd_gemm_promote(config), XD_OK);
    xd_registry_wait(*state);
    const xd_candidates_t list = candidates_of(config);
    assert_true(list.count > 1 && list.candidates[0].chosen && list.candidates[0].nanoseconds == 0);
}

/* Candidate 1 is the first with the least unrolling. */
TEST(later_kernels_are_compact_until_they_are_timed) {
    const xd_gemm_config_t *config = NULL;
    for (int i = 0; i <= 64; i++) {
        config = dispatch(i < 64 ? plain_shape(1 + i % 4, 1 + i / 4, 2) : plain_shape(19, 9, 29),
                          *state);
        for (int use = 0; use < 8; use++)
            expect_config_right(config);
        xd_registry_wait(*state);
    }
    expect_config_right(config);
    const xd_candidates_t list = candidates_of(config);
    const bool timed =
        list.candidates[0].nanoseconds > 0; /* in the background, on a slow machine */
    assert_true(list.count > 2 && (timed || (is_on(config, "llvm") && list.candidates[1].chosen)));
    assert_int_equal(xd_gemm_promote(config), XD_OK);
    xd_registry_wait(*state);
    expect_fastest_chosen(config);
    expect_config_right(config);
}

static void update_with_deep_tiles(int number, void *config) {
    static double a[256 * 40], c[40 * 40];
    (void)number;
    a[0] = 3;
    assert_int_equal(xd_syrk(config, 'L', 1, 0, a, c), XD_OK);
    assert_true(c[0] == 9);
    assert_string_equal(xd_last_tier(), "llvm");
}

/* The sums of a narrow SYRK are on the stack, and so is the tallest panel of a transposed A. */
TEST(a_generated_tile_of_a_syrk_fits_a_small_stack) {
    const xd_gemm_desc_t desc =
        desc_of(shape_of(XD_DATATYPE_F64, "TN", 40, 40, 256, 0, 1, 0), XD_PLACEMENT_HOST);
    xd_gemm_config_t *config = xd_syrk_dispatch_desc(&desc, *state);
    assert_int_equal(xd_gemm_promote(config), XD_OK);
    run_on_small_stack(update_with_deep_tiles, config);
}

TEST(a_registry_can_be_released_during_its_builds) {
    for (int turn = 0; turn < by_effort(5, 30, 200); turn++) {
        xd_registry_t *registry = xd_registry_create();
        for (int i = 0; i < 8 * 4; i++)
            dispatch(plain_shape(3 + i / 8, 9, 9), registry);
        sleep_microseconds(random_between(0, 12000));
        xd_gemm_release_registry(registry);
    }
    expect_same_bits_when_promoted(plain_shape(3, 9, 9), *state);
}

/* Registries that promote the same shape share its generated code. */
TEST(a_kernel_outlives_the_release_of_another_registry) {
    const xd_gemm_shape_t shape = plain_shape(7, 11, 5);
    for (int turn = 0; turn < 2; turn++) { /* the second loads the code anew */
        xd_registry_t *first = xd_registry_create(), *second = xd_registry_create();
        expect_same_bits_when_promoted(shape, first);
        expect_same_bits_when_promoted(shape, second);
        xd_gemm_release_registry(first);
        assert_true(is_on(dispatch(shape, second), "llvm"));
        expect_config_right(dispatch(shape, second));
        xd_gemm_release_registry(second);
    }
}

int main(void) {
    if (!XD_LLVM) {
        puts("SKIP promotion: xd was built without LLVM");
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_call_of_a_process_fits_a_small_stack), /* must be first */
        WITH_REGISTRY(eight_uses_make_a_shape_hot),
        WITH_REGISTRY(copies_are_promoted_in_place),
        WITH_REGISTRY(syrks_are_promoted_by_their_calls),
        WITH_REGISTRY(promotion_changes_no_bit),
        cmocka_unit_test(code_stays_small_for_any_depth),
        WITH_REGISTRY(dispatches_and_batch_items_count_too),
        cmocka_unit_test(one_shot_shapes_are_promoted),
        WITH_REGISTRY(one_kernel_serves_every_alpha),
        WITH_REGISTRY(bookkeeping_raises_no_flag),
        WITH_REGISTRY(the_gate_keeps_intense_shapes_generic),
        WITH_REGISTRY(waiting_compiles_a_thin_transposed_complex_shape),
        WITH_REGISTRY(a_costly_shape_is_hot_at_once),
        WITH_REGISTRY(threads_call_while_another_promotes),
        cmocka_unit_test(a_wait_times_the_candidates_while_calls_go_on),
        WITH_REGISTRY(the_timing_touches_nothing_of_the_program),
        WITH_REGISTRY(a_shape_too_large_to_time_keeps_its_first_plan),
        WITH_REGISTRY(later_kernels_are_compact_until_they_are_timed),
        WITH_REGISTRY(a_generated_tile_of_a_syrk_fits_a_small_stack),
        WITH_REGISTRY(a_registry_can_be_released_during_its_builds),
        cmocka_unit_test(a_kernel_outlives_the_release_of_another_registry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
