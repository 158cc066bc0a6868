/* Captures cuBLAS's products in a graph, and replays them. It opens the driver as xd
 * does, so that it runs on hardware too; graphs.c has the cases that need the stand-in. */
#include "tests/jit/cuda/driver.h"
#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/pinned.h"

enum { M = 13, N = 5, K = 23, ITEMS = 4 };

/* The first two items are a strided batch, and the others a list. */
static CUgraphExec capture(CUstream stream, const xd_gemm_config_t *config, char *const x[3]) {
    const int index[][3] = {{3 * M * K, 3 * K * N, 3 * M * N}, {2 * M * K, 2 * K * N, 2 * M * N}};
    CUgraph graph;
    CUgraphExec executable;
    CU(cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    OK(xd_gemm_strided(x[0], M * K, x[1], K * N, x[2], M * N, 2, config));
    OK(xd_gemm_index(x[0], &index[0][0], x[1], &index[0][1], x[2], &index[0][2], sizeof *index, 0,
                     2, config));
    assert_string_equal(xd_last_tier(), pinned_tier());
    expect_error(xd_device_wait(XD_PLACEMENT_CUDA), XD_ERROR_UNAVAILABLE, "capturing a graph");
    CU(cuStreamEndCapture, stream, &graph);
    CU(cuGraphInstantiateWithFlags, &executable, graph, 0);
    CU(cuGraphDestroy, graph);
    return executable;
}

TEST(a_graph_multiplies_what_the_operands_hold_at_its_launch) {
    const xd_gemm_shape_t shape = shape_of(XD_DATATYPE_F64, "NN", M, N, K, 0, 0.75, 1);
    const xd_gemm_config_t *config = dispatch_desc(desc_of(shape, XD_PLACEMENT_CUDA), NULL);
    CUstream stream = use_new_stream();
    char *x[3];
    for (int i = 0; i < 3; i++)
        x[i] = xd_device_alloc(XD_PLACEMENT_CUDA, sizeof(double[ITEMS][M * K]));
    CUgraphExec executable = capture(stream, config, x);
    for (int launch = 0; launch < 2; launch++) {
        problem_t pool = pool_create(shape, ITEMS);
        const matrix_t *const operands[] = {&pool.a, &pool.b, &pool.c};
        for (int i = 0; i < 3; i++)
            OK(xd_device_write(x[i], operands[i]->data, extent_of(operands[i])));
        CU(cuGraphLaunch, executable, stream);
        OK(xd_device_read(pool.c.data, x[2], extent_of(&pool.c)));
        for (int i = 0; i < ITEMS; i++) {
            const problem_t item = pool_item(&pool, i);
            expect_right(&item);
        }
        problem_free(&pool);
    }
    CU(cuGraphExecDestroy, executable);
    for (int i = 0; i < 3; i++)
        OK(xd_device_free(x[i]));
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_multiplies_what_the_operands_hold_at_its_launch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
