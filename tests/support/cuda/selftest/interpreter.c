/* The stand-in for the CUDA driver: right kernels give right results, and wrong ones are caught.
 * Each test runs in a child, since errors stick; the parent compiles and never starts the driver.
 */
#include <cublas_v2.h>
#include <cuda.h>
#include <fenv.h>
#include <math.h>
#include <nvrtc.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/cuda/selftest/kernels/arithmetic.cu"
#include "tests/support/cuda/stand_in.h"
#include "tests/support/test.h"

#define OK(call) assert_int_equal(call, 0)
#define EXPECT(call, code, part) (assert_int_equal(call, code), expect_text(stand_in_fault(), part))

/* A test whose body runs with a context, and with a and b on the device. */
#define DEVICE_TEST(name)                                                                          \
    static void name##_body(void);                                                                 \
    TEST(name) {                                                                                   \
        on_device(name##_body, NULL);                                                              \
    }                                                                                              \
    static void name##_body(void)

enum { SIDE = 128, ELEMENTS = SIDE * SIDE, CUBIN_SIZE = 1 << 18 };
enum { MEMORY, ARITHMETIC, UNKNOWN, ROW_ROW, ROW_COL, COL_ROW, COL_COL, MODULES };

/* Where a kernel is, and its blocks; a grid's second dimension is 1 unless the block is square. */
typedef struct {
    int module;
    const char *name;
    unsigned blocks, x, y;
} kernel_t;

static char cubins[MODULES][CUBIN_SIZE];
static double a[ELEMENTS], b[ELEMENTS], c[ELEMENTS];
static call_t call;
static CUcontext context;
static void (*child_body)(void);

static void compile(int module, const char *file, const char *first, const char *second) {
    char source[64];
    snprintf(source, sizeof source, "#include \"%s\"", file);
    const char *folder = "-I" KERNEL_FOLDER;
    const char *options[] = {"-arch=sm_90", "--fmad=false", folder, first, second};
    nvrtcProgram program;
    size_t size;
    OK(nvrtcCreateProgram(&program, source, "test", 0, NULL, NULL));
    OK(nvrtcCompileProgram(program, second ? 5 : first ? 4 : 3, options));
    OK(nvrtcGetCUBINSize(program, &size));
    assert_in_range(size, 1, CUBIN_SIZE);
    OK(nvrtcGetCUBIN(program, cubins[module]));
    OK(nvrtcDestroyProgram(&program));
}

static int set_up(void **state __attribute__((unused))) {
    compile(MEMORY, "memory.cu", NULL, NULL);
    compile(ARITHMETIC, "arithmetic.cu", NULL, NULL);
    compile(UNKNOWN, "arithmetic.cu", "-DUNKNOWN", NULL);
    for (int i = 0; i < 4; i++)
        compile(ROW_ROW + i, "products.cu", i / 2 ? "-DA_ORDER=\"col\"" : "-DA_ORDER=\"row\"",
                i % 2 ? "-DB_ORDER=\"col\"" : "-DB_ORDER=\"row\"");
    /* Exact in f16, and their products' sums in f32. */
    for (int i = 0; i < ELEMENTS; i++) {
        a[i] = random_between(-200, 200);
        b[i] = random_between(-200, 200);
    }
    return 0;
}

static void upload(void) {
    OK(cuMemcpyHtoD(call.a, a, sizeof a));
    OK(cuMemcpyHtoD(call.b, b, sizeof b));
}

static void start_child(void) {
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxPushCurrent(context));
    OK(cuMemAlloc(&call.a, sizeof a));
    OK(cuMemAlloc(&call.b, sizeof b));
    OK(cuMemAlloc(&call.c, sizeof c));
    upload();
    child_body();
}

static const char *on_device(void (*body)(void), const char *setting) {
    child_body = body;
    return in_child(start_child, setting, NULL);
}

static CUfunction load(int module, const char *name, CUmodule *loaded) {
    CUfunction function;
    OK(cuModuleLoadData(loaded, cubins[module]));
    OK(cuModuleGetFunction(&function, *loaded, name));
    return function;
}

