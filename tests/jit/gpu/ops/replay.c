/* A graph with every kind of call gives the bits of the same calls made directly. It asks nothing
 * of the stand-in, and so also runs on a real driver. */
#include "tests/jit/cuda/driver.h"
#include "tests/support/gemm/mirror.h"

enum { N = 5, BLOCK = N * N, ITEMS = 9 };

typedef struct {
    double a[ITEMS * BLOCK], b[ITEMS * BLOCK], c[ITEMS * BLOCK], applied[ITEMS * BLOCK];
    int index[ITEMS], ipiv[ITEMS * N], info[ITEMS];
} arrays_t;

static arrays_t *device;
static xd_gemm_desc_t desc;
static xd_gemm_item_t items[ITEMS];
static const xd_gemm_config_t *product;
static const xd_solve_config_t *solve;
static xd_gemm_plan_t *plan;
static xd_gemm_packed_t *bound;

static void build_kernels(void) {
    desc = desc_of(shape_of(XD_DATATYPE_F64, "NN", N, N, N, 0, 0.5, 1), XD_PLACEMENT_CUDA);
    desc.accuracy = XD_ACCURACY_REPRODUCIBLE;
    for (int64_t i = 0; i < ITEMS; i++)
        items[i] =
            (xd_gemm_item_t){N, N, N, .a = i * BLOCK, .b = i / 2 * BLOCK, .c = i % 4 * BLOCK};
    product = dispatch_desc(desc, NULL);
    plan = xd_gemm_plan_stack(items, ITEMS, &desc, NULL);
    bound = xd_gemm_bind_b(product, (double[BLOCK]){0.3, 0.7, [8] = -1.1, [BLOCK - 1] = 2});
    solve = xd_solve_dispatch(&(xd_solve_desc_t){sizeof(xd_solve_desc_t), XD_SOLVE_GESV,
                                                 XD_DATATYPE_F64, N, 1, N, N,
                                                 .placement = XD_PLACEMENT_CUDA},
                              NULL);
    device = xd_device_alloc(XD_PLACEMENT_CUDA, sizeof *device);
    OK(plan && bound && solve && device ? XD_OK : XD_ERROR_UNAVAILABLE);
}

/* Each call reads what the one before it has written. */
static void queue_calls(const int host_index[]) {
    arrays_t *d = device;
    OK(xd_device_zero(d->c, sizeof d->c));
    OK(xd_gemm_strided(d->a, BLOCK, d->b, BLOCK, d->c, BLOCK, ITEMS, product));
    OK(xd_gemm_plan_run(plan, d->a, d->b, d->c));
    OK(xd_gemm_stack(d->b, d->a, d->c, items, ITEMS, &desc, NULL));
    for (int i = 0; i < 2; i++) {
        const int *index = i ? d->index : host_index;
        OK(xd_gemm_index(d->a, index, d->b, index, d->c, index, sizeof *index, 0, ITEMS, product));
    }
    OK(xd_gemm_strided_packed(bound, d->c, BLOCK, d->applied, BLOCK, ITEMS));
    OK(xd_solve_strided(d->c, BLOCK, d->ipiv, d->applied, BLOCK, d->info, ITEMS, solve));
    OK(xd_device_copy(d->a, d->applied, sizeof d->a));
}

static void draw(arrays_t *x) {
    memset(x, 0, sizeof *x);
    for (int i = 0; i < ITEMS * BLOCK; i++) {
        x->a[i] = random_between(-999, 999) / 777.0;
        x->b[i] = random_between(-999, 999) / 777.0;
        x->index[i / BLOCK] = (ITEMS - 1 - i / BLOCK) * BLOCK;
    }
}

TEST(a_graph_replays_every_kind_of_call) {
    static arrays_t given, direct, replayed;
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    CUstream stream = use_new_stream();
    build_kernels();
    for (int round = 0; round < 2; round++) {
        draw(&given);
        OK(xd_device_write(device, &given, sizeof given));
        queue_calls(given.index);
        OK(xd_device_read(&direct, device, sizeof direct));
        assert_true(direct.a[0] != given.a[0]);
        if (round == 0) {
            CU(cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
            queue_calls(given.index);
            CU(cuStreamEndCapture, stream, &graph);
            CU(cuGraphInstantiateWithFlags, &executable, graph, 0);
            CU(cuGraphDestroy, graph);
        }
        OK(xd_device_write(device, &given, sizeof given));
        CU(cuGraphLaunch, executable, stream);
        OK(xd_device_read(&replayed, device, sizeof replayed));
        assert_memory_equal(&replayed, &direct, sizeof direct);
    }
    CU(cuGraphExecDestroy, executable);
    xd_gemm_plan_release(plan);
    xd_gemm_release_packed(bound);
    OK(xd_device_free(device));
}

int main(void) {
    if (xd_device_wait(XD_PLACEMENT_CUDA) != XD_OK) {
        printf("SKIP graphs on CUDA: %s\n", xd_last_error());
        return 77;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_graph_replays_every_kind_of_call)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
