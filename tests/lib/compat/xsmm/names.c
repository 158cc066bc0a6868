/* libxdxsmm, as a program that was written for LIBXSMM calls it. */
#include "tests/support/test.h"

#include <math.h>

typedef unsigned long long tick_t;

void libxsmm_init(void);
void libxsmm_finalize(void);
tick_t libxsmm_timer_tick(void);
void *libxsmm_fsspmdm_create(int datatype, int m, int n, int k, int lda, int ldb, int ldc,
                             const void *alpha, const void *beta, const void *a, int c_is_nt,
                             tick_t (*timer)(void));
void libxsmm_fsspmdm_execute(const void *handle, const void *b, void *c);
void libxsmm_fsspmdm_destroy(void *handle);

enum { N = 16, LDB = 24, LDC = 32 };

TEST(its_matrices_are_row_major_and_the_fixed_one_is_copied) {
    for (int streams = 0; streams < 2; streams++) {
        double a[2][4] = {{0, 0, 5, NAN}, {-1, 0, 0, NAN}}, b[3][LDB];
        _Alignas(64) double c[2][LDC] = {{0}};
        for (int i = 0; i < 3 * LDB; i++)
            b[i / LDB][i % LDB] = i;
        void *handle = libxsmm_fsspmdm_create(0, 2, N, 3, 4, LDB, LDC, &(double){2}, &(double){0},
                                              a, streams, libxsmm_timer_tick);
        assert_non_null(handle);
        memset(a, 0, sizeof a);
        libxsmm_fsspmdm_execute(handle, b, c);
        for (int j = 0; j < LDC; j++)
            assert_true(c[0][j] == (j < N ? 10 * b[2][j] : 0) &&
                        c[1][j] == (j < N ? -2 * b[0][j] : 0));
        libxsmm_fsspmdm_destroy(handle);
    }
}

TEST(absent_scalars_are_1_and_a_handle_outlasts_finalize) {
    const float a = 3, b[2] = {1, 2};
    float c[2] = {10, 20};
    libxsmm_init();
    void *handle = libxsmm_fsspmdm_create(1, 1, 2, 1, 1, 2, 2, NULL, NULL, &a, 0, NULL);
    libxsmm_fsspmdm_execute(handle, b, c);
    assert_true(c[0] == 13 && c[1] == 26);
    libxsmm_finalize();
    libxsmm_fsspmdm_destroy(handle);
    libxsmm_fsspmdm_destroy(NULL);
}

TEST(bad_arguments_give_no_handle) {
    const double a[4] = {1};
    assert_null(libxsmm_fsspmdm_create(2, 2, 8, 2, 2, 8, 8, NULL, NULL, a, 0, NULL));
    assert_null(libxsmm_fsspmdm_create(0, 2, 8, 2, 1, 8, 8, NULL, NULL, a, 0, NULL));
    assert_null(libxsmm_fsspmdm_create(0, 2, 8, 2, 2, 8, 8, NULL, NULL, NULL, 0, NULL));
}

TEST(the_timer_advances) {
    const tick_t start = libxsmm_timer_tick();
    sleep_microseconds(100);
    assert_true(libxsmm_timer_tick() > start);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_matrices_are_row_major_and_the_fixed_one_is_copied),
        cmocka_unit_test(absent_scalars_are_1_and_a_handle_outlasts_finalize),
        cmocka_unit_test(bad_arguments_give_no_handle),
        cmocka_unit_test(the_timer_advances),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
