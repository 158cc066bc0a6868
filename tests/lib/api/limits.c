/* A request past a stated limit, or past the memory that there is, is refused with its cause before
 * any long work. The process may take only 64 MB more and 5 s of CPU time, and its operands are
 * mappings that may be neither read nor written. */
#include "tests/support/gemm/problem.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { HUGE_ORDER = 40000 };

static void *forbidden;

static void expect_refusal(const void *result, const char *cause) {
    assert_null(result);
    expect_text(xd_last_error(), cause);
}

static void exceed_the_limits_of_plans(void) {
    const xd_gemm_desc_t desc = desc_of(plain_shape(2, 2, 2), XD_PLACEMENT_HOST);
    const xd_gemm_config_t *config = dispatch(desc.shape, NULL);
    expect_refusal(xd_gemm_plan_stack(forbidden, (int64_t)INT_MAX + 1, &desc, NULL), "count is");
    expect_refusal(xd_gemm_plan_index(forbidden, forbidden, forbidden, 4, 0, INT_MAX, config),
                   "out of memory");
}

static void exceed_the_limits_of_solves(void) {
    xd_solve_desc_t desc = {sizeof desc, XD_SOLVE_INVERSE, XD_DATATYPE_F64, HUGE_ORDER,
                            .lda = HUGE_ORDER};
    const xd_solve_config_t *config = xd_solve_dispatch(&desc, NULL);
    expect_error(xd_solve_call(config, forbidden, NULL, NULL, forbidden), XD_ERROR_MEMORY,
                 "inverse");
    expect_error(xd_solve_strided(forbidden, INT64_MAX / 2, NULL, NULL, 0, forbidden, 9, config),
                 XD_ERROR_ARGUMENT, "stride_a is");
    desc.n = desc.lda = INT_MAX;
    config = xd_solve_dispatch(&desc, NULL);
    assert_true(!config || xd_solve_call(config, forbidden, NULL, NULL, forbidden) != XD_OK);
    desc.placement = XD_PLACEMENT_CUDA;
    desc.n = 33;
    expect_refusal(xd_solve_dispatch(&desc, NULL), "at most 32");
}

static void exceed_the_limits_of_products(void) {
    const xd_gemm_config_t *config = dispatch(plain_shape(HUGE_ORDER, 64, HUGE_ORDER), NULL);
    expect_refusal(xd_gemm_pack_a(config, forbidden), "out of memory");
    expect_error(xd_gemm_strided(forbidden, INT64_MAX / 2, forbidden, 0, forbidden, 0, 9, config),
                 XD_ERROR_ARGUMENT, "stride_a is");
    assert_int_not_equal(xd_fft_f32(INT_MAX, forbidden, forbidden), XD_OK);
    expect_error(xd_fft_f32(1 << 26, forbidden, forbidden), XD_ERROR_MEMORY, "memory");
}

static void exceed_each_limit(void) {
    forbidden = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const rlim_t bytes = (rlim_t)(process_status("VmSize:") + (64 << 10)) << 10;
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}), 0);
    assert_int_equal(setrlimit(RLIMIT_CPU, &(struct rlimit){5, 5}), 0);
    exceed_the_limits_of_plans();
    exceed_the_limits_of_solves();
    exceed_the_limits_of_products();
}

TEST(a_refusal_is_quick_and_takes_little_memory) {
    if (is_sanitised())
        SKIP("a sanitiser cannot live under a limit on the address space");
    in_child(exceed_each_limit, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_is_quick_and_takes_little_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
