/* xd's calls, captured in CUDA graphs and replayed. */
#include "tests/jit/cuda/own.h"

#include "jit/gpu/device/lease.h"

#include <pthread.h>

enum { ITEMS = 5, M = 7, N = 5, K = 3 };

static CUstream stream;
static problem_t pool;
static double *a, *b, *c;
static const xd_gemm_config_t *config;

/* Leaves xd with leases whose marks were recorded outside any capture. */
static void set_up(void) {
    use_device(0);
    pool = pool_create(shape_of(XD_DATATYPE_F64, "NN", M, N, K, 0, 0.7, 1), ITEMS);
    a = own_copy(&pool.a), b = own_copy(&pool.b), c = own_copy(&pool.c);
    config = dispatch_desc(desc_of(pool.shape, XD_PLACEMENT_CUDA), NULL);
    CU(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    xd_device_use_stream(stream);
}

static void begin(void) {
    CU(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

/* Ends the capture, which must have run nothing and have `nodes` nodes. */
static CUgraphExec end(size_t nodes) {
    CUgraph graph;
    CUgraphExec executable;
    size_t found;
    CU(cuStreamEndCapture(stream, &graph));
    assert_int_equal(stand_in_pending(), 0);
    CU(cuGraphGetNodes(graph, NULL, &found));
    assert_int_equal(found, nodes);
    CU(cuGraphInstantiateWithFlags(&executable, graph, 0));
    CU(cuGraphDestroy(graph));
    return executable;
}

/* Gives the pool fresh values, launches the graph, and expects one product of each item. */
static void replay(CUgraphExec executable) {
    const xd_gemm_shape_t shape = pool.shape;
    problem_free(&pool);
    pool = pool_create(shape, ITEMS);
    OK(xd_device_write(a, pool.a.data, extent_of(&pool.a)));
    OK(xd_device_write(b, pool.b.data, extent_of(&pool.b)));
    OK(xd_device_write(c, pool.c.data, extent_of(&pool.c)));
    CU(cuGraphLaunch(executable, stream));
    OK(xd_device_read(pool.c.data, c, extent_of(&pool.c)));
    for (int i = 0; i < ITEMS; i++) {
        const problem_t item = pool_item(&pool, i);
        expect_right_as(&item, (subject_t){.exact = false});
    }
}

static long allocations_and_waits(void) {
    static const char *const functions[] = {
        "cuMemAlloc_v2",    "cuMemHostAlloc",     "cuMemFree_v2",        "cuMemFreeHost",
        "cuStreamCreate",   "cuEventCreate",      "cublasCreate_v2",     "cuModuleLoadData",
        "cuCtxSynchronize", "cuEventSynchronize", "cuStreamSynchronize", "cuEventQuery"};
    long calls = 0;
    for (int i = 0; i < COUNT(functions); i++)
        calls += stand_in_calls(functions[i]);
    return calls;
}

static void queue_products(void) {
    OK(xd_gemm_call(config, a, b, c));
    OK(xd_gemm_strided(a + M * K, M * K, b + K * N, K * N, c + M * N, M * N, ITEMS - 1, config));
    assert_string_equal(xd_last_tier(), subject().tier);
}

static void capture_products(void) {
    set_up();
    const long before = allocations_and_waits();
    begin();
    queue_products();
    assert_int_equal(allocations_and_waits(), before);
    CUgraphExec executable = end(2);
    replay(executable);
    replay(executable);
}

static void repeat_products(void) {
    set_up();
    queue_products();
    const long before = allocations_and_waits();
    queue_products();
    assert_int_equal(allocations_and_waits(), before);
}

TEST(a_settled_call_neither_allocates_nor_waits) {
    in_fixture(capture_products, "XD_REQUIRE_TIER=cuda-f64", "XD_PROFILE=1");
    in_fixture(capture_products, "XD_REQUIRE_TIER=cublas", NULL);
    in_fixture(repeat_products, "XD_REQUIRE_TIER=cublas", NULL);
}

/* Queues `count` items in reverse order, from item `first` on, and then spoils the lists. */
static void queue_list(int first, int count) {
    int index[ITEMS][3];
    for (int i = 0, item = first + count - 1; i < count; i++, item--)
        memcpy(index[i], (int[]){item * M * K, item * K * N, item * M * N}, sizeof *index);
    OK(xd_gemm_index(a, &index[0][0], b, &index[0][1], c, &index[0][2], sizeof *index, 0, count,
                     config));
    explicit_bzero(index, sizeof index);
}

static CUgraphExec capture_lists(void) {
    begin();
    queue_list(0, 2);
    queue_list(2, ITEMS - 2);
    return end(4);
}

static void keep_lists(void) {
    set_up();
    queue_list(0, ITEMS); /* gives the lease a table, which the graph must not use */
    OK(xd_device_wait(XD_PLACEMENT_CUDA));
    CUgraphExec executable = capture_lists();
    queue_list(1, 3); /* its table must not replace the graph's */
    replay(executable);
    OK(xd_device_free(xd_device_alloc(XD_PLACEMENT_CUDA, 8)));
    replay(executable);

    const stand_in_live_t with_graph = stand_in_live();
    CU(cuGraphExecDestroy(executable));
    const long before = allocations_and_waits();
    executable = capture_lists();
    assert_int_equal(allocations_and_waits(), before);
    replay(executable);
    CU(cuGraphExecDestroy(executable));
    OK(xd_device_free(xd_device_alloc(XD_PLACEMENT_CUDA, 8)));
    assert_int_equal(stand_in_live().allocations, with_graph.allocations - 2);
    assert_int_equal(stand_in_live().pinned_allocations, with_graph.pinned_allocations - 2);
}

TEST(a_graph_owns_its_copy_of_the_lists) {
    in_fixture(keep_lists, "XD_REQUIRE_TIER=cuda-f64", NULL);
}

static void fork_and_refuse(void) {
    set_up();
    CUstream side;
    double host = 0;
    CU(cuStreamCreate(&side, CU_STREAM_NON_BLOCKING));
    begin();
    xd_event_t *forked = xd_event_record(XD_PLACEMENT_CUDA);
    xd_device_use_stream(side);
    OK(xd_event_follow(forked));
    queue_products();
    xd_event_t *done = xd_event_record(XD_PLACEMENT_CUDA);
    xd_device_use_stream(stream);
    OK(xd_event_follow(done));
    expect_error(xd_device_wait(XD_PLACEMENT_CUDA), XD_ERROR_UNAVAILABLE, "capturing a graph");
    expect_error(xd_device_read(&host, c, sizeof host), XD_ERROR_UNAVAILABLE, "capturing a graph");

    problem_t on_host = problem_create(pool.shape, AT_END);
    checked_call(&on_host, dispatch(pool.shape, NULL));
    assert_string_equal(xd_last_tier(), "cublas");
    problem_free(&on_host);

    replay(end(2));
    xd_event_release(forked);
    xd_event_release(done);
}

TEST(other_calls_leave_a_capture_valid) {
    in_fixture(fork_and_refuse, "XD_REQUIRE_TIER=cublas", NULL);
}

static void use_the_default_stream(void) {
    set_up();
    begin();
    xd_device_use_stream(NULL);
    expect_error(xd_gemm_call(config, a, b, c), XD_ERROR_UNAVAILABLE, "the default stream");
    expect_error(xd_device_zero(c, sizeof *c), XD_ERROR_UNAVAILABLE, "the default stream");
    expect_error(xd_device_wait(XD_PLACEMENT_CUDA), XD_ERROR_UNAVAILABLE, "the default stream");
    xd_device_use_stream(stream);
    queue_products();
    CUgraphExec executable = end(2);
    xd_device_use_stream(NULL);
    replay(executable);
}

TEST(the_default_stream_is_refused_while_a_blocking_one_captures) {
    in_fixture(use_the_default_stream, "XD_REQUIRE_TIER=cublas", NULL);
}

static atomic_bool lease_is_held;

/* Holds the only lease that has a cuBLAS handle, for a while. */
static void *hold_the_handle(void *unused) {
    xd_device_scope_t scope;
    xd_reason_t reason;
    assert_true(xd_device_enter(tested_device(), &scope, &reason));
    xd_lease_t *lease = xd_lease_take(tested_device(), XD_LEASE_OWN, &reason);
    assert_true(lease && lease->queue.library && stand_in_live().cublas_handles == 1);
    lease_is_held = true;
    sleep_microseconds(200000);
    xd_lease_return(lease, true);
    xd_device_leave(&scope);
    return unused;
}

static void capture_beside_another_thread(void) {
    pthread_t holder;
    set_up();
    assert_int_equal(pthread_create(&holder, NULL, hold_the_handle, NULL), 0);
    while (!lease_is_held)
        sleep_microseconds(100);
    begin();
    queue_products();
    pthread_join(holder, NULL);
    assert_int_equal(stand_in_live().cublas_handles, 1);
    replay(end(2));
}

TEST(a_capture_creates_no_cublas_handle) {
    in_fixture(capture_beside_another_thread, "XD_REQUIRE_TIER=cublas", NULL);
}

/* One long row is cut into chunks, whose partial sums need a buffer. */
static void capture_gemv(void) {
    enum { COLS = 3000 };
    static double row[COLS];
    double sum = 0;
    use_device(0);
    CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    xd_device_use_stream(stream);
    double *x = xd_device_alloc(XD_PLACEMENT_CUDA, sizeof row + sizeof sum), *y = x + COLS;
    OK(xd_device_zero(x, sizeof row));
    OK(xd_dot(XD_PLACEMENT_CUDA, XD_DATATYPE_F64, COLS, x, 1, x, 1, &sum));
    for (int i = 0; i < COLS; i++)
        row[i] = 2;
    begin();
    OK(xd_device_write(x, row, sizeof row));
    OK(xd_gemv(XD_PLACEMENT_CUDA, XD_DATATYPE_F64, 'N', 1, COLS, NULL, x, 1, x, 1, NULL, y, 1));
    expect_error(xd_dot(XD_PLACEMENT_CUDA, XD_DATATYPE_F64, COLS, x, 1, x, 1, &sum),
                 XD_ERROR_UNAVAILABLE, "capturing a graph");
    memset(row, 0, sizeof row);
    CU(cuGraphLaunch(end(3), stream));
    OK(xd_device_read(&sum, y, sizeof sum));
    assert_true(sum == 4 * COLS);
}

TEST(a_graph_owns_its_partial_sums) {
    in_fixture(capture_gemv, NULL, NULL);
}

static void fail_in_turn(void) {
    set_up();
    const int index[] = {0, 0};
    int nth = 0;
    do {
        begin();
        stand_in_fail("*", ++nth, CUDA_ERROR_OUT_OF_MEMORY);
        const xd_status_t status = xd_gemm_index(a, index, b, index, c, index, 4, 0, 2, config);
        stand_in_fail(NULL, 0, 0);
        assert_true(status == XD_OK || (stand_in_failed() && status == XD_ERROR_MEMORY));
        CUgraph graph;
        CU(cuStreamEndCapture(stream, &graph));
        CU(cuGraphDestroy(graph));
    } while (stand_in_failed());
    assert_true(nth > 10);
    replay(capture_lists());
}

TEST(a_failed_call_leaves_a_capture_valid) {
    in_fixture(fail_in_turn, "XD_REQUIRE_TIER=cuda-f64", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_settled_call_neither_allocates_nor_waits),
        cmocka_unit_test(a_graph_owns_its_copy_of_the_lists),
        cmocka_unit_test(a_graph_owns_its_partial_sums),
        cmocka_unit_test(other_calls_leave_a_capture_valid),
        cmocka_unit_test(the_default_stream_is_refused_while_a_blocking_one_captures),
        cmocka_unit_test(a_capture_creates_no_cublas_handle),
        cmocka_unit_test(a_failed_call_leaves_a_capture_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
