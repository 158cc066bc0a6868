#include "lib/tiers/cpu/estimate.h"

#include "lib/cpu/kernel.h"
#include "lib/tiers/cpu/generated.h"

/* The savings are at the low end of what the set `settled` of the benchmark measures, since they
 * pay for later compiles. A product that is generated whole saves the generic kernel's set-up and
 * its loops at the edges of C, whose share shrinks as the product grows. A lowered product also
 * saves the driver. With 512-bit vectors, a product takes about half the time of xd_product_cost.
 */
static double call_saving(const xd_product_t *p) {
    const double cost = xd_product_cost(p) / (xd_cpu_isa()->vector_bytes == XD_CACHE_LINE ? 2 : 1);
    if (!xd_is_generated_whole(p))
        return cost / 32;
    return (xd_is_lowered(p) ? 100 : 16) + fmin(cost / 10, 800 + cost / 64);
}

/* A loop saves the calls. The general one also saves a part of the wait for memory. */
static double loop_saving(const xd_product_t *p, int place) {
    return 2 + (xd_is_general_loop(place) ? xd_product_bytes(p) / 64 : 0);
}

xd_estimate_t xd_estimate_kernel(const xd_request_t *request, int place) {
    const xd_product_t *p = &request->problem.gemm.product;
    if (place != XD_ENTRY_CALL)
        return (xd_estimate_t){XD_COMPILE_COST, (float)loop_saving(p, place), xd_loop_id(p, place)};
    return (xd_estimate_t){XD_COMPILE_COST, (float)call_saving(p),
                           xd_kernel_id(p, xd_cpu_isa(), place)};
}

bool xd_generalise_product(const xd_problem_t *problem, xd_problem_t *general) {
    general->kind = problem->kind;
    return xd_is_generated_whole(&problem->gemm.product) &&
           xd_with_any_ld(&problem->gemm, &general->gemm);
}
