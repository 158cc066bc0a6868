/* What only CUDA has: the program's own memory and streams, cuBLAS, and the stand-in's counters. */
#include "jit/cuda/context.h"
#include "tests/jit/cuda/own.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <unistd.h>

static void use_own_streams(void) {
    CUcontext context = use_device(0), current;
    CUstream streams[2];
    problem_t p = problem_create(shape_of(XD_DATATYPE_F64, "TN", 9, 8, 7, 1, 2, 3), AT_END);
    void *a = own_copy(&p.a), *b = own_copy(&p.b), *c = own_copy(&p.c);
    const xd_gemm_config_t *config = dispatch_desc(desc_of(p.shape, XD_PLACEMENT_DEVICE), NULL);
    for (int i = 0; i < 2; i++)
        CU(cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING));
    xd_device_use_stream(streams[0]);
    OK(xd_gemm_call(config, a, b, c));
    xd_event_t *event = xd_event_record(XD_PLACEMENT_CUDA);
    CU(cuStreamSynchronize(streams[1]));
    CU(cuStreamSynchronize(NULL));
    int reached = 1;
    OK(xd_event_query(event, &reached));
    assert_true(stand_in_pending() == 1 && !reached);
    xd_device_use_stream(streams[1]);
    OK(xd_event_follow(event));
    CU(cuStreamSynchronize(streams[1]));
    assert_int_equal(stand_in_pending(), 0);
    CU(cuMemcpyDtoH(p.c.data, (CUdeviceptr)c, extent_of(&p.c)));
    expect_right_as(&p, (subject_t){.exact = false});
    CU(cuCtxGetCurrent(&current));
    assert_ptr_equal(current, context);
    xd_event_release(event);
}

TEST(work_goes_to_the_callers_stream) {
    in_fixture(use_own_streams, NULL, NULL);
    in_fixture(use_own_streams, "XD_REQUIRE_TIER=cublas", NULL);
}

/* Tables of more streams than there are leases are in flight at once. */
static void queue_on_many_streams(void) {
    enum { STREAMS = 11 };
    use_device(0);
    problem_t pool = pool_create(plain_shape(4, 4, 4), 2 * STREAMS);
    void *a = own_copy(&pool.a), *b = own_copy(&pool.b), *c = own_copy(&pool.c);
    const xd_gemm_config_t *config = dispatch_desc(desc_of(pool.shape, XD_PLACEMENT_CUDA), NULL);
    CUstream streams[STREAMS];
    for (int i = 0; i < STREAMS; i++) {
        const int index[] = {32 * i + 16, 32 * i};
        CU(cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING));
        xd_device_use_stream(streams[i]);
        OK(xd_gemm_index(a, index, b, index, c, index, sizeof(int), 0, 2, config));
    }
    for (int i = STREAMS; i-- > 0;)
        CU(cuStreamSynchronize(streams[i]));
    CU(cuMemcpyDtoH(pool.c.data, (CUdeviceptr)c, extent_of(&pool.c)));
    for (int i = 0; i < 2 * STREAMS; i++) {
        const problem_t item = pool_item(&pool, i);
        expect_right(&item);
    }
    assert_int_equal(stand_in_live().streams, STREAMS + XD_LEASES);
}

TEST(leases_are_few_and_safe_across_streams) {
    in_fixture(queue_on_many_streams, NULL, NULL);
}

