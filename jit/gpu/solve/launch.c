#include "jit/gpu/solve/launch.h"

/* Given factors can serve several teams, each of which takes CHUNK right-hand sides. MOST_TEAMS
 * keeps a launch's numbers within an int. */
enum { CHUNK = 128, MOST_TEAMS = 1 << 30 };

static int64_t advanced(xd_address_t base, int64_t elements, int64_t size) {
    return base ? (int64_t)(base + (uint64_t)(elements * size)) : 0;
}

bool xd_launch_solves(const xd_specialised_t *kernel, xd_queue_t *queue,
                      const xd_resident_solves_t *batch, xd_reason_t *reason) {
    const xd_solve_problem_t *p = batch->problem;
    const int size = xd_solve_element_size(p);
    const bool cut = p->steps.factor == XD_FACTOR_NONE && p->nrhs > CHUNK;
    const int chunks = cut ? (int)xd_ceil_div(p->nrhs, CHUNK) : 1;
    const xd_address_t b = p->steps.inverts ? batch->a : batch->b;
    const int64_t stride_b = p->steps.inverts ? batch->stride_a : batch->stride_b,
                  stride_ipiv = batch->stride_a ? p->n : 0;
    for (int64_t first = 0, items; first < batch->count; first += items) {
        items = xd_min(batch->count - first, MOST_TEAMS / chunks);
        const struct SolveArgs args = {.a = advanced(batch->a, first * batch->stride_a, size),
                                       .b = advanced(b, first * stride_b, size),
                                       .ipiv =
                                           advanced(batch->ipiv, first * stride_ipiv, sizeof(int)),
                                       .info = advanced(batch->info, first, sizeof(int)),
                                       .lda = p->lda,
                                       .ldb = p->ldb,
                                       .stride_a = batch->stride_a,
                                       .stride_b = stride_b,
                                       .stride_ipiv = stride_ipiv,
                                       .items = (int)items,
                                       .nrhs = p->nrhs,
                                       .chunk = cut ? CHUNK : p->nrhs,
                                       .chunks = chunks};
        if (!xd_specialised_launch(kernel, queue, (xd_args_t){.solve = args}, items * chunks,
                                   reason))
            return false;
    }
    return true;
}