static CUresult launch(CUfunction function, unsigned blocks, unsigned x, unsigned y,
                       unsigned bytes) {
    return cuLaunchKernel(function, blocks, x == y ? blocks : 1, 1, x, y, 1, bytes, NULL,
                          (void *[]){&call}, NULL);
}

/* With a double of dynamic shared memory for each thread. Fetches c. */
static CUresult run(kernel_t kernel, int n, fault_t fault) {
    CUmodule module;
    call.n = n;
    call.fault = fault;
    stand_in_reset_counters();
    OK(launch(load(kernel.module, kernel.name, &module), kernel.blocks, kernel.x, kernel.y,
              8 * kernel.x));
    return cuMemcpyDtoH(c, call.c, sizeof c);
}

static bool is_product(int m, int n, int k) {
    bool right = true;
    for (int i = 0; i < m * n; i++) {
        double sum = 0;
        for (int l = 0; l < k; l++)
            sum += a[i / n * k + l] * b[l * n + i % n];
        right = right && c[i] == sum;
    }
    return right;
}

DEVICE_TEST(arithmetic_matches_the_host) {
    enum { THREADS = 500 };
    word_t x[THREADS], y[THREADS], expected[THREADS * RESULTS];
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < THREADS; i++)
            mix(x[i] = random_bits(), y[i] = random_bits(), &expected[i * RESULTS]);
        OK(cuMemcpyHtoD(call.a, x, sizeof x));
        OK(cuMemcpyHtoD(call.b, y, sizeof y));
        /* The caller's floating-point environment must not matter, nor change. */
        fesetround(FE_UPWARD);
        feclearexcept(FE_ALL_EXCEPT);
        feenableexcept(FE_ALL_EXCEPT);
        OK(run((kernel_t){ARITHMETIC, "arithmetic", 5, THREADS / 5, 1}, 0, NONE));
        assert_true(fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT));
        fesetenv(FE_DFL_ENV);
        assert_memory_equal((const void *)c, expected, sizeof expected);
    }
}

DEVICE_TEST(bits_move_as_specified) {
    const uint32_t expected[] = {0xab,       0xffffffab, 0xfffffff8, 0x3899aabb,
                                 0xff002288, 0x11223388, 0x00112233, 0xffffffff,
                                 11,         8,          0xaabb8899};
    OK(run((kernel_t){ARITHMETIC, "move_bits", 1, 1, 1}, 0, NONE));
    assert_memory_equal(c, expected, sizeof expected);
}

DEVICE_TEST(halves_round_to_even) {
    const double given[] = {2049, 2051, -0.0, 65519, -65520, 0x1p-25, 0x3p-25, 0x7ffp-25, 1e30};
    const double expected[] = {2048, 2052, -0.0, 65504, -INFINITY, 0, 0x1p-23, 0x1p-14, INFINITY};
    OK(cuMemcpyHtoD(call.a, given, sizeof given));
    OK(run((kernel_t){ARITHMETIC, "round_to_half", 1, COUNT(given), 1}, 0, NONE));
    assert_memory_equal(c, expected, sizeof expected);
}

DEVICE_TEST(every_space_holds_its_values) {
    OK(run((kernel_t){MEMORY, "reverse", 1, 100, 1}, 0, NONE));
    for (int i = 0; i < 100; i++)
        assert_true(c[i] == a[99 - i]);
    assert_true(isnan(c[100]));
    OK(run((kernel_t){MEMORY, "reverse_halves", 1, 32, 1}, 0, NONE));
    for (int i = 0; i < 32; i++)
        assert_true(c[i] == a[i ^ 15]);
    OK(run((kernel_t){MEMORY, "reverse_async", 1, 32, 1}, 50, NONE));
    for (int i = 0; i < 64; i++)
        assert_true(c[63 - i] == (i < 50 ? a[i] : 0));
    OK(run((kernel_t){MEMORY, "spaces", 1, 32, 1}, 7, NONE));
    for (int i = 0; i < 32; i++)
        assert_true(c[i] == 2 * a[i] + 7);
    OK(cuMemsetD8Async(call.c, 0, 4, NULL));
    OK(run((kernel_t){MEMORY, "greatest", 2, 100, 1}, 0, NONE));
    assert_memory_equal(c, &(int){99 << 8 | 99}, sizeof(int));
}

