/* What netlib's testers leave out: the batches, and a program with no other BLAS. */
#include "tests/support/test.h"

#include <complex.h>

enum { ROW_MAJOR = 101, COLUMN_MAJOR = 102, NO_TRANS = 111, TRANS = 112, CONJ_TRANS = 113 };
enum { LOWER = 122 };

void cblas_dgemm(int, int, int, int, int, int, double, const void *, int, const void *, int, double,
                 void *, int);
void cblas_zgemm(int, int, int, int, int, int, const void *, const void *, int, const void *, int,
                 const void *, void *, int);
void cblas_dgemv(int, int, int, int, double, const void *, int, const void *, int, double, void *,
                 int);
void cblas_dsyrk(int, int, int, int, int, double, const void *, int, double, void *, int);
void cblas_zsyrk(int, int, int, int, int, const void *, const void *, int, const void *, void *,
                 int);
void cblas_dgemm_batch_strided(int, int, int, int, int, int, double, const void *, int, int,
                               const void *, int, int, double, void *, int, int, int);
void cblas_zgemm_batch(int, const int *, const int *, const int *, const int *, const int *,
                       const void *, const void **, const int *, const void **, const int *,
                       const void *, void **, const int *, int, const int *);
void sgemm_batch_(const char *, const char *, const int *, const int *, const int *, const float *,
                  const void **, const int *, const void **, const int *, const float *, void **,
                  const int *, const int *, const int *);
void cgemm_batch_strided_(const char *, const char *, const int *, const int *, const int *,
                          const void *, const void *, const int *, const int *, const void *,
                          const int *, const int *, const void *, void *, const int *, const int *,
                          const int *);

TEST(a_strided_batch_equals_its_loop) {
    double a[60], b[90], c[2][60];
    for (int layout = ROW_MAJOR; layout <= COLUMN_MAJOR; layout++) {
        for (int i = 0; i < 90; i++)
            a[i % 60] = b[i] = c[0][i % 60] = c[1][i % 60] = i % 7 - i % 5;
        cblas_dgemm_batch_strided(layout, NO_TRANS, TRANS, 2, 3, 4, 2, a, 4, 20, b, 5, 30, 3, c[0],
                                  3, 15, 3);
        for (size_t i = 0; i < 3; i++)
            cblas_dgemm(layout, NO_TRANS, TRANS, 2, 3, 4, 2, a + 20 * i, 4, b + 30 * i, 5, 3,
                        c[1] + 15 * i, 3);
        assert_memory_equal(c[0], c[1], sizeof c[0]);
    }
}

TEST(groups_have_their_own_shapes_and_scalars) {
    static const int transa[] = {CONJ_TRANS, NO_TRANS}, transb[] = {NO_TRANS, TRANS}, m[] = {2, 3},
                     n[] = {3, 1}, k[] = {1, 2}, ld[] = {3, 3}, sizes[] = {2, 1};
    const double complex alpha[] = {I, 2}, beta[] = {0, 1 - I};
    double complex x[16], c[2][3][9];
    for (int i = 0; i < 27; i++)
        x[i % 16] = c[0][i / 9][i % 9] = c[1][i / 9][i % 9] = (float)(i % 4) + (float)(i % 3) * I;
    const void *a[] = {x, x + 1, x + 2}, *b[] = {x + 3, x + 5, x + 7};
    cblas_zgemm_batch(ROW_MAJOR, transa, transb, m, n, k, alpha, a, ld, b, ld, beta,
                      (void *[]){c[0][0], c[0][1], c[0][2]}, ld, 2, sizes);
    for (int i = 0; i < 3; i++)
        cblas_zgemm(ROW_MAJOR, transa[i / 2], transb[i / 2], m[i / 2], n[i / 2], k[i / 2],
                    &alpha[i / 2], a[i], 3, b[i], 3, &beta[i / 2], c[1][i], 3);
    for (int i = 0; i < 27; i++)
        assert_true(c[0][i / 9][i % 9] == c[1][i / 9][i % 9]);
}

static const int ones[] = {1, 1};

TEST(fortran_has_both_batches) {
    float x[] = {2, 3}, c[] = {1, 1};
    sgemm_batch_("NT", "TN", ones, ones, ones, x, (const void *[]){x, x + 1}, ones,
                 (const void *[]){x, x}, ones, x, (void *[]){c, c + 1}, ones, &(int){2}, ones);
    assert_true(c[0] == 10 && c[1] == 21);
    const float complex z[] = {1 + I, 2 * I}, one = 1;
    float complex sums[] = {0, 1};
    cgemm_batch_strided_("C", "N", ones, ones, ones, &one, z, ones, ones, z, ones, &(int){0}, &one,
                         sums, ones, ones, &(int){2});
    assert_true(sums[0] == 2 && sums[1] == 3 - 2 * I);
}

