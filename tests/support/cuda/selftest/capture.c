/* The stand-in's stream capture and graphs. */
#include "tests/support/cuda/selftest/fixture.h"

static CUstream origin, side;
static CUevent event;
static CUgraph graph;

static void begin(CUstreamCaptureMode mode) {
    if (!origin) {
        OK(cuStreamCreate(&origin, CU_STREAM_DEFAULT));
        OK(cuStreamCreate(&side, CU_STREAM_NON_BLOCKING));
        OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    }
    OK(cuStreamBeginCapture(origin, mode));
}

static void order(CUstream first, CUstream second) {
    OK(cuEventRecord(event, first));
    OK(cuStreamWaitEvent(second, event, 0));
}

static void count_destruction(void *count) {
    ++*(int *)count;
}

DEVICE_TEST(a_graph_runs_at_each_launch) {
    CUgraphExec executable;
    CUuserObject object;
    int destroyed = 0;
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    OK(cuMemcpyAsync(call.c, call.a, 8, origin));
    order(origin, side);
    OK(cuMemcpyAsync(call.a, call.b, 8, side));
    order(side, origin);
    OK(cuStreamEndCapture(origin, &graph));
    assert_int_equal(stand_in_pending(), 0);
    OK(cuUserObjectCreate(&object, &destroyed, count_destruction, 1,
                          CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    OK(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    OK(cuGraphDestroy(graph));
    for (int i = 0; i < 2; i++) {
        OK(cuGraphLaunch(executable, origin));
        OK(cuMemcpyDtoH(c, call.c, 8));
        assert_true(c[0] == (i ? b[0] : a[0]) && !destroyed);
    }
    OK(cuMemFree(call.b));
    EXPECT(cuGraphLaunch(executable, origin), CUDA_ERROR_ILLEGAL_ADDRESS, "has been freed");
}

/* Expects that a call has failed with `error` and invalidated the capture. Begins another. */
static void expect_invalidated(CUresult result, CUresult error) {
    CUstreamCaptureStatus status;
    assert_int_equal(result, error);
    OK(cuStreamIsCapturing(origin, &status));
    assert_int_equal(status, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
    assert_int_equal(cuMemsetD8Async(call.c, 0, 8, origin), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    assert_int_equal(cuStreamEndCapture(origin, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    assert_null(graph);
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
}

static void allocate_elsewhere(int number, void *result) {
    CUdeviceptr address;
    (void)number;
    OK(cuCtxSetCurrent(context));
    *(CUresult *)result = cuMemAlloc(&address, 8);
}

DEVICE_TEST(forbidden_calls_invalidate_a_capture) {
    const CUresult unsupported = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    CUdeviceptr address;
    CUresult result;
    assert_int_equal(cuStreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL), unsupported);
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    expect_invalidated(cuStreamSynchronize(origin), unsupported);
    expect_invalidated(cuStreamQuery(origin), unsupported);
    expect_invalidated(cuCtxSynchronize(), unsupported);
    expect_invalidated(cuMemAlloc(&address, 8), unsupported);
    run_threads(allocate_elsewhere, &result, 1);
    expect_invalidated(result, unsupported);
    expect_invalidated(cuMemcpyDtoH(c, call.a, 8), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    OK(cuEventRecord(event, side));
    expect_invalidated(cuStreamWaitEvent(origin, event, 0), CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    OK(cuEventRecord(event, origin));
    expect_invalidated(cuEventQuery(event), CUDA_ERROR_CAPTURED_EVENT);
    order(origin, side);
    expect_invalidated(cuStreamEndCapture(side, &graph), CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    order(origin, side);
    OK(cuMemsetD8Async(call.c, 0, 8, side));
    assert_int_equal(cuStreamEndCapture(origin, &graph), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);

    begin(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    run_threads(allocate_elsewhere, &result, 1);
    OK(result);
    OK(cuThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED}));
    OK(cuMemAlloc(&address, 8));
    OK(cuStreamBeginCapture(side, CU_STREAM_CAPTURE_MODE_RELAXED));
    OK(cuEventRecord(event, side));
    expect_invalidated(cuStreamWaitEvent(origin, event, 0), CUDA_ERROR_STREAM_CAPTURE_MERGE);
}

int test_capture(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_runs_at_each_launch),
        cmocka_unit_test(forbidden_calls_invalidate_a_capture),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
