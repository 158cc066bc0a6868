/* For the suites that run once for each tier and ISA, which XD_REQUIRE_TIER and XD_REQUIRE_ISA pin.
 * Call these from the test's own thread; an error fails the test or ends the program. */
#ifndef XD_TESTS_SUPPORT_GEMM_PINNED_H
#define XD_TESTS_SUPPORT_GEMM_PINNED_H

#include "tests/support/gemm/problem.h"

/* Call first in main. If the pinned ISA or tier is not available, prints why and exits as skipped;
 * if it is there but broken, exits with 1. */
void require_pins(void);

/* XD_REQUIRE_TIER. Exits with 1 if that is not set. */
const char *pinned_tier(void);

/* Dispatches, and asserts that the config's active kernel is the pinned tier's. */
xd_gemm_config_t *dispatch_pinned(xd_gemm_shape_t shape, xd_registry_t *registry);

/* Compares a batch's C with its loop's. They must have the same bits or, unless subject().steady,
 * agree within the rounding of sums of `terms` terms. */
void expect_like_loop(const matrix_t *batched, const matrix_t *looped, int terms);

/* WITH_REGISTRY gives a test a registry of its own in *state, so that sweeps stay under the cap on
 * kernels. */
int open_registry(void **state);
int close_registry(void **state);
#define WITH_REGISTRY(test) cmocka_unit_test_setup_teardown(test, open_registry, close_registry)

#endif