DEVICE_TEST(a_load_may_bring_padding_that_nothing_reads) {
    OK(run((kernel_t){MEMORY, "widened", 1, 32, 1}, 0, NONE));
    assert_memory_equal(c, a, 32 * sizeof *c);
}

DEVICE_TEST(large_allocations_are_cheap) {
    const long before = process_status("VmRSS:");
    OK(cuMemAlloc(&call.a, (size_t)5 << 31));
    for (size_t i = 0; i < 5; i++)
        OK(cuMemcpyHtoD(call.a + (i << 31), &a[i], sizeof *a));
    OK(run((kernel_t){MEMORY, "gather", 1, 5, 1}, 1 << 28, NONE));
    assert_memory_equal(c, a, 5 * sizeof *a);
    assert_true(process_status("VmRSS:") - before < 50000);
}

static void multiply(int number __attribute__((unused)), void *unused __attribute__((unused))) {
    assert_int_equal(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT);
    OK(cuCtxSetCurrent(context));
    OK(run((kernel_t){ROW_ROW, "blocked", SIDE / 64, 16, 16}, SIDE, NONE));
    assert_true(is_product(SIDE, SIDE, SIDE));
    assert_int_equal(stand_in_counters().fmas, SIDE * ELEMENTS);
    for (int rows = 8; rows <= 16; rows += 8)
        for (int wrong = 0; wrong < 2; wrong++) {
            OK(run((kernel_t){ROW_ROW, "mma", 1, 32, 1}, rows, wrong ? WRONG_ORDER : NONE));
            assert_int_equal(is_product(16, 8, 4), !wrong);
            assert_int_equal(stand_in_counters().tensor_fmas, 16 * 8 * 4);
        }
    for (int module = ROW_ROW; module <= COL_COL; module++) {
        OK(run((kernel_t){module, "wmma", 1, 32, 1}, 24, NONE));
        assert_true(is_product(16, 16, 16));
    }
}

DEVICE_TEST(products_are_right_on_a_small_stack) {
    run_on_small_stack(multiply, NULL);
}

static const struct planted {
    kernel_t kernel;
    int n;
    fault_t fault;
    unsigned shift; /* of a, in bytes */
    int code;
    const char *text;
} *planted,
    plants[] = {
        {{MEMORY, "gather", 1, 32, 1},
         1,
         NONE,
         sizeof a - 31 * sizeof *a,
         700,
         "bounds: global read"},
        {{MEMORY, "gather", 1, 32, 1}, 1, NONE, 4, 716, "misaligned: global"},
        {{MEMORY, "greatest", 1, 32, 1}, 0, NONE, 0, 719, "uninitialised: global"},
        {{MEMORY, "greatest", 1, 32, 1}, 0, NO_BARRIER, 0, 719, "race with another thread's write"},
        {{MEMORY, "greatest", 1, 64, 1}, 0, WARP_BARRIER, 0, 719, "write: shared atomic"},
        {{MEMORY, "collide", 2, 32, 1}, 0, NONE, 0, 719, "race of blocks"},
        {{MEMORY, "spaces", 1, 32, 1}, 16, NONE, 0, 700, "out of bounds: local"},
        {{MEMORY, "reverse", 1, 64, 1}, 0, OVERRUN, 0, 700, "out of bounds: shared write"},
        {{MEMORY, "reverse", 1, 64, 1}, 0, NO_STORE, 0, 719, "thread (58, 0, 0)"},
        {{MEMORY, "reverse", 1, 32, 1}, 0, NO_BARRIER, 0, 719, "race with another thread's write"},
        {{MEMORY, "reverse", 1, 64, 1}, 0, WARP_BARRIER, 0, 719, "no barrier after its write"},
        {{MEMORY, "reverse", 1, 64, 1}, 0, EARLY_REUSE, 0, 719, "race with another thread's read"},
        {{MEMORY, "widened", 1, 32, 1}, 0, NO_STORE, 0, 719, "uninitialised, or no barrier"},
        {{MEMORY, "transpose", 1, 32, 32}, 34, NONE, 0, 700, "out of bounds: shared write"},
        {{MEMORY, "diverge", 1, 64, 1}, 16, NONE, 0, 719, "divergent barrier: only lanes 0xffff"},
        {{MEMORY, "diverge", 1, 64, 1}, 32, NONE, 0, 719, "divergent barrier: warp 1"},
        {{MEMORY, "reverse_halves", 1, 32, 1}, 0, NO_BARRIER, 0, 719, "race with another"},
        {{MEMORY, "reverse_halves", 1, 32, 1}, 0, UNSET_REGISTER, 0, 719, "uninitialised register"},
        {{MEMORY, "reverse_async", 1, 32, 1}, 64, LATE_WAIT, 0, 719, "not been waited for"},
        {{MEMORY, "reverse_async", 1, 32, 1}, 64, NO_BARRIER, 0, 719, "race with another"},
        {{ROW_ROW, "mma", 1, 32, 1}, 16, DIVERGENT, 0, 715, "divergent mma"},
        {{ROW_ROW, "wmma", 1, 32, 1}, 20, NONE, 0, 716, "misaligned: wmma"},
};

