/* The stand-in's driver API and cuBLAS: deferred streams, limits, handles and injected errors. */
#include "tests/support/cuda/selftest/fixture.h"

#include <cublas_v2.h>
#include <math.h>
#include <nvrtc.h>
#include <sys/wait.h>
#include <unistd.h>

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

int test_driver(void) {
    const struct CMUnitTest tests[] = {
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
