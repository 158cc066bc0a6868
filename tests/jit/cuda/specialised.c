/* The kernels of solves and bound operands, where the stand-in is needed: their probes, their
 * traffic, graphs, and failures of the driver. */
#include "tests/jit/cuda/own.h"
#include "tests/jit/gpu/fixture/inject.h"

enum { N = 4, ITEMS = 32, WIDTH = 8, BLOCK = N * WIDTH };

static const xd_solve_desc_t lu = {sizeof lu, XD_SOLVE_GETRF, XD_DATATYPE_F64,
                                   N,         .lda = N,       .placement = XD_PLACEMENT_CUDA};
static const double doubling[N * N] = {[0] = 2, [5] = 2, [10] = 2, [15] = 2},
                                 dense[N * N] = {1, 2, 3, 4, 5, 6, 7, 8, 9};

static const xd_gemm_config_t *product(void) {
    return dispatch_desc(
        desc_of(shape_of(XD_DATATYPE_F64, "NN", WIDTH, N, N, 0, 1, 0), XD_PLACEMENT_CUDA), NULL);
}

typedef struct {
    double x[ITEMS * BLOCK], y[ITEMS * BLOCK], a[ITEMS * N * N];
    int ipiv[ITEMS * N], info[ITEMS];
} arrays_t;

static arrays_t host, *device;
static const xd_solve_config_t *solve;
static xd_gemm_packed_t *packed;

/* Each A is `scale` times the matrix that reverses the rows. */
static void write_arrays(double scale) {
    memset(&host, 0, sizeof host);
    for (int i = 0; i < ITEMS * BLOCK; i++)
        host.x[i] = scale * i;
    for (int j = 0; j < ITEMS * N; j++)
        host.a[j * N + N - 1 - j % N] = scale;
    OK(xd_device_write(device, &host, sizeof host));
}

static xd_status_t queue_operator(void) {
    return xd_gemm_strided_packed(packed, device->x, BLOCK, device->y, BLOCK, ITEMS);
}

static xd_status_t queue_lu(void) {
    return xd_solve_strided(device->a, N * N, device->ipiv, NULL, 0, device->info, ITEMS, solve);
}

static void expect_results(double scale) {
    OK(xd_device_read(&host, device, sizeof host));
    for (int i = 0; i < ITEMS * BLOCK; i++)
        assert_true(host.y[i] == 2 * scale * i);
    for (int j = 0; j < ITEMS * N; j++)
        assert_true(host.a[j * N + j % N] == scale && host.ipiv[j] == (j % N % 3 ? 3 : 4));
}

/* Each byte is read once and written once, in whole sectors. */
static void count_traffic(void) {
    write_arrays(1);
    OK(xd_device_wait(XD_PLACEMENT_CUDA));
    stand_in_reset_counters();
    OK(queue_operator());
    OK(queue_lu());
    expect_results(1);
    const stand_in_counters_t counted = stand_in_counters();
    assert_int_equal(counted.launches, 2);
    assert_int_equal(32 * counted.sectors_loaded, sizeof host.x + sizeof host.a);
    assert_int_equal(32 * counted.sectors_stored, sizeof host - sizeof host.x);
    assert_int_equal(counted.bank_conflicts, 0);
}

