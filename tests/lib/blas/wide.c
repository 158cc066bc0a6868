/* libxdblas64, whose plain names take 64-bit integers. Operands lie in sparse mappings, so that a
 * leading dimension past 2^32 costs only the pages that it touches. A call with such steps must
 * give what the same call gives with short ones; the elements are small integers, and so every sum
 * is exact. */
#include "tests/support/test.h"

#include <complex.h>
#include <sys/mman.h>

typedef double complex number_t;
typedef const int64_t *size_ref;

void zgemm_(const char *, const char *, size_ref, size_ref, size_ref, const void *, const void *,
            size_ref, const void *, size_ref, const void *, void *, size_ref);
void dgemm_(const char *, const char *, size_ref, size_ref, size_ref, const void *, const void *,
            size_ref, const void *, size_ref, const void *, void *, size_ref);
void cblas_zgemv(int, int, int64_t, int64_t, const void *, const void *, int64_t, const void *,
                 int64_t, const void *, void *, int64_t);
void cblas_zsyrk(int, int, int, int64_t, int64_t, const void *, const void *, int64_t, const void *,
                 void *, int64_t);
void cblas_zsyr2k(int, int, int, int64_t, int64_t, const void *, const void *, int64_t,
                  const void *, int64_t, const void *, void *, int64_t);
void cblas_zgemm_batch_strided(int, int, int, int64_t, int64_t, int64_t, const void *, const void *,
                               int64_t, int64_t, const void *, int64_t, int64_t, const void *,
                               void *, int64_t, int64_t, int64_t);
void cblas_sgemm(int, int, int, int64_t, int64_t, int64_t, float, const void *, int64_t,
                 const void *, int64_t, float, void *, int64_t);
void cblas_sgemv(int, int, int64_t, int64_t, float, const void *, int64_t, const void *, int64_t,
                 float, void *, int64_t);
int64_t isamax_64_(size_ref, const float *, size_ref);
float sdot_64_(size_ref, const float *, size_ref, const float *, size_ref);
number_t zdotc_64_(size_ref, const void *, size_ref, const void *, size_ref);

enum { ROW_MAJOR = 101, COLUMN_MAJOR = 102, NO_TRANS = 111, TRANS = 112, UPPER = 121 };
enum { ROWS = 8, COLUMNS = 4, OPERANDS = 3 };

/* Its low half is a valid leading dimension too. */
static const int64_t far = ((int64_t)1 << 32) + ROWS;
static const number_t alpha = 2 - I, beta = 3 + I;

static int64_t heard;

void xerbla_(const char *name, const int64_t *place, size_t length);
void xerbla_(const char *name, const int64_t *place, size_t length) {
    heard = length > 0 && *name ? *place : -1;
}

static void *reserve(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        SKIP("this machine refuses a large sparse mapping");
    return memory;
}

/* Runs form number `form` of a routine on the operands `x`, whose columns lie `ld` apart. */
typedef void call_fn(int form, number_t *const x[OPERANDS], const int64_t ld[OPERANDS]);

/* Gives each subset of the operands long steps, and compares with the empty subset. */
static void compare_long_with_short(call_fn *call, int forms) {
    const size_t bytes = (size_t)far * COLUMNS * sizeof(number_t);
    number_t *const x[OPERANDS] = {reserve(bytes), reserve(bytes), reserve(bytes)};
    for (int form = 0; form < forms; form++) {
        number_t expected[ROWS * COLUMNS];
        for (int subset = 0; subset < 1 << OPERANDS; subset++) {
            int64_t ld[OPERANDS];
            for (int o = 0; o < OPERANDS; o++) {
                ld[o] = subset >> o & 1 ? far : ROWS;
                for (int i = 0; i < ROWS * COLUMNS; i++) {
                    x[o][i] = 99; /* for a call that reads only the low half of `ld` */
                    x[o][i % ROWS + i / ROWS * ld[o]] =
                        (i * 5 + o) % 11 + (i % 7 - o) * (number_t)I;
                }
            }
            const number_t before = x[2][0];
            call(form, x, ld);
            assert_true(x[2][0] != before);
            for (int i = 0; i < ROWS * COLUMNS; i++) {
                const number_t got = x[2][i % ROWS + i / ROWS * ld[2]];
                if (subset == 0)
                    expected[i] = got;
                else if (got != expected[i])
                    fail_msg("form %d, long steps in subset %d, element %d", form, subset, i);
            }
        }
    }
    for (int o = 0; o < OPERANDS; o++)
        munmap(x[o], bytes);
}

static void gemm(int form, number_t *const x[], const int64_t ld[]) {
    const int64_t m = 3, n = 2, k = form < 9 ? 4 : 0;
    zgemm_(&"NTC"[form % 3], &"NTC"[form / 3 % 3], &m, &n, &k, &alpha, x[0], &ld[0], x[1], &ld[1],
           &beta, x[2], &ld[2]);
}

