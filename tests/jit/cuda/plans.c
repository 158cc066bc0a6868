/* What a plan's run asks of CUDA, its capture in a graph, and the traffic of the stack's kernel. */
#include "tests/jit/cuda/own.h"
#include "tests/lib/stack/fixture.h"

static CUstream stream;

static long copies_allocations_and_waits(void) {
    static const char *const functions[] = {
        "cuMemcpyAsync",    "cuMemAlloc_v2",    "cuMemHostAlloc",     "cuMemFree_v2",
        "cuModuleLoadData", "cuCtxSynchronize", "cuEventSynchronize", "cuStreamSynchronize"};
    long calls = 0;
    for (int i = 0; i < COUNT(functions); i++)
        calls += stand_in_calls(functions[i]);
    return calls;
}

typedef struct {
    sample_stack_t stack;
    xd_gemm_plan_t *plan; /* NULL to run `pointers`, which lie on the device */
    void **pointers[3];
} job_t;

static void queue(const job_t *job) {
    const sample_stack_t *s = &job->stack;
    if (job->plan)
        OK(xd_gemm_plan_run(job->plan, s->bases[0], s->bases[1], s->bases[2]));
    else
        OK(xd_gemm_batch((const void **)job->pointers[0], (const void **)job->pointers[1],
                         job->pointers[2], s->count, dispatch_desc(s->desc, NULL)));
}

/* A run is one launch and nothing else, in a stream and in a graph. */
static void expect_one_launch(job_t *job) {
    CUgraph graph;
    CUgraphExec executable;
    size_t nodes;
    const long before = copies_allocations_and_waits(), launches = stand_in_calls("cuLaunchKernel");
    queue(job);
    assert_int_equal(stand_in_calls("cuLaunchKernel"), launches + 1);
    CU(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    queue(job);
    CU(cuStreamEndCapture(stream, &graph));
    assert_int_equal(copies_allocations_and_waits(), before);
    expect_loop(&job->stack);
    CU(cuGraphGetNodes(graph, NULL, &nodes));
    assert_int_equal(nodes, 1);
    CU(cuGraphInstantiateWithFlags(&executable, graph, 0));
    for (int i = 0; i < 2; i++) {
        CU(cuGraphLaunch(executable, stream));
        expect_loop(&job->stack);
    }
    CU(cuGraphExecDestroy(executable));
    CU(cuGraphDestroy(graph));
}

/* Each block of A and B is loaded once, and C is loaded and stored once for its whole run. Partial
 * sectors at the ends of each request add up to half as much again. */
static void expect_least_traffic(job_t *job) {
    const sample_stack_t *s = &job->stack;
    int64_t inputs = 0, outputs = 0;
    for (const xd_gemm_item_t *item = s->items; item < s->items + s->count; item++) {
        inputs += (item->m + item->n) * item->k * (int64_t)sizeof(double);
        if (item == s->items || item->c != item[-1].c)
            outputs += item->m * item->n * (int64_t)sizeof(double);
    }
    stand_in_reset_counters();
    queue(job);
    expect_loop(&job->stack);
    const stand_in_counters_t counted = stand_in_counters();
    assert_int_equal(counted.bytes_stored, outputs);
    assert_true(32 * counted.sectors_loaded < (inputs + outputs) * 3 / 2);
    assert_int_equal(counted.bank_conflicts, 0);
}

static void run_plans_and_lists(void) {
    use_device(0);
    CU(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    xd_device_use_stream(stream);
    job_t job = {.stack = draw_stack(
                     stack_desc(XD_DATATYPE_F64, "NN", 1, 1),
                     (recipe_t){LIST(23, 23), LIST(23), .blocks = 3, .count = 24, .sorted = true})};
    sample_stack_t *s = &job.stack;
    lists_t lists = lists_of(s);
    const struct index_record *x = lists.indices;
    xd_gemm_plan_t *plans[] = {xd_gemm_plan_stack(s->items, s->count, &s->desc, NULL),
                               xd_gemm_plan_index(&x->a, &x->b, &x->c, sizeof *x, INDEX_BASE,
                                                  s->count, dispatch_desc(s->desc, NULL))};
    for (int i = 0; i < COUNT(plans); i++) {
        assert_non_null(job.plan = plans[i]);
        expect_one_launch(&job);
        if (i == 0)
            expect_least_traffic(&job);
        const long allocations = stand_in_live().allocations;
        xd_gemm_plan_release(job.plan);
        assert_int_equal(stand_in_live().allocations, allocations - 1);
    }
    job.plan = NULL;
    for (int i = 0; i < 3; i++)
        job.pointers[i] =
            (void **)uploaded((void *)lists.pointers[i], (size_t)s->count * sizeof(void *));
    expect_one_launch(&job);
    free_lists(&lists);
    free_stack(s);
}

TEST(a_run_is_its_launches_and_can_be_captured) {
    in_fixture(run_plans_and_lists, NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_run_is_its_launches_and_can_be_captured)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