static void validate_first(void) {
    problem_t p = problem_create(shape_of(XD_DATATYPE_F64, "NN", 6, 5, 4, 0, 1, 2), AT_END);
    CUstream foreign_stream;
    use_device(1);
    void *foreign = own_copy(&p.b);
    CU(cuStreamCreate(&foreign_stream, 0));
    use_device(0);
    void *a = own_copy(&p.a), *b = own_copy(&p.b), *c = own_copy(&p.c);
    const xd_gemm_config_t *config = dispatch_desc(desc_of(p.shape, XD_PLACEMENT_CUDA), NULL);
    const xd_gemm_config_t *empty =
        dispatch_desc(desc_of(plain_shape(6, 0, 4), XD_PLACEMENT_CUDA), NULL);
    const long leases = stand_in_calls("cuStreamWaitEvent") + stand_in_calls("cuStreamCreate");
    OK(xd_gemm_call(empty, NULL, NULL, NULL));
    expect_error(xd_gemm_call(config, a, foreign, c), XD_ERROR_PLACEMENT,
                 "lies on CUDA device 1, but xd uses device 0");
    expect_error(xd_gemm_call(config, c, b, c), XD_ERROR_ARGUMENT, "overlaps c");
    xd_device_use_stream(foreign_stream);
    expect_error(xd_gemm_call(config, a, b, c), XD_ERROR_PLACEMENT, "the stream does not belong");
    xd_device_use_stream(NULL);
    assert_int_equal(stand_in_calls("cuStreamWaitEvent") + stand_in_calls("cuStreamCreate"),
                     leases);
    p.shape.k = 0;
    OK(xd_gemm_call(dispatch_desc(desc_of(p.shape, XD_PLACEMENT_CUDA), NULL), NULL, NULL, c));
    OK(xd_device_read(p.c.data, c, extent_of(&p.c)));
    expect_right(&p);
}

TEST(validation_comes_before_a_lease) {
    in_fixture(validate_first, "XD_REQUIRE_TIER=cublas", "XD_EMULATE_DEVICES=2");
}

static void use_mappings(void) {
    enum { GRANULE = 512, MAPPED = 3 * GRANULE };
    CUdeviceptr address;
    use_device(0);
    CU(cuMemAlloc(&address, 2 * MAPPED));
    stand_in_map(address, GRANULE, MAPPED / GRANULE);
    char *reserved = xd_pointer(address);
    OK(xd_device_zero(reserved + 8, MAPPED - 8));
    expect_error(xd_device_zero(reserved + 8, MAPPED), XD_ERROR_ARGUMENT, "8 bytes past the end");
    expect_error(xd_device_zero(reserved + MAPPED, 8), XD_ERROR_PLACEMENT, "lies in no memory");
}

TEST(an_operand_may_span_mappings_but_not_what_is_only_reserved) {
    in_fixture(use_mappings, NULL, NULL);
}

typedef struct {
    const xd_gemm_config_t *config;
    void *a, *b, *c;
} resident_call_t;

static void avoid_cublas(int number, void *context) {
    const resident_call_t *call = context;
    (void)number;
    OK(xd_gemm_strided(call->a, 0, call->b, 0, call->c, 0, 1, call->config));
    assert_string_equal(xd_last_tier(), "cuda-f64");
}

static void race_cublas(void) {
    problem_t pool = pool_create(plain_shape(128, 128, 128), 2);
    const mirror_t a = mirror(&pool.a, XD_PLACEMENT_CUDA, 0),
                   b = mirror(&pool.b, XD_PLACEMENT_CUDA, 0),
                   c = mirror(&pool.c, XD_PLACEMENT_CUDA, 0);
    xd_registry_t *registry = xd_registry_create();
    const xd_gemm_config_t *config =
        dispatch_desc(desc_of(pool.shape, XD_PLACEMENT_CUDA), registry);
    const int index[] = {0, 128 * 128};
    OK(xd_gemm_strided(a.data, index[1], b.data, index[1], c.data, index[1], 2, config));
    assert_string_equal(xd_last_tier(), fixture.favourite);
    OK(xd_gemm_index(a.data, index, b.data, index, c.data, index, sizeof(int), 0, 2, config));
    assert_string_equal(xd_last_tier(), "cuda-f64");
    if (!is_sanitised()) /* a sanitiser's small stack is not small */
        run_on_small_stack(avoid_cublas, &(resident_call_t){config, a.data, b.data, c.data});
    xd_gemm_release_registry(registry);
    assert_int_equal(stand_in_live().modules, 0);
}

TEST(cublas_is_taken_when_it_is_faster) {
    if (is_sanitised())
        SKIP_PART("with a sanitiser, no small stack and no race that xd's kernel wins");
    for (int i = is_sanitised(); i < 2; i++) {
        fixture.favourite = i ? "cublas" : "cuda-f64";
        in_fixture(race_cublas, NULL, NULL);
    }
}

