/* For the suites that run once for each tier and ISA, which the environment pins. */
#ifndef XD_TESTS_SUPPORT_GEMM_PINNED_H
#define XD_TESTS_SUPPORT_GEMM_PINNED_H

#include "tests/support/gemm/problem.h"

/* Exits as skipped, with the reason, where the pinned ISA or tier is not to be had. */
void require_pins(void);

const char *pinned_tier(void);

/* Dispatches, and asserts that the pinned tier holds the kernel. */
xd_gemm_config_t *dispatch_pinned(xd_gemm_shape_t shape, xd_registry_t *registry);

/* The same bits or, from a vendor's library, within the rounding of sums of so many terms. */
void expect_like_loop(const matrix_t *batched, const matrix_t *looped, int terms);

/* Fixtures that put a registry in a test's state, so that sweeps stay under the cap on kernels. */
int open_registry(void **state);
int close_registry(void **state);
#define WITH_REGISTRY(test) cmocka_unit_test_setup_teardown(test, open_registry, close_registry)

#endif
