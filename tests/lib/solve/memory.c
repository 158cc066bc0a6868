/* What a solve allocates, and what it does when it cannot. This program replaces glibc's allocator
 * with one that counts, and can fail, the calls of the thread that asks it to. */
#include "tests/lib/solve/fixture.h"

void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

static _Thread_local long calls;
static _Thread_local bool exhausted;

void *aligned_alloc(size_t alignment, size_t size) {
    calls++;
    return exhausted ? NULL : real_memalign(alignment, size);
}

void *malloc(size_t size) {
    return aligned_alloc(16, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size) {
    return !(*memptr = aligned_alloc(alignment, size));
}

void *calloc(size_t nmemb, size_t size) {
    void *memory = aligned_alloc(16, nmemb * size);
    return memory ? memset(memory, 0, nmemb * size) : NULL;
}

TEST(small_solves_and_hits_allocate_nothing) {
    static const int sizes[] = {2, 24, 32};
    for (int i = 0; i < OPS * COUNT(sizes); i++) {
        const int n = sizes[i / OPS];
        solves_t s =
            solves_create(draw_desc((xd_solve_op_t)(i % OPS), XD_DATATYPE_F64, n, n), 19, false);
        const xd_solve_config_t *config = solves_config(&s, NULL);
        xd_solve_promote(config);
        calls = 0;
        assert_ptr_equal(xd_solve_dispatch(&s.desc, NULL), config);
        run_singly(&s, config);
        run_tasks(&s, config, 1);
        run_strided(&s, config);
        assert_int_equal(calls, 0);
        solves_free(&s);
    }
}

/* On a new thread, which has none of the GEMM's buffers yet. */
static void solve_large_without_memory(int number, void *context) {
    (void)number, (void)context;
    solves_t s = solves_create(draw_desc(XD_SOLVE_GESV, XD_DATATYPE_F64, 300, 200), 1, false);
    solves_t fed = solves_clone(&s);
    const xd_solve_config_t *config = solves_config(&s, NULL);
    exhausted = true;
    run_tasks(&s, config, 1);
    exhausted = false;
    run_singly(&fed, config);
    expect_same_solves(&s, &fed, "without memory");
    solves_free(&s);
    solves_free(&fed);
}

TEST(a_large_solve_needs_no_memory) {
    run_threads(solve_large_without_memory, NULL, 1);
}

TEST(a_large_inverse_or_a_dispatch_fails_cleanly) {
    solves_t s = solves_create(draw_desc(XD_SOLVE_INVERSE, XD_DATATYPE_F32, 33, 0), 2, false);
    solves_t before = solves_clone(&s);
    exhausted = true;
    const xd_solve_config_t *config = xd_solve_dispatch(&s.desc, NULL);
    exhausted = false;
    assert_null(config);
    expect_text(xd_last_error(), "out of memory");
    config = solves_config(&s, NULL);
    exhausted = true;
    const xd_status_t single = xd_solve_call(config, s.a.data, NULL, NULL, s.info),
                      batch =
                          xd_solve_strided(s.a.data, s.stride_a, NULL, NULL, 0, s.info, 2, config);
    exhausted = false;
    assert_int_equal(single, XD_ERROR_MEMORY);
    expect_error(batch, XD_ERROR_MEMORY, "inverse");
    expect_same_solves(&s, &before, "refused");
    solves_free(&s);
    solves_free(&before);
}

int main(void) {
    xd_set_num_threads(1); /* starting a helper allocates its stack */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_solves_and_hits_allocate_nothing),
        cmocka_unit_test(a_large_solve_needs_no_memory),
        cmocka_unit_test(a_large_inverse_or_a_dispatch_fails_cleanly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