/* Its C is 129 MB. */
static void run_a_huge_batch(void) {
    problem_t p = problem_create(shape_of(XD_DATATYPE_F64, "NN", 128, 128, 32, 0, 1, 0), AT_END);
    const xd_gemm_config_t *config = heated(&p, XD_ACCURACY_DEFAULT);
    assert_false(is_cpu_tier(checked_call(&p, config)));
    double *c = malloc(1032 * extent_of(&p.c));
    OK(xd_gemm_strided(p.a.data, 0, p.b.data, 0, c, 128 * 128, 1032, config));
    assert_true(is_cpu_tier(xd_last_tier()));
    free(c);
    problem_free(&p);
}

TEST(a_narrow_lead_does_not_pay_for_fresh_buffers) {
    in_fixture(run_a_huge_batch, NULL, NULL);
}

static void reset_the_device(void) {
    problem_t p = problem_create(heavy_shape(XD_DATATYPE_F64), AT_END);
    const xd_gemm_config_t *config = heated(&p, XD_ACCURACY_DEFAULT);
    assert_string_equal(checked_call(&p, config), "cuda-f64");
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CU(cuThreadExchangeStreamCaptureMode(&mode));
    assert_int_equal(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
    assert_int_equal(stand_in_calls("cuCtxSynchronize"), 0); /* it would spoil a stream capture */
    CU(cuDevicePrimaryCtxReset(0));
    assert_true(is_cpu_tier(checked_call(&p, config)));
    problem_free(&p);
}

TEST(the_program_keeps_the_say_over_its_context) {
    expect_text(in_fixture(reset_the_device, NULL, NULL), "has reset its primary context");
}

static int code;

static void meet_the_code(void) {
    assert_non_null(xd_device_alloc(XD_PLACEMENT_CUDA, 8));
    stand_in_fail("cuStreamSynchronize", 1, code);
    assert_int_equal(xd_device_wait(XD_PLACEMENT_CUDA), XD_ERROR_DEVICE);
    expect_error(xd_device_wait(XD_PLACEMENT_CUDA), XD_ERROR_DEVICE, "device is lost");
}

/* Tries each error after which, according to cuda.h, a process has to start again. */
TEST(a_sticky_error_loses_the_device) {
    const int codes[] = {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
    for (int i = 0; i < COUNT(codes); i++) {
        code = codes[i];
        in_fixture(meet_the_code, NULL, NULL);
    }
}

/* Makes a library of the stand-in pass for this version of cuBLAS, and returns its handle. */
static void *pose_as_cublas(const char *library, const char *folder, int major) {
    char link[PATH_MAX];
    struct link_map *map = NULL;
    void *handle = dlopen(library, RTLD_NOW);
    assert_true(handle && dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) == 0);
    snprintf(link, sizeof link, "%s/libcublas.so.%d", folder, major);
    assert_true(map && symlink(map->l_name, link) == 0);
    return handle;
}

/* The library path has a cuBLAS of the driver's version all along. */
static void choose_a_toolkit(void) {
    char folder[] = "/tmp/xd-toolkit-XXXXXX";
    xd_reason_t reason;
    assert_true(mkdtemp(folder) && !setenv("CUDA_PATH", folder, 1));
    assert_true(xd_device_open(tested_device(), &reason));
    const void *older = pose_as_cublas("libcuda.so.1", folder, 12);
    assert_ptr_equal(xd_open_toolkit_library("cublas", NULL, 0, &reason), older);
    const void *newer = pose_as_cublas("libnvrtc.so", folder, 13);
    assert_ptr_equal(xd_open_toolkit_library("cublas", NULL, 0, &reason), newer);
    xd_cu_context.architecture = 70;
    assert_ptr_equal(xd_open_toolkit_library("cublas", NULL, 0, &reason), older);
    remove_tree(folder);
}

TEST(the_toolkit_is_the_named_one_and_knows_the_device) {
    if (CUDA_VERSION < 13000)
        SKIP("a driver of CUDA 12 leaves no choice");
    in_fixture(choose_a_toolkit, NULL, NULL);
}

static void count_a_large_kernel(void) {
    const int size = subject().picky ? 512 : 256; /* its scan counts too, and weighs less there */
    for (int i = 0; i < 4; i += by_effort(3, 3, 1)) {
        const char *const transposes[] = {"NN", "NT", "TN", "TT"};
        problem_t p = problem_create(
            shape_of(XD_DATATYPE_F64, transposes[i], size, size, 256, 0, 1, 0), AT_END);
        const xd_gemm_config_t *config = dispatch_desc(desc_of(p.shape, XD_PLACEMENT_CUDA), NULL);
        stand_in_reset_counters();
        problem_call_on(&p, config, XD_PLACEMENT_CUDA, 0);
        expect_right(&p);
        const stand_in_counters_t n = stand_in_counters();
        const double loaded = (double)n.bytes_loaded, stored = (double)n.bytes_stored;
        const double reuse = 256.0 * size * size / (loaded / (double)size_of(p.a.type));
        printf("%s %s: %.0f multiply-adds an element, sectors %.2f full in loads and %.2f in "
               "stores, %ld bank conflicts\n",
               subject().tier, transposes[i], reuse, loaded / 32 / (double)n.sectors_loaded,
               stored / 32 / (double)n.sectors_stored, (long)n.bank_conflicts);
        /* At a pitch that WMMA allows, the load of a fragment takes two passes. */
        assert_true(reuse >= 32 &&
                    n.bank_conflicts <= (strstr(subject().tier, "wmma") ? n.wavefronts / 2 : 0));
        /* Only the few exponents of a scan straddle sectors. */
        assert_true(loaded >= 31 * (double)n.sectors_loaded &&
                    stored >= 31 * (double)n.sectors_stored);
        assert_int_equal(n.tensor_fmas > 0,
                         strcmp(subject().tier, "cuda-f32") != 0 && !subject().exact);
        problem_free(&p);
    }
}

TEST(large_kernels_use_memory_well) {
    if (is_sanitised())
        SKIP("it is about the kernels, which no sanitiser sees");
    in_fixture(count_a_large_kernel, "XD_REQUIRE_TIER=cuda-f64", NULL);
    in_fixture(count_a_large_kernel, "XD_REQUIRE_TIER=cuda-f64", "XD_TEST_ACCURACY=reproducible");
    in_fixture(count_a_large_kernel, "XD_REQUIRE_TIER=cuda-f32", NULL);
    in_fixture(count_a_large_kernel, "XD_REQUIRE_TIER=cuda-wmma", NULL);
    in_fixture(count_a_large_kernel, "XD_REQUIRE_TIER=cuda-wmma", "XD_TEST_ACCURACY=reduced");
}

static void count_a_small_batch(void) {
    problem_t pool = pool_create(plain_shape(8, 8, 8), 400);
    const xd_gemm_config_t *config = dispatch(pool.shape, NULL);
    stand_in_reset_counters();
    OK(xd_gemm_strided(pool.a.data, 64, pool.b.data, 64, pool.c.data, 64, 400, config));
    const stand_in_counters_t n = stand_in_counters();
    assert_true(n.launches == 1 && n.blocks == 25);
    assert_int_equal(n.bytes_loaded, 3 * extent_of(&pool.a));
    assert_int_equal(n.bytes_loaded, 32 * n.sectors_loaded);
}

TEST(small_items_share_a_launch_and_a_block) {
    in_fixture(count_a_small_batch, "XD_REQUIRE_TIER=cuda-f64", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_goes_to_the_callers_stream),
        cmocka_unit_test(leases_are_few_and_safe_across_streams),
        cmocka_unit_test(validation_comes_before_a_lease),
        cmocka_unit_test(an_operand_may_span_mappings_but_not_what_is_only_reserved),
        cmocka_unit_test(cublas_is_taken_when_it_is_faster),
        cmocka_unit_test(a_narrow_lead_does_not_pay_for_fresh_buffers),
        cmocka_unit_test(the_program_keeps_the_say_over_its_context),
        cmocka_unit_test(a_sticky_error_loses_the_device),
        cmocka_unit_test(the_toolkit_is_the_named_one_and_knows_the_device),
        cmocka_unit_test(large_kernels_use_memory_well),
        cmocka_unit_test(small_items_share_a_launch_and_a_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
