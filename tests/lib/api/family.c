/* A kernel family from outside the library, through installed headers alone: operands of three-byte
 * integers, packed three steps to a word of 64 bits. */
#include "tests/support/gemm/mirror.h"

#include <math.h>
#include <stdatomic.h>
#include <xd/unstable/family.h>

enum { SIZE = 3, GROUP = 3, BITS = 21 };

static atomic_long multiplied;

static int64_t value_at(const void *data, int64_t index) {
    const uint8_t *bytes = (const uint8_t *)data + SIZE * index;
    return bytes[0] | bytes[1] << 8 | (bytes[2] & 1) << 16;
}

static int64_t word_of(const xd_lines_t *x, int64_t line, int64_t word) {
    int64_t bits = 0;
    for (int64_t q = 0; q < GROUP && word * GROUP + q < x->steps; q++)
        bits |= value_at(x->data, line * x->line_stride + (word * GROUP + q) * x->step_stride)
                << q * BITS;
    return bits;
}

static void pack_a(const xd_family_t *family, void *to, int height, const xd_lines_t *rows) {
    const int64_t words = (rows->steps - 1) / family->group + 1;
    for (int64_t i = 0; i < rows->count; i++)
        for (int64_t p = 0; p < words; p++)
            ((int64_t *)to)[i / height * height * words + p * height + i % height] =
                word_of(rows, i, p);
}

static void pack_b(const xd_family_t *family, void *to, int ld, const xd_lines_t *columns) {
    for (int64_t j = 0; j < columns->count; j++)
        for (int64_t p = 0; p * family->group < columns->steps; p++)
            ((int64_t *)to)[j * ld + p] = word_of(columns, j, p);
}

static void multiply(const xd_block_t *x) {
    const int64_t *a = x->a, *b = x->b, mask = (1 << BITS) - 1;
    multiplied += (long)x->m * x->n * x->k;
    for (int64_t j = 0; j < x->n; j++)
        for (int64_t i = 0; i < x->m; i++) {
            int64_t sum = 0;
            for (int64_t p = 0; p < x->k; p++)
                for (int shift = 0; shift < GROUP * BITS; shift += BITS)
                    sum +=
                        (a[i + p * x->lda] >> shift & mask) * (b[p + j * x->ldb] >> shift & mask);
            double *c = (double *)x->c + i + j * x->ldc;
            *c = x->alpha * (double)sum + (x->beta == 0 ? 0 : x->beta * *c);
        }
}

static const xd_family_t triples = {SIZE, GROUP, pack_a, pack_b, multiply, NULL};

static matrix_t operand(char trans, int rows, int cols, int ld) {
    const int stored[] = {trans == 'N' ? rows : cols, trans == 'N' ? cols : rows};
    return matrix_create(XD_DATATYPE_U8, SIZE * stored[0], stored[1], (int64_t)SIZE * ld, AT_END);
}

static void check(xd_gemm_shape_t s) {
    matrix_t a = operand(s.transa, s.m, s.k, s.lda), b = operand(s.transb, s.k, s.n, s.ldb);
    matrix_t c = matrix_create(XD_DATATYPE_F64, s.m, s.n, s.ldc, AT_END);
    matrix_fill(&c, s.beta == 0 ? NAN : 5);
    multiplied = 0;
    OK(xd_family_gemm(&triples, &s, a.data, b.data, c.data));
    assert_int_equal(multiplied, (long)s.m * s.n * ((s.k + GROUP - 1) / GROUP));
    for (int64_t j = 0; j < s.n; j++)
        for (int64_t i = j % 3; i < s.m; i += 3) {
            int64_t sum = 0;
            for (int64_t p = 0; p < s.k; p++)
                sum += value_at(a.data, s.transa == 'N' ? i + p * s.lda : p + i * s.lda) *
                       value_at(b.data, s.transb == 'N' ? p + j * s.ldb : j + p * s.ldb);
            assert_true(matrix_get(&c, i, j) == s.alpha * (double)sum + s.beta * 5);
        }
    assert_true(surroundings_intact(&c));
    matrix_free(&a);
    matrix_free(&b);
    matrix_free(&c);
}

TEST(it_runs_under_the_driver) {
    static const int sizes[][3] = {{1, 1, 1}, {7, 5, 4}, {9, 3, 0}, {0, 3, 5}, {53, 101, 800}};
    static const char *const transposes[] = {"NN", "NT", "TN", "TT"};
    for (int i = 0; i < 4 * COUNT(sizes); i++)
        check(shape_of(XD_DATATYPE_F64, transposes[i % 4], sizes[i / 4][0], sizes[i / 4][1],
                       sizes[i / 4][2], i % 3, -2, i % 2 * 3));
}

TEST(a_bad_family_is_refused) {
    xd_gemm_shape_t shape = plain_shape(1, 1, 1);
    double c = 1;
    xd_family_t bad = triples;
    bad.multiply = NULL;
    expect_error(xd_family_gemm(&bad, &shape, "abc", "abc", &c), XD_ERROR_ARGUMENT, "group is 3");
    bad.pack_b = NULL;
    expect_error(xd_family_gemm(&bad, &shape, "abc", "abc", &c), XD_ERROR_ARGUMENT,
                 "pack_b is NULL");
    expect_error(xd_family_gemm(&triples, &shape, "abc", NULL, &c), XD_ERROR_ARGUMENT, "b is NULL");
    shape.datatype = XD_DATATYPE_F16;
    expect_error(xd_family_gemm(&triples, &shape, "abc", "abc", &c), XD_ERROR_ARGUMENT, "is f16");
    assert_true(c == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_runs_under_the_driver),
                                       cmocka_unit_test(a_bad_family_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