static void run_planted(void) {
    call.a += planted->shift;
    EXPECT(run(planted->kernel, planted->n, planted->fault), planted->code, planted->text);
    assert_int_equal(cuMemAlloc(&call.a, 8), planted->code);
}

TEST(planted_faults_are_caught_and_stick) {
    for (planted = plants; planted < plants + COUNT(plants); planted++)
        assert_int_equal(count_lines_with(on_device(run_planted, NULL), "PTX line"), 1);
}

DEVICE_TEST(counters_show_the_traffic) {
    for (int stride = 1; stride <= 4; stride *= 2) {
        OK(run((kernel_t){MEMORY, "gather", 3, 64, 1}, stride, NONE));
        const stand_in_counters_t counted = stand_in_counters();
        assert_true(counted.launches == 1 && counted.blocks == 3);
        assert_true(counted.bytes_loaded == 3 * 64 * 8 && counted.bytes_stored == 3 * 64 * 8);
        assert_true(counted.sectors_loaded == 48 * stride && counted.sectors_stored == 48);
    }
    for (int padding = 0; padding < 2; padding++) {
        OK(run((kernel_t){MEMORY, "transpose", 1, 32, 32}, 32 + padding, NONE));
        const stand_in_counters_t counted = stand_in_counters();
        assert_int_equal(counted.bank_conflicts, padding ? 0 : 64 * 15);
        assert_int_equal(counted.wavefronts, 2 * 64 + counted.bank_conflicts);
    }
    /* Unpadded, 8 lines of wmma.load fall in half the banks. */
    OK(run((kernel_t){ROW_ROW, "wmma", 1, 32, 1}, 16, NONE));
    assert_int_equal(stand_in_counters().bank_conflicts, 8);
    OK(run((kernel_t){ROW_ROW, "wmma", 1, 32, 1}, 24, NONE));
    assert_int_equal(stand_in_counters().bank_conflicts, 0);
    assert_int_equal(stand_in_counters().wmma_store_conflicts, 8);
}