static void gemv(int form, number_t *const x[], const int64_t ld[]) {
    cblas_zgemv(ROW_MAJOR + form % 2, NO_TRANS + form / 8, 3, 4, &alpha, x[0], ld[0], x[1],
                form & 2 ? -ld[1] : ld[1], &beta, x[2], form & 4 ? -ld[2] : ld[2]);
}

static void syrk(int form, number_t *const x[], const int64_t ld[]) {
    const int layout = ROW_MAJOR + form % 2, uplo = UPPER + form / 2 % 2,
              trans = NO_TRANS + form / 4 % 2;
    if (form < 8)
        cblas_zsyrk(layout, uplo, trans, 3, 4, &alpha, x[0], ld[0], &beta, x[2], ld[2]);
    else
        cblas_zsyr2k(layout, uplo, trans, 3, 4, &alpha, x[0], ld[0], x[1], ld[1], &beta, x[2],
                     ld[2]);
}

/* The items lie below each other, or in columns of their own. */
static void batch(int form, number_t *const x[], const int64_t ld[]) {
    const bool beside = form & 2;
    cblas_zgemm_batch_strided(ROW_MAJOR + form % 2, NO_TRANS, TRANS, 2, 2, 2, &alpha, x[0], ld[0],
                              beside ? 2 * ld[0] : 2, x[1], ld[1], beside ? ld[1] : 3, &beta, x[2],
                              ld[2], beside ? 2 * ld[2] : 4, 2);
}

TEST(long_steps_give_what_short_ones_give) {
    compare_long_with_short(gemm, 10);
    compare_long_with_short(gemv, 24);
    compare_long_with_short(syrk, 16);
    compare_long_with_short(batch, 4);
}

TEST(a_hot_shape_does_not_serve_one_with_the_same_low_halves) {
    const int64_t one = 1, two = 2, near = ROWS;
    const size_t bytes = (size_t)(far + 1) * sizeof(double);
    double *a = reserve(bytes), c = 0;
    const double b[] = {1, 10}, unit = 1, zero = 0;
    a[0] = 1, a[near] = 2, a[far] = 3;
    for (int i = 0; i < 100; i++) {
        dgemm_("N", "N", &one, &one, &two, &unit, a, &near, b, &two, &zero, &c, &one);
        xd_registry_wait(NULL);
    }
    assert_true(c == 21);
    dgemm_("N", "N", &one, &one, &two, &unit, a, &far, b, &two, &zero, &c, &one);
    assert_true(c == 31);
    munmap(a, bytes);
}

TEST(a_size_past_32_bits_is_cut_into_pieces) {
    if (!by_effort(0, 0, 1))
        SKIP("it reads 16 GB of zeros, and runs with --full");
    const size_t bytes = (size_t)far * sizeof(float);
    float *x = reserve(bytes), sum = 100;
    madvise(x, bytes, MADV_HUGEPAGE);
    x[0] = 1, x[far / 2] = 2, x[far - 1] = 3;
    cblas_sgemm(COLUMN_MAJOR, TRANS, NO_TRANS, 1, 1, far, 1, x, far, x, far, 2, &sum, 1);
    assert_true(sum == 214);
    cblas_sgemv(COLUMN_MAJOR, TRANS, far, 1, 1, x, far, x, 1, 2, &sum, 1);
    assert_true(sum == 442);
    munmap(x, bytes);
}

TEST(the_checks_see_all_64_bits) {
    const int64_t one = 1, negative = 1 - ((int64_t)1 << 32), tall = 1 + ((int64_t)1 << 32);
    double x = 2;
    dgemm_("N", "N", &one, &negative, &one, &x, &x, &one, &x, &one, &x, &x, &one);
    assert_int_equal(heard, 4);
    dgemm_("N", "N", &tall, &one, &one, &x, &x, &one, &x, &one, &x, &x, &one);
    assert_int_equal(heard, 8);
    assert_true(x == 2);
}

TEST(the_routines_that_libblastrampoline_probes_are_complete) {
    const int64_t three = 3, two = 2, one = 1, back = -1, zero = 0;
    const float x[] = {1, -4, 4, 2, -5};
    assert_int_equal(isamax_64_(&three, x, &one), 2);
    assert_int_equal(isamax_64_(&three, x, &two), 3);
    assert_int_equal(isamax_64_(&zero, x, &one), 0);
    assert_true(sdot_64_(&three, x, &two, x, &back) == 4 - 16 - 5);
    const number_t z[] = {1 + 2 * I, 3 * I};
    assert_true(zdotc_64_(&two, z, &one, z + 1, &zero) == 15 + 3 * I);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_steps_give_what_short_ones_give),
        cmocka_unit_test(a_hot_shape_does_not_serve_one_with_the_same_low_halves),
        cmocka_unit_test(a_size_past_32_bits_is_cut_into_pieces),
        cmocka_unit_test(the_checks_see_all_64_bits),
        cmocka_unit_test(the_routines_that_libblastrampoline_probes_are_complete)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
