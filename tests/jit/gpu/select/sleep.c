/* A process whose work all stays on the CPU holds nothing on the GPU. On Vulkan, the validation
 * layer also objects to anything that outlives the logical device. */
#include "tests/jit/gpu/fixture/fixture.h"
#include "tests/jit/gpu/fixture/inject.h"

#include "jit/gpu/select/promote.h"
#include "lib/tiers/chains.h"

enum { SIZE = 32, BLOCK = SIZE * SIZE, ITEMS = 4 };

static problem_t pool;

static const xd_gemm_config_t *promoted(double beta, xd_registry_t *registry) {
    if (!pool.a.data)
        pool = pool_create(shape_of(XD_DATATYPE_F32, "NN", SIZE, SIZE, SIZE, 0, 1, 1), ITEMS);
    pool.shape.beta = beta;
    const xd_gemm_config_t *config = dispatch(pool.shape, registry);
    OK(xd_gemm_promote(config));
    assert_true(tested_device()->opened);
    return config;
}

/* Returns whether the batch ran on the GPU. */
static bool run_batch(const xd_gemm_config_t *config, int count) {
    matrix_copy(&pool.c, &pool.before);
    OK(xd_gemm_strided(pool.a.data, BLOCK, pool.b.data, BLOCK, pool.c.data, BLOCK, count, config));
    const problem_t last = pool_item(&pool, count - 1);
    expect_right_as(&last, (subject_t){.exact = false});
    return !is_cpu_tier(xd_last_tier());
}

static void lose_the_race(void) {
    xd_reason_t reason;
    assert_false(run_batch(promoted(1, NULL), ITEMS));
    assert_false(holds_device());
    assert_true(
        xd_gpu_tier_works(tested_device(), either("cublas", "vulkan-f32"), xd_own_chains, &reason));
    assert_false(holds_device());
}

TEST(a_lost_race_or_a_question_leaves_nothing) {
    fixture = (fixture_t){.cpu = 1, .gpu = 1000};
    expect_text(in_fixture(lose_the_race, NULL, NULL), "slower than the CPU");
}

static void open_without_a_build(void) {
    static const xd_chain_t unpinned;
    xd_reason_t reason;
    const bool admitted = xd_gpu_open(&(xd_tier_t){.context = tested_device()}, &unpinned, &reason);
    assert_true(admitted && tested_device()->opened);
    assert_false(holds_device());
    OK(xd_device_free(xd_device_alloc(tested_placement(), 8)));
    assert_true(holds_device());
}

TEST(opening_a_tier_leaves_nothing) {
    in_fixture(open_without_a_build, NULL, NULL);
}

static void win_only_on_batches(void) {
    xd_registry_t *registry = xd_registry_create();
    promoted(0, registry);
    const xd_gemm_config_t *config = promoted(1, NULL);
    assert_string_equal(xd_gemm_tier(config), either("cuda-f32", "vulkan-f32"));
    assert_false(run_batch(config, 1));
    OK(xd_gemm_strided(pool.a.data, BLOCK, pool.b.data, BLOCK, pool.c.data, 0, ITEMS, config));
    xd_gemm_release_registry(registry);
    assert_false(holds_device());

    inject(1, NO_MEMORY);
    assert_false(run_batch(config, ITEMS));
    assert_true(tested_device()->failed_waking_ns > 0);
    tested_device()->failed_waking_ns = INT64_MAX;
    assert_false(run_batch(config, ITEMS) || holds_device());
    tested_device()->failed_waking_ns = 0;

    /* Each call into the driver fails in turn, until the device has woken. */
    int nth = 0;
    do {
        inject(++nth, NO_MEMORY);
        assert_true(run_batch(config, ITEMS) || injected());
    } while (!holds_device());
    inject(0, FAILURE);
    assert_true(nth > 3 && run_batch(config, ITEMS));
    promoted(0, NULL);
    assert_true(holds_device());
}

/* The delay stands for a busy machine, which must not change the outcome of the race. */
TEST(a_kernel_sleeps_until_a_call_is_worth_it) {
    fixture = (fixture_t){.cpu = 1000, .gpu = 1, .latency = 2000, .delay = 25000};
    in_fixture(win_only_on_batches, NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lost_race_or_a_question_leaves_nothing),
        cmocka_unit_test(opening_a_tier_leaves_nothing),
        cmocka_unit_test(a_kernel_sleeps_until_a_call_is_worth_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
