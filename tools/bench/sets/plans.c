/* Planned stacks: on the CPU against the unplanned call, and on CUDA against cuBLAS. */
#include "plans.h"

#include "../harness/own.h"
#include "../harness/resident.h"
#include "../harness/roof.h"
#include "../peers/cublas_stack.h"

static xd_gemm_plan_t *plan_of(const work_t *w, xd_placement_t placement) {
    const xd_gemm_desc_t desc = {sizeof desc, w->shape, .placement = placement};
    xd_gemm_plan_t *plan = xd_gemm_plan_stack(w->items, w->count, &desc, NULL);
    require(plan);
    return plan;
}

static void run_plan(const contestant_t *self, const work_t *w, long repeats) {
    while (repeats-- > 0)
        xd_gemm_plan_run(self->state, w->a, w->b, w->c);
}

/* The second warm-up waits for the loops over batches, which the first has asked for. */
static void race_planned(work_t work) {
    const contestant_t stack = own_stack_contestant(&work);
    xd_gemm_plan_t *plan = plan_of(&work, XD_PLACEMENT_HOST);
    lineup_t lineup = {{{"xd plan", run_plan, .state = plan}, stack}, 2, .roof = fma_roof()};
    warm_up(lineup.contestants, &work);
    race(&lineup, &work, warm_up(lineup.contestants, &work));
    xd_gemm_plan_release(plan);
}

static xd_gemm_shape_t cube(int size) {
    return make_shape(XD_DATATYPE_F64, "NN", size, size, size, 0, 1, 1);
}

void run_planned(const shapes_t *unused) {
    (void)unused;
    enum { ITEMS = 30000, C_BLOCKS = 500 };
    static const size_t pools[] = {SMALL_POOL, LARGE_POOL};
    static const blocks_t scattered[] = {{{5}, 1, .c_blocks = C_BLOCKS},
                                         {{5, 13}, 2, .c_blocks = C_BLOCKS},
                                         {{4, 5, 6, 9, 13}, 5, .c_blocks = C_BLOCKS}};
    for (int pool = 0; pool < COUNT(pools); pool++) {
        race_planned(stack_work(cube(5), pools[pool], 13));
        race_planned(stack_work(cube(23), pools[pool], 0));
        for (int i = 0; i < COUNT(scattered); i++) {
            blocks_t blocks = scattered[i];
            blocks.bytes = pools[pool];
            work_t work = scattered_work(&blocks, ITEMS);
            snprintf(work.label, sizeof work.label, "%d shuffled from %zu KB",
                     blocks.size_count * blocks.size_count * blocks.size_count, blocks.bytes >> 10);
            race_planned(work);
        }
    }
}

static void run_resident_plan(const contestant_t *self, const work_t *w, long repeats) {
    (void)w;
    const resident_t *r = self->state;
    while (repeats-- > 0)
        require(xd_gemm_plan_run(r->handle, r->operands[0], r->operands[1], r->operands[2]) ==
                XD_OK);
    require(xd_device_wait(r->placement) == XD_OK);
}

static void race_resident_stack(work_t work) {
    xd_gemm_plan_t *plan = plan_of(&work, XD_PLACEMENT_CUDA);
    const contestant_t own = {"xd plan", run_resident_plan, .state = plan};
    lineup_t lineup = {{resident_contestant(own, &work, XD_PLACEMENT_CUDA)}, .count = 1};
    add_cublas_stack(&lineup, &work);
    run_resident_plan(lineup.contestants, &work, 1);
    race(&lineup, &work, xd_last_tier());
    xd_gemm_plan_release(plan);
}

/* With the default pool, the stacks have 2^20 and 2^17 items. */
void run_resident_stacks(const shapes_t *unused) {
    (void)unused;
    race_resident_stack(
        counted_stack_work(cube(5), gpu_pool_bytes, 13, (int)(gpu_pool_bytes >> 9)));
    race_resident_stack(
        counted_stack_work(cube(23), gpu_pool_bytes, 0, (int)(gpu_pool_bytes >> 12)));
}
