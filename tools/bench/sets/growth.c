/* The set "growth": how the time and memory of a job grow when it is ten times as large. Each job
 * runs from a cold start in a process of its own, operands included. */
#include "sets.h"

#include "../../common/common.h"
#include "../harness/cost.h"
#include "../harness/report.h"

#include <stdlib.h>

enum { ROUNDS = 3, N = 5, BLOCK = N * N };

static double *filled(int64_t count) {
    double *x = allocate((size_t)count * sizeof *x);
    for (int64_t i = 0; i < count; i++)
        x[i] = random_real();
    return x;
}

/* The items update random blocks of C, eight each on average. */
static void plan_a_stack(int scale) {
    const int count = scale * 200000, blocks = count / 8;
    double *pool = filled((int64_t)blocks * BLOCK), *c = filled((int64_t)blocks * BLOCK);
    xd_gemm_item_t *items = allocate((size_t)count * sizeof *items);
    for (int i = 0; i < count; i++) {
        const int64_t a = random_below(blocks), b = random_below(blocks), to = random_below(blocks);
        items[i] = (xd_gemm_item_t){N, N, 1 + i % N, a * BLOCK, b * BLOCK, to * BLOCK};
    }
    const xd_gemm_desc_t desc = desc_of(make_shape(XD_DATATYPE_F64, "NN", N, N, N, 0, 1, 1));
    xd_gemm_plan_t *plan = xd_gemm_plan_stack(items, count, &desc, NULL);
    require(plan && xd_gemm_plan_run(plan, pool, pool, c) == XD_OK);
    xd_gemm_plan_release(plan);
    free(items), free(pool), free(c);
}

static void solve_a_batch(int scale) {
    const int64_t count = (int64_t)scale * 200000;
    double *a = filled(count * BLOCK), *b = filled(count * N);
    int *info = allocate((size_t)count * (1 + N) * sizeof *info);
    const xd_solve_desc_t desc = {sizeof desc, XD_SOLVE_GESV, XD_DATATYPE_F64, N, 1, N, .ldb = N};
    const xd_solve_config_t *config = xd_solve_dispatch(&desc, NULL);
    require(config && xd_solve_strided(a, BLOCK, info + count, b, N, info, count, config) == XD_OK);
    free(info), free(a), free(b);
}

/* An operator with `rows` rows of 5 nonzeros is bound, and applied to `blocks` blocks. */
static void apply_an_operator(int rows, int blocks) {
    enum { COLS = 500, WIDTH = 16 };
    const int64_t in_block = (int64_t)WIDTH * COLS, out_block = (int64_t)WIDTH * rows;
    double *matrix = allocate((size_t)rows * COLS * sizeof *matrix),
           *in = filled(blocks * in_block), *out = filled(blocks * out_block);
    for (int64_t i = 0; i < (int64_t)5 * rows; i++)
        matrix[i / 5 * COLS + random_below(COLS)] = random_real();
    const xd_gemm_config_t *config = xd_gemm_dispatch(XD_DATATYPE_F64, 'N', 'N', WIDTH, rows, COLS,
                                                      WIDTH, COLS, WIDTH, NULL, NULL, NULL);
    xd_gemm_packed_t *bound = config ? xd_gemm_bind_b(config, matrix) : NULL;
    require(bound && xd_gemm_strided_packed(bound, in, in_block, out, out_block, blocks) == XD_OK);
    xd_gemm_release_packed(bound);
    free(matrix), free(in), free(out);
}

static void bind_a_tall_operator(int scale) {
    apply_an_operator(scale * 10000, 1);
}

static void stream_through_an_operator(int scale) {
    apply_an_operator(500, scale * 400);
}

static cost_t median_cost(void (*job)(int), int scale) {
    double cpu[ROUNDS];
    cost_t cost;
    for (int round = 0; round < ROUNDS; round++) {
        cost = cost_of(job, scale, true);
        cpu[round] = cost.cpu;
    }
    cost.cpu = median(cpu, ROUNDS);
    return cost;
}

void run_growth(const shapes_t *unused) {
    (void)unused;
    static const struct {
        const char *label;
        void (*run)(int scale);
    } jobs[] = {{"a plan of 200,000 items", plan_a_stack},
                {"200,000 solves", solve_a_batch},
                {"an operator of 10,000 rows", bind_a_tall_operator},
                {"an operator on 400 blocks", stream_through_an_operator}};
    for (int i = 0; i < COUNT(jobs); i++) {
        const cost_t usual = median_cost(jobs[i].run, 1), tenfold = median_cost(jobs[i].run, 10);
        report_figure(jobs[i].label, tenfold.cpu / usual.cpu, "times as long");
        report_figure(jobs[i].label, tenfold.megabytes / usual.megabytes, "times the memory");
    }
}