DEVICE_TEST(work_waits_until_it_is_forced) {
    CUstream first, second, blocking;
    CUevent event;
    double *pinned;
    OK(cuStreamCreate(&first, CU_STREAM_NON_BLOCKING));
    OK(cuStreamCreate(&second, CU_STREAM_NON_BLOCKING));
    OK(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
    OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    OK(cuMemHostAlloc((void **)&pinned, 4 * sizeof *pinned, 0));
    OK(cuMemcpyAsync(call.c, (uintptr_t)&pinned[0], 8, first));
    OK(cuEventRecord(event, first));
    OK(cuMemcpyAsync((uintptr_t)&pinned[2], call.a, 8, first));
    OK(cuStreamWaitEvent(second, event, 0));
    OK(cuMemcpyAsync((uintptr_t)&pinned[1], call.c, 8, second));
    OK(cuMemcpyAsync((uintptr_t)&pinned[3], call.b, 8, blocking));
    pinned[0] = 5;
    assert_int_equal(cuStreamQuery(second), CUDA_ERROR_NOT_READY);
    assert_true(stand_in_pending() == 4 && isnan(pinned[1]));
    OK(cuStreamQuery(second));
    assert_true(pinned[1] == 5 && isnan(pinned[2]) && isnan(pinned[3]));
    OK(cuMemcpyDtoH(c, call.a, 8));
    assert_true(isnan(pinned[2]) && pinned[3] == b[0]);
    EXPECT(cuMemFreeHost(pinned), CUDA_ERROR_ILLEGAL_ADDRESS, "pending work");
}

DEVICE_TEST(launches_have_limits) {
    CUmodule module;
    assert_int_not_equal(launch(load(MEMORY, "collide", &module), 1, 65, 1, 0), 0);
    CUfunction function = load(MEMORY, "reverse", &module);
    assert_int_not_equal(launch(function, 65536, 1, 1, 0), 0);
    assert_int_not_equal(launch(function, 1, 64, 32, 0), 0);
    assert_int_not_equal(launch(function, 1, 32, 1, 49153), 0);
    const CUfunction_attribute shared = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    assert_int_not_equal(cuFuncSetAttribute(function, shared, 228 << 10), 0);
    OK(cuFuncSetAttribute(function, shared, 49153));
    OK(launch(function, 1, 32, 1, 49153));
    assert_int_equal(cuModuleUnload(module), CUDA_ERROR_ILLEGAL_ADDRESS);
}

DEVICE_TEST(the_unknown_is_rejected) {
    CUmodule module;
    CUstream stream;
    int value;
    EXPECT(cuModuleLoadData(&module, cubins[UNKNOWN]), CUDA_ERROR_INVALID_PTX, "sin.approx");
    assert_int_equal(cuModuleLoadData(&module, ".version"), CUDA_ERROR_INVALID_IMAGE);
    assert_int_not_equal(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_ECC_ENABLED, 0), 0);
    assert_int_not_equal(cuStreamCreate(&stream, 2), 0);
    OK(cuStreamCreate(&stream, 0));
    OK(cuStreamDestroy(stream));
    assert_int_equal(cuStreamSynchronize(stream), CUDA_ERROR_INVALID_HANDLE);
}

DEVICE_TEST(resources_end_with_their_context) {
    unsigned type;
    size_t size;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    OK(cuPointerGetAttributes(2, asked, (void *[]){&type, &size}, call.a + 8));
    assert_true(type == CU_MEMORYTYPE_DEVICE && size == sizeof a);
    OK(run((kernel_t){MEMORY, "gather", 1, 32, 1}, 1, NONE));
    assert_true(stand_in_live().bytes == 3 * sizeof a && stand_in_live().modules == 1);
    int status;
    if (fork() == 0)
        _exit((int)cuCtxSynchronize());
    assert_true(wait(&status) > 0 && WEXITSTATUS(status) == CUDA_ERROR_NOT_INITIALIZED);
    OK(cuDevicePrimaryCtxRelease(0));
    assert_true(stand_in_live().allocations == 0 && stand_in_live().modules == 0);
    OK(cuPointerGetAttributes(2, asked, (void *[]){&type, &size}, call.a + 8));
    assert_true(type == 0 && size == 0);
}

