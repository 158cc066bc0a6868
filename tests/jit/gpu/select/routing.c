/* Which shapes and calls go to a GPU through the ordinary dispatch, with no pin. */
#include "tests/jit/gpu/fixture/fixture.h"

#include "jit/config.h"
#include "tests/support/gemm/oracle.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>

static xd_data_t type = XD_DATATYPE_F64;
static xd_accuracy_t accuracy;

static int set_up(void **state) {
    (void)state;
    fixture = (fixture_t){.cpu = 1000, .gpu = 1};
    type = XD_DATATYPE_F64;
    accuracy = XD_ACCURACY_DEFAULT;
    return 0;
}

static const char *place(const char *tier) {
    return is_cpu_tier(tier) ? "cpu" : tier;
}

static void report_tier(void) {
    problem_t p = problem_create(heavy_shape(type), AT_END);
    const xd_gemm_config_t *config = heated(&p, accuracy);
    assert_string_equal(checked_call(&p, config), xd_gemm_tier(config));
    if (!is_cpu_tier(xd_gemm_tier(config))) /* the summary's saved_ms comes from this */
        assert_true(xd_config_active_kernel(config)->saving > 0);
    fprintf(stderr, "held by %s.\n", place(xd_gemm_tier(config)));
    problem_free(&p);
}

/* Promotes the heavy shape in a child, and expects its active kernel to be that of `tier`; "cpu"
 * stands for any CPU tier. Returns the trace. */
static const char *expect_active_tier(const char *tier, const char *setting, const char *another) {
    char line[64];
    const char *trace = in_fixture(report_tier, setting, another);
    snprintf(line, sizeof line, "held by %s.", tier);
    expect_text(trace, line);
    return trace;
}

TEST(the_timing_decides) {
    if (!XD_LLVM)
        SKIP_PART("the order of the two promotions needs LLVM");
    const char *trace = expect_active_tier(either("cuda-f64", "vulkan-f64"), "XD_PROFILE=1", NULL);
    if (XD_LLVM) /* the CPU's kernel does not wait for the GPU's */
        assert_true(strstr(trace, "tier=llvm reason=\"hot\"") <
                    strstr(trace, either("tier=cuda-f64", "tier=vulkan-f64")));
    for (const char *const *line =
             (const char *[]){"stage=build count=", "stage=probe count=", "stage=stage_in count=1 ",
                              "stage=kernel count=1 ", "stage=stage_out count=1 ", NULL};
         *line; line++)
        expect_text(trace, *line);
    fixture.gpu = 1001;
    expect_text(expect_active_tier("cpu", "XD_VK_F64=0", NULL), "slower than the CPU");
}

static void stay_light(void) {
    static const int sizes[][3] = {{31, 31, 31}, {300, 2, 300}, {49, 50, 64}};
    for (int i = 0; i < COUNT(sizes); i++) {
        problem_t p = problem_create(plain_shape(sizes[i][0], sizes[i][1], sizes[i][2]), AT_END);
        assert_true(is_cpu_tier(xd_gemm_tier(heated(&p, accuracy))));
        problem_free(&p);
    }
    assert_false(tested_device()->tried);
}

static void leave_alone(void *element, int row, int column, void *context) {
    (void)element, (void)row, (void)column, (void)context;
}

static void stay_with_the_cpu(void) {
    problem_t p = problem_create(plain_shape(50, 50, 50), AT_END);
    const xd_gemm_desc_t desc = desc_of(p.shape, XD_PLACEMENT_HOST);
    for (int i = 0; i < 9; i++)
        OK(xd_gemm_stack(p.a.data, p.b.data, p.c.data, &(xd_gemm_item_t){50, 50, 50, 0, 0, 0}, 1,
                         &desc, NULL));
    xd_gemm_desc_t fused = desc;
    fused.epilogue.map = leave_alone;
    OK(xd_gemm_promote(dispatch_desc(fused, NULL)));
    xd_registry_wait(NULL);
    assert_false(tested_device()->tried);
    problem_free(&p);
}

TEST(gates_keep_the_driver_unloaded) {
    const char *trace = in_fixture(stay_light, "XD_GEMM_GPU_THRESHOLD=156801", NULL);
    expect_text(trace, "would not pay for the transfers");
    in_fixture(stay_light, "XD_GEMM_BACKEND=llvm", NULL);
    in_fixture(stay_with_the_cpu, NULL, NULL);
    if (tested_placement() == XD_PLACEMENT_VULKAN)
        expect_text(expect_active_tier("cpu", "XD_GPU_SOFTWARE=0", NULL), "is a software device");
}

