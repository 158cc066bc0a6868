/* Differentiates along one axis of cubic elements, as a high-order solver does. The operator is a
 * Kronecker product, and so mostly zeros, which binding it lets xd skip. */
#include "demo.h"

#include "../common/common.h"

#include <stdio.h>

enum {
    ORDER = 4,
    POINTS = ORDER * ORDER * ORDER,
    ELEMENTS = 40,
    BLOCK = POINTS * ELEMENTS,
    BLOCKS = 8
};

static double derivative[POINTS * POINTS];
static _Alignas(64) double u[BLOCKS * BLOCK], dense_result[BLOCKS * BLOCK],
    bound_result[BLOCKS * BLOCK];
static const xd_gemm_config_t *config;
static xd_gemm_packed_t *bound;

static void apply_dense(void) {
    require(xd_gemm_strided_task(u, BLOCK, derivative, 0, dense_result, BLOCK, BLOCKS, config, 0,
                                 1) == XD_OK);
}

static void apply_bound(void) {
    require(xd_gemm_strided_packed_task(bound, u, BLOCK, bound_result, BLOCK, BLOCKS, 0, 1) ==
            XD_OK);
}

void show_operator(void) {
    for (int to = 0; to < POINTS; to++)
        for (int i = 0; i < ORDER; i++)
            derivative[to / ORDER * ORDER + i + to * POINTS] = random_real();
    for (int i = 0; i < COUNT(u); i++)
        u[i] = random_real();
    config = xd_gemm_dispatch(XD_DATATYPE_F64, 'N', 'N', ELEMENTS, POINTS, POINTS, ELEMENTS, POINTS,
                              ELEMENTS, NULL, NULL, NULL);
    require(config && (bound = xd_gemm_bind_b(config, derivative)));
    require(xd_gemm_promote(config) == XD_OK && xd_gemm_promote_packed(bound) == XD_OK);
    xd_registry_wait(NULL);
    const double dense = time_of(NULL, apply_dense), sparse = time_of(NULL, apply_bound);

    printf("\nA constant operator: %d x %d with %d nonzeros, on %d elements\n\n", POINTS, POINTS,
           POINTS * ORDER, BLOCKS * ELEMENTS);
    printf("  as a dense product   %-8s %7.1f us\n", xd_gemm_tier(config), 1e6 * dense);
    printf("  bound                %-8s %7.1f us   %5.2fx\n", xd_gemm_tier_packed(bound),
           1e6 * sparse, dense / sparse);
    for (int i = 0; i < COUNT(u); i++)
        if (bound_result[i] != dense_result[i])
            die("the bound operator's result differs from the dense product's");
    xd_gemm_release_packed(bound);
}