static void make_mistakes(void) {
    float x = 2, c = 7;
    double d[4] = {7};
    sgemm_batch_("NN", "NN", (int[]){1, -1}, ones, ones, (float[]){1, 1}, (const void *[]){&x, &x},
                 ones, (const void *[]){&x, &x}, ones, (float[]){1, 1}, (void *[]){&c, &c}, ones,
                 &(int){2}, ones);
    cblas_dgemm(ROW_MAJOR, NO_TRANS, NO_TRANS, 1, 1, 2, 1, d, 1, d, 1, 0, d, 1);
    cblas_dgemm(0, NO_TRANS, NO_TRANS, 1, 1, 1, 1, d, 1, d, 1, 0, d, 1);
    cblas_dgemm_batch_strided(COLUMN_MAJOR, NO_TRANS, NO_TRANS, 1, 1, 1, 1, d, 1, 0, d, 1, 0, 0, d,
                              1, 1, -1);
    cblas_dgemm(COLUMN_MAJOR, NO_TRANS, NO_TRANS, 1, 1, 1, 1, NULL, 1, d, 1, 0, d, 1);
    assert_true(c == 7 && d[0] == 7);
}

TEST(without_a_handler_mistakes_go_to_stderr) {
    const char *errors = in_child(make_mistakes, NULL);
    expect_text(errors, "argument 3 of SGEMM_BATCH ");
    expect_text(errors, "argument 9 of cblas_dgemm ");
    expect_text(errors, "argument 1 of cblas_dgemm ");
    expect_text(errors, "argument 18 of cblas_dgemm_batch_strided ");
    expect_text(errors, "cblas_dgemm: a is NULL");
}

static void count_groups(int layout, int count) {
    cblas_zgemm_batch(layout, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                      NULL, NULL, count, NULL);
}

static void make_rare_mistakes(void) {
    double d[2] = {0};
    cblas_dgemm(ROW_MAJOR, 0, 0, 1, 1, 1, 1, d, 1, d, 1, 0, d, 1);
    cblas_dgemm(ROW_MAJOR, NO_TRANS, 0, 1, 1, 1, 1, d, 1, d, 1, 0, d, 1);
    count_groups(0, 0);
    count_groups(0, -1);
    count_groups(ROW_MAJOR, -1);
    count_groups(ROW_MAJOR, 0);
    cblas_zsyrk(ROW_MAJOR, LOWER, CONJ_TRANS, 1, 1, d, d, 1, d, d, 1);
}

TEST(rare_mistakes_have_the_places_that_mkl_gives) {
    assert_string_equal(in_child(make_rare_mistakes, NULL),
                        "XD ERROR: argument 2 of cblas_dgemm has an illegal value\n"
                        "XD ERROR: argument 3 of cblas_dgemm has an illegal value\n"
                        "XD ERROR: argument 1 of cblas_zgemm_batch has an illegal value\n"
                        "XD ERROR: argument 1 of cblas_zgemm_batch has an illegal value\n"
                        "XD ERROR: argument 15 of cblas_zgemm_batch has an illegal value\n"
                        "XD ERROR: argument 3 of cblas_zsyrk has an illegal value\n");
}

static void pass_no_operands(void) {
    const double complex zero = 0, one = 1;
    cblas_dgemm(COLUMN_MAJOR, NO_TRANS, NO_TRANS, 2, 2, 0, 3, NULL, 2, NULL, 2, 1, NULL, 2);
    cblas_zgemm(ROW_MAJOR, NO_TRANS, NO_TRANS, 2, 2, 2, &zero, NULL, 2, NULL, 2, &one, NULL, 2);
    cblas_dgemv(COLUMN_MAJOR, NO_TRANS, 2, 2, 0, NULL, 2, NULL, -1, 1, NULL, 1);
    cblas_dsyrk(COLUMN_MAJOR, LOWER, NO_TRANS, 2, 0, 3, NULL, 2, 1, NULL, 2);
    cblas_dgemm_batch_strided(COLUMN_MAJOR, NO_TRANS, NO_TRANS, 2, 2, 2, 0, NULL, 2, 4, NULL, 2, 4,
                              1, NULL, 2, 4, 2);
    /* This one would change y. */
    cblas_dgemv(COLUMN_MAJOR, NO_TRANS, 2, 2, 3, NULL, 2, NULL, 1, 1, NULL, 1);
}

TEST(a_call_that_changes_nothing_needs_no_operands) {
    const char *errors = in_child(pass_no_operands, NULL);
    expect_text(errors, "cblas_dgemv: y is NULL");
    assert_int_equal(count_lines_with(errors, "XD ERROR"), 1);
}

static void run_wide_syrk(void) {
    enum { N = 300 };
    static double a[N] = {3}, c[N * N];
    cblas_dsyrk(COLUMN_MAJOR, LOWER, NO_TRANS, N, 1, 1, a, N, 0, c, N);
    assert_true(c[0] == 9);
    assert_int_equal(xd_syrk(xd_syrk_dispatch(XD_DATATYPE_F64, N, 1, N, N, NULL), 'L', 1, 1, a, c),
                     XD_OK);
    assert_true(c[0] == 18);
    assert_string_equal(xd_last_tier(), "generic");
}

TEST(no_call_comes_back_to_the_drop_in) {
    in_child(run_wide_syrk, "XD_SYRK_BLAS=1", "XD_GEMM_BACKEND=generic", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_call_comes_back_to_the_drop_in), /* before xd has read its settings */
        cmocka_unit_test(without_a_handler_mistakes_go_to_stderr),
        cmocka_unit_test(rare_mistakes_have_the_places_that_mkl_gives),
        cmocka_unit_test(a_call_that_changes_nothing_needs_no_operands),
        cmocka_unit_test(a_strided_batch_equals_its_loop),
        cmocka_unit_test(groups_have_their_own_shapes_and_scalars),
        cmocka_unit_test(fortran_has_both_batches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