static void batch_on(const xd_gemm_config_t *config, problem_t *pool, int count, bool one_c,
                     bool gpu) {
    const xd_gemm_shape_t *s = &pool->shape;
    matrix_copy(&pool->c, &pool->before);
    OK(xd_gemm_strided(pool->a.data, s->m * s->k, pool->b.data, s->k * s->n, pool->c.data,
                       one_c ? 0 : s->m * s->n, count, config));
    assert_int_equal(is_cpu_tier(xd_last_tier()), !gpu);
    const problem_t last = pool_item(pool, count - 1);
    if (!one_c)
        expect_right_as(&last, (subject_t){.exact = !gpu});
}

static void run_batches(void) {
    problem_t pool = pool_create(shape_of(XD_DATATYPE_F32, "NN", 32, 32, 32, 0, 1, 1), 20);
    const xd_gemm_config_t *config = dispatch(pool.shape, NULL);
    OK(xd_gemm_promote(config));
    assert_string_equal(xd_gemm_tier(config), either("cuda-f32", "vulkan-f32"));
    batch_on(config, &pool, 1, false, false);
    batch_on(config, &pool, 3, false, false);
    batch_on(config, &pool, 4, false, true);
    batch_on(config, &pool, 20, false, true);
    batch_on(config, &pool, 20, true, false);
    OK(xd_gemm_strided_task(pool.a.data, 0, pool.b.data, 0, pool.c.data, 32 * 32, 20, config, 0,
                            1));
    assert_true(is_cpu_tier(xd_last_tier()));
    fesetround(FE_UPWARD);
    batch_on(config, &pool, 20, true, false);
    OK(xd_gemm_strided(pool.a.data, 0, pool.b.data, 0, pool.c.data, 32 * 32, 20, config));
    assert_true(is_cpu_tier(xd_last_tier()));
    problem_free(&pool);
}

TEST(latency_leaves_small_batches_to_the_cpu) {
    fixture.latency = 2000;
    expect_text(in_fixture(run_batches, NULL, NULL), "rounding mode");
}

static bool has_matrices(void) {
    return tested_placement() == XD_PLACEMENT_CUDA || getenv("XD_TEST_COOPMAT");
}

/* Tells f16 products from split ones by their error. */
static void report_error(void) {
    problem_t p = problem_create(heavy_shape(XD_DATATYPE_F32), AT_END);
    const xd_gemm_config_t *config = heated(&p, accuracy);
    problem_call(&p, config);
    expect_right_as(&p, (subject_t){.loss = 0x1p-9});
    bool rough = false;
    for (int i = 0; i < p.shape.m; i++)
        rough |= !oracle_accepts(oracle_precise(&p, i, 0), matrix_get(&p.c, i, 0));
    fprintf(stderr, "%s is %s\n", xd_last_tier(), rough ? "rough" : "faithful");
    problem_free(&p);
}

TEST(accuracy_chooses_the_tiers) {
    if (!has_matrices())
        SKIP_PART("needs a driver with cooperative matrices");
    accuracy = XD_ACCURACY_REPRODUCIBLE;
    expect_active_tier(either("cuda-f64", "cpu"), NULL, NULL);
    fixture.favourite = either("cuda-wmma", "vulkan-coopmat");
    for (accuracy = XD_ACCURACY_DEFAULT; has_matrices() && accuracy <= XD_ACCURACY_REDUCED;
         accuracy += 2) {
        const char *trace = in_fixture(report_error, NULL, NULL);
        expect_text(trace, accuracy == XD_ACCURACY_REDUCED
                               ? either("wmma is rough", "coopmat is rough")
                               : either("wmma is faithful", "coopmat is faithful"));
    }
}

TEST(full_accuracy_passes_over_df64) {
    const char *native = either("cuda-f64", "vulkan-f64");
    fixture.favourite = either("cuda-f64", "vulkan-df64");
    expect_active_tier(fixture.favourite, NULL, NULL);
    accuracy = XD_ACCURACY_FULL;
    expect_active_tier(native, NULL, NULL);
}