static void be_injected(void) {
    CUmodule module;
    int version;
    assert_int_equal(cuModuleLoadData(&module, cubins[MEMORY]), CUDA_ERROR_NO_BINARY_FOR_GPU);
    stand_in_fail("cuMemAlloc_v2", 2, CUDA_ERROR_OUT_OF_MEMORY);
    for (int i = 1; i <= 3; i++) {
        assert_int_equal(cuMemAlloc(&call.c, 8), i == 2 ? CUDA_ERROR_OUT_OF_MEMORY : 0);
        assert_int_equal(stand_in_failed(), i >= 2);
    }
    assert_int_equal(stand_in_calls("cuMemAlloc_v2"), 6);
    stand_in_fail("*", 1, NVRTC_ERROR_OUT_OF_MEMORY);
    assert_int_equal(nvrtcVersion(&version, &version), NVRTC_ERROR_OUT_OF_MEMORY);
    stand_in_fail("*", 1, CUDA_ERROR_LAUNCH_FAILED);
    for (int i = 0; i < 2; i++)
        assert_int_equal(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
}

static void find_no_device(void) {
    assert_int_equal(cuInit(0), CUDA_ERROR_STUB_LIBRARY);
    assert_int_equal(cuInit(0), CUDA_ERROR_NO_DEVICE);
}

TEST(settings_and_injected_errors_take_effect) {
    assert_string_equal(on_device(be_injected, "XD_EMULATE_ARCH=80"), "");
    in_child(find_no_device, "XD_EMULATE_DEVICES=0", "XD_EMULATE_FAIL=cuInit:1:34", NULL);
}

static void use_cublas(int number, void *unused __attribute__((unused))) {
    cublasHandle_t handle;
    OK(cuCtxSetCurrent(context));
    OK(cublasCreate(&handle));
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    double *x = (double *)call.a, *y = (double *)call.b, *z = (double *)call.c, alpha = 1;
    /* Two rows of a row-major 8 x 5 x 3, as a batch of columns. A fifth caller goes wrong. */
    OK(cublasDgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_T, 5, 1, 3, &alpha, y, 5, 0,
                                 x + 6 * number, 1, 3, &(double){0}, z + 10 * number, 5, 5, 2));
    if (number == 4) {
        assert_int_equal(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 5, 1, 3, &alpha, y, 4, x, 3,
                                     &alpha, z, 5),
                         CUBLAS_STATUS_INVALID_VALUE);
        OK(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 51, 1, 0, &alpha, y, 51, x, 1, &alpha, z,
                       51));
    }
    OK(cublasDestroy(handle));
}

static void share_handle(int number __attribute__((unused)), void *handle) {
    while (!*stand_in_fault())
        cublasSetStream(handle, NULL);
}

DEVICE_TEST(a_cublas_handle_serves_one_thread) {
    cublasHandle_t handle;
    float *x;
    OK(cublasCreate(&handle));
    OK(cuMemHostAlloc((void **)&x, 3 * sizeof *x, 0));
    memcpy(x, (float[]){3, 4, 1}, 3 * sizeof *x);
    OK(cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, 1, 1, 2, &(float){2}, x, 2, x, 2, &(float){-1},
                   x + 2, 1));
    OK(cuStreamSynchronize(NULL));
    assert_true(x[2] == 49);
    run_threads(share_handle, handle, 2);
    expect_text(stand_in_fault(), "two threads");
}

DEVICE_TEST(cublas_multiplies_and_checks) {
    run_threads(use_cublas, NULL, 4);
    assert_true(stand_in_pending() == 4 && stand_in_live().cublas_handles == 0);
    OK(cuMemcpyDtoH(c, call.c, sizeof c));
    assert_true(is_product(8, 5, 3));
    use_cublas(4, NULL);
    assert_int_equal(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_matches_the_host),
        cmocka_unit_test(bits_move_as_specified),
        cmocka_unit_test(halves_round_to_even),
        cmocka_unit_test(every_space_holds_its_values),
        cmocka_unit_test(a_load_may_bring_padding_that_nothing_reads),
        cmocka_unit_test(large_allocations_are_cheap),
        cmocka_unit_test(products_are_right_on_a_small_stack),
        cmocka_unit_test(planted_faults_are_caught_and_stick),
        cmocka_unit_test(counters_show_the_traffic),
        cmocka_unit_test(work_waits_until_it_is_forced),
        cmocka_unit_test(launches_have_limits),
        cmocka_unit_test(the_unknown_is_rejected),
        cmocka_unit_test(resources_end_with_their_context),
        cmocka_unit_test(settings_and_injected_errors_take_effect),
        cmocka_unit_test(a_cublas_handle_serves_one_thread),
        cmocka_unit_test(cublas_multiplies_and_checks),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