static void capture_and_replay(void) {
    CUstream stream;
    CUgraph graph;
    CUgraphExec executable;
    const xd_gemm_config_t *config = product();
    CU(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    xd_device_use_stream(stream);
    const stand_in_live_t before = stand_in_live();
    CU(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(queue_operator());
    OK(queue_lu());
    assert_null(xd_gemm_bind_b(config, doubling));
    expect_text(xd_last_error(), "capturing a graph");
    CU(cuStreamEndCapture(stream, &graph));
    const stand_in_live_t after = stand_in_live();
    assert_memory_equal(&before, &after, sizeof before);
    assert_int_equal(stand_in_pending(), 0);
    CU(cuGraphInstantiateWithFlags(&executable, graph, 0));
    for (int scale = 2; scale <= 3; scale++) {
        write_arrays(scale);
        CU(cuGraphLaunch(executable, stream));
        expect_results(scale);
    }
}

static void fail_calls(void) {
    for (int nth = 1, failures = 1; failures > 0; nth++) {
        failures = 0;
        write_arrays(nth);
        for (int i = 0; i < 2; i++) {
            inject(nth, FAILURE);
            const xd_status_t status = (i ? queue_lu : queue_operator)();
            assert_true(status == XD_OK || injected());
            failures += injected();
            inject(0, FAILURE);
            if (status != XD_OK) /* then it has queued nothing */
                OK((i ? queue_lu : queue_operator)());
        }
        expect_results(nth);
    }
}

static void release_everything(void) {
    const stand_in_live_t before = stand_in_live();
    xd_gemm_packed_t *with_table = xd_gemm_bind_b(product(), dense);
    assert_int_equal(stand_in_live().allocations, before.allocations + 1);
    OK(xd_gemm_call_packed(with_table, device->x, device->y));
    xd_gemm_release_packed(with_table);
    xd_gemm_release_packed(packed);
    assert_int_equal(stand_in_live().allocations, before.allocations);
    assert_int_equal(stand_in_live().modules, before.modules - 1);
}

/* In one process, since each kernel takes a while to compile. */
static void use_both(void) {
    use_device(0);
    device = xd_device_alloc(XD_PLACEMENT_CUDA, sizeof *device);
    solve = xd_solve_dispatch(&lu, NULL);
    packed = xd_gemm_bind_b(product(), doubling);
    assert_true(device && solve && packed);
    count_traffic();
    capture_and_replay();
    fail_calls();
    release_everything();
}

TEST(calls_are_coalesced_capturable_and_traced) {
    const char *trace = in_fixture(use_both, "XD_REQUIRE_TIER=cuda-f64", "XD_GEMM_PRINT=1");
    expect_text(trace, "event=promote kind=getrf");
    expect_text(trace, "event=promote op=bound_b");
    assert_true(count_lines_with(trace, "tier=cuda-f64 items=32") >= 4);
}

static void dispatch_a_bad_solve(void) {
    assert_null(xd_solve_dispatch(&lu, NULL));
    expect_text(xd_last_error(), "the probe did not get the CPU's bits");
    assert_int_equal(stand_in_live().modules, 0);
    xd_solve_desc_t narrow = lu;
    narrow.datatype = XD_DATATYPE_F32;
    assert_null(xd_solve_dispatch(&narrow, NULL));
    expect_text(xd_last_error(), "XD_REQUIRE_TIER");
}

/* A dense operand still has the GEMM's kernel. */
static void bind_to_a_bad_kernel(void) {
    assert_null(xd_gemm_bind_b(product(), (double[N * N]){0.1, 0.7}));
    expect_text(xd_last_error(), "the probe did not get the CPU's bits");
    packed = xd_gemm_bind_b(product(), dense);
    device = xd_device_alloc(XD_PLACEMENT_CUDA, sizeof *device);
    write_arrays(1);
    OK(queue_operator());
    OK(xd_device_read(&host, device, sizeof host));
    assert_true(host.y[0] == 2 * WIDTH + 3 * 2 * WIDTH + 4 * 3 * WIDTH);
    xd_gemm_release_packed(packed);
}

TEST(the_probes_reject_bad_kernels) {
    fixture.bad_shader = "solve.cu";
    expect_text(in_fixture(dispatch_a_bad_solve, "XD_REQUIRE_TIER=cuda-f64", NULL),
                "event=refuse kind=getrf");
    fixture.bad_shader = "operator.cu";
    expect_text(in_fixture(bind_to_a_bad_kernel, "XD_REQUIRE_TIER=cuda-f64", NULL),
                "event=refuse op=bound_b");
    fixture.bad_shader = NULL;
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(calls_are_coalesced_capturable_and_traced),
                                       cmocka_unit_test(the_probes_reject_bad_kernels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