static void meet_a_nan(void) {
    problem_t p = problem_create(heavy_shape(type), AT_END);
    const xd_gemm_config_t *config = heated(&p, accuracy);
    assert_string_equal(checked_call(&p, config), fixture.favourite);
    matrix_set(&p.a, 3, 3, NAN);
    fprintf(stderr, "the NaN went to %s.\n", place(checked_call(&p, config)));
    matrix_set(&p.a, 3, 3, 1);
    assert_string_equal(checked_call(&p, config), fixture.favourite);
    problem_free(&p);
}

TEST(a_declined_call_falls_back) {
    const bool cuda = tested_placement() == XD_PLACEMENT_CUDA;
    type = cuda ? XD_DATATYPE_F32 : XD_DATATYPE_F64;
    fixture.favourite = either("cuda-wmma", "vulkan-df64");
    expect_text(in_fixture(meet_a_nan, NULL, NULL),
                either("went to cuda-f32.", "went to vulkan-f64."));
    fixture.gpu = 1500; /* only the favourite beats the CPU */
    const char *trace = in_fixture(meet_a_nan, NULL, NULL);
    expect_text(trace, "went to cpu.");
    expect_text(trace, "an infinity, a NaN");
}

TEST(the_probe_rejects_bad_kernels) {
    if (!has_matrices())
        SKIP_PART("needs a driver with cooperative matrices");
    if (tested_placement() == XD_PLACEMENT_CUDA) {
        /* The next kernel of the tier takes its place. */
        fixture.bad_shader = "dmma.cu";
        expect_text(expect_active_tier("cuda-f64", NULL, NULL),
                    "refused_by=cuda-f64 reason=\"the probe got");
        /* This kernel passes the probe of the device, and fails the probe of the shape. */
        fixture.bad_shader = "tile.cu";
        expect_text(expect_active_tier("cpu", "XD_CUDA_MMA=0", NULL), "the probe got");
        return;
    }
    fixture.bad_shader = "df64";
    expect_text(expect_active_tier("cpu", "XD_VK_F64=0", NULL), "bits, where 40 are needed");
    fixture.bad_shader = "coopmat";
    type = XD_DATATYPE_F32;
    if (has_matrices())
        expect_text(expect_active_tier("cpu", "XD_GEMM_BACKEND=vulkan-coopmat", NULL),
                    "the probe got 0 bits");
}

static void pin_a_bad_kernel(void) {
    const xd_gemm_desc_t desc = desc_of(heavy_shape(type), XD_PLACEMENT_HOST);
    assert_null(xd_gemm_dispatch_desc(&desc, NULL));
    expect_text(xd_last_error(), "the probe got");
    assert_false(xd_df64_usable());
}

TEST(a_pin_skips_no_probe) {
    fixture.bad_shader = either("tile.cu", "df64");
    in_fixture(pin_a_bad_kernel, either("XD_REQUIRE_TIER=cuda-f64", "XD_REQUIRE_TIER=vulkan-df64"),
               "XD_CUDA_MMA=0");
}

TEST(a_cached_kernel_is_probed_again) {
    if (!XD_CACHE)
        SKIP("xd was built without the cache");
    char folder[] = "/tmp/xd-cache-XXXXXX";
    assert_true(mkdtemp(folder) && !setenv("XD_CACHE_DIR", folder, 1) &&
                !setenv("XD_CACHE", "1", 1));
    fixture.bad_shader = either("tile.cu", "df64");
    const char *pin = either("XD_REQUIRE_TIER=cuda-f64", "XD_REQUIRE_TIER=vulkan-df64");
    expect_text(in_fixture(pin_a_bad_kernel, pin, "XD_CUDA_MMA=0"), "result=stored");
    const char *trace = in_fixture(pin_a_bad_kernel, pin, "XD_CUDA_MMA=0");
    expect_text(trace, "result=loaded");
    assert_null(strstr(trace, "result=stored"));
    setenv("XD_CACHE", "0", 1);
    remove_tree(folder);
}

static void multiply_in_child(void) {
    problem_t p = problem_create(heavy_shape(type), AT_END);
    assert_true(is_cpu_tier(checked_call(&p, dispatch(p.shape, NULL))));
    assert_true(is_cpu_tier(xd_gemm_tier(dispatch(p.shape, NULL))));
    _exit(0); /* the validation layer would wait for threads that the fork has not copied */
}

static void fork_after_promotion(void) {
    report_tier();
    expect_text(in_child(multiply_in_child, NULL), "was forked");
}

/* The stand-in's own handler takes a lock that the build needs. */
static void fork_during_build(void) {
    xd_reason_t reason;
    assert_true(xd_device_open(tested_device(), &reason));
    for (int i = 0; i < 8; i++)
        dispatch(heavy_shape(type), NULL);
    sleep_microseconds(200000);
    in_child(multiply_in_child, NULL);
}

static problem_t in_flight;

static void *call_for_ever(void *config) {
    for (;;)
        problem_call(&in_flight, config);
    return NULL;
}

/* An exit handler that is registered before xd's, as a driver's would be. */
static void expect_no_call_in_flight(void) {
    assert_int_equal(fixture.running, 0);
}

static void exit_during_calls(void) {
    pthread_t caller;
    atexit(expect_no_call_in_flight);
    in_flight = problem_create(heavy_shape(type), AT_END);
    void *config = (void *)heated(&in_flight, accuracy);
    fixture.delay = 100000;
    assert_int_equal(pthread_create(&caller, NULL, call_for_ever, config), 0);
    while (fixture.running == 0)
        sleep_microseconds(100);
}

TEST(fork_and_exit_are_survived) {
    if (is_sanitised())
        SKIP_PART("sanitisers do not support new threads after a fork with threads");
    in_fixture(fork_after_promotion, "XD_GEMM_BACKEND=0", NULL);
    if (!is_sanitised())
        in_fixture(fork_during_build, NULL, NULL);
    in_fixture(exit_during_calls, "XD_VK_F64=0", "XD_CUDA_MMA=0");
}

/* Pieces along m, n and k, and segments cut by each bound. */
static void multiply_within_small_limits(void) {
    xd_reason_t reason;
    assert_true(xd_device_open(tested_device(), &reason));
    xd_limits_t *limits = &tested_device()->limits;
    limits->range = 6000;
    limits->depth = 256;
    limits->work = 1 << 20;
    problem_t p = problem_create(shape_of(type, "TN", 70, 45, 600, 2, -1, 2), AT_END);
    problem_call_on(&p, dispatch_desc(desc_of(p.shape, tested_placement()), NULL),
                    tested_placement(), 1);
    expect_right(&p);
    problem_free(&p);

    enum { ITEMS = 300 };
    problem_t pool = pool_create(shape_of(type, "NN", 5, 4, 3, 0, 1, 0.5), ITEMS);
    const xd_gemm_config_t *config = dispatch(pool.shape, NULL);
    int a[ITEMS], c[ITEMS];
    for (int i = 0; i < ITEMS; i++) {
        a[i] = random_between(0, ITEMS - 1) * 12;
        c[i] = i < ITEMS / 2 ? random_between(0, 99) * 20 : 0;
        OK(xd_gemm_call(config, matrix_at(&pool.a, a[i], 0), matrix_at(&pool.b, a[i], 0),
                        matrix_at(&pool.before, c[i], 0)));
    }
    OK(xd_gemm_index(pool.a.data, a, pool.b.data, a, pool.c.data, c, sizeof(int), 0, ITEMS,
                     config));
    expect_same_bits(&pool.c, &pool.before);
    problem_free(&pool);
}

TEST(work_is_cut_to_the_limits) {
    in_fixture(multiply_within_small_limits,
               either("XD_REQUIRE_TIER=cuda-wmma", "XD_REQUIRE_TIER=vulkan-df64"), NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_timing_decides, set_up),
        cmocka_unit_test_setup(gates_keep_the_driver_unloaded, set_up),
        cmocka_unit_test_setup(latency_leaves_small_batches_to_the_cpu, set_up),
        cmocka_unit_test_setup(accuracy_chooses_the_tiers, set_up),
        cmocka_unit_test_setup(full_accuracy_passes_over_df64, set_up),
        cmocka_unit_test_setup(a_declined_call_falls_back, set_up),
        cmocka_unit_test_setup(the_probe_rejects_bad_kernels, set_up),
        cmocka_unit_test_setup(a_pin_skips_no_probe, set_up),
        cmocka_unit_test_setup(a_cached_kernel_is_probed_again, set_up),
        cmocka_unit_test_setup(fork_and_exit_are_survived, set_up),
        cmocka_unit_test_setup(work_is_cut_to_the_limits, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
