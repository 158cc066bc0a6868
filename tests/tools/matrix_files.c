/* The reader of Matrix Market files, on files as tools write them and on broken ones. */
#include "tests/support/test.h"

#include "tools/command/matrix_market.h"

#include <math.h>

#define HEADER "%%MatrixMarket matrix "

static void expect_matrix(const char *text, int rows, int cols, const double values[]) {
    operator_t matrix;
    matrix_fault_t fault;
    if (!read_matrix_market(text, strlen(text), &matrix, &fault))
        fail_msg("line %d: %s", fault.line, fault.cause);
    assert_true(matrix.rows == rows && matrix.cols == cols);
    assert_memory_equal(matrix.values, values, (size_t)(rows * cols) * sizeof *values);
    free(matrix.values);
}

TEST(every_form_gives_its_matrix) {
    static const double general[] = {1, 0, -2.5, 0, 3, 0},
                        symmetric[] = {1, 2, 0, 2, 0, 3, 0, 3, 4},
                        skew[] = {0, -2, 0, 2, 0, -3, 0, 3, 0};
    expect_matrix(HEADER "coordinate real general\n2 3 3\n1 1 1\n2 2 3.0\n1 3 -2.5\n", 2, 3,
                  general);
    expect_matrix(HEADER "array real general\n2 3\n1\n0\n0\n3\n-2.5\n0\n", 2, 3, general);
    expect_matrix(HEADER "array double general\n2 3\n1 0\n0 3\n-0.25D+01 0", 2, 3, general);
    expect_matrix(HEADER "coordinate integer symmetric\n3 3 4\n1 1 1\n2 1 2\n3 2 3\n3 3 4\n", 3, 3,
                  symmetric);
    expect_matrix(HEADER "coordinate integer symmetric\n3 3 4\n1 1 1\n1 2 2\n2 3 3\n3 3 4\n", 3, 3,
                  symmetric);
    expect_matrix(HEADER "array integer symmetric\n3 3\n1\n2\n0\n0\n3\n4\n", 3, 3, symmetric);
    expect_matrix(HEADER "coordinate real skew-symmetric\n3 3 2\n2 1 2\n3 2 3\n", 3, 3, skew);
    expect_matrix(HEADER "array real skew-symmetric\n3 3\n2\n0\n3\n", 3, 3, skew);
    expect_matrix(HEADER "coordinate pattern symmetric\n2 2 1\n2 1\n", 2, 2,
                  (double[]){0, 1, 1, 0});
    expect_matrix(HEADER "coordinate real general\n1 2 0\n", 1, 2, (double[]){0, 0});
    expect_matrix(HEADER "coordinate real general\n1 2 3\n1 1 1\n1 1 2\n1 2 -Inf\n", 1, 2,
                  (double[]){3, -INFINITY});
    expect_matrix(
        "\ufeff\r\n%%matrixmarket MATRIX Coordinate REAL General \r\n% made by a tool\r\n%\r\n\r\n"
        "  2\t3  3\r\n1 1 +1e0 % one\r\n\r\n2 2 3\r\n% last\r\n1 3 \u22122.5\r\n\r\n",
        2, 3, general);
}

TEST(a_broken_file_gets_its_line_and_the_cause) {
    static const struct {
        const char *text;
        int line;
        const char *cause;
    } cases[] = {
        {"", 0, "empty"},
        {"2 2 1\n1 1 1\n", 1, "does not begin with a header"},
        {HEADER "coordinate complex general\n", 1,
         "\"complex\" where it needs real, integer or pattern"},
        {HEADER "coordinate real\n", 1, "needs general, symmetric"},
        {HEADER "array real general 1 1\n", 1, "\"1\" is one word too many"},
        {HEADER "array real general\n1 1\n1.0dx\n", 3, "\"1.0dx\" is not a number"},
        {HEADER "array pattern general\n", 1, "cannot be a pattern"},
        {HEADER "array real general\n% nothing\n", 2, "before the line of sizes"},
        {HEADER "coordinate real general\n2 2\n", 2, "the number of entries is missing"},
        {HEADER "coordinate real general\n0 2 0\n", 2, "the number of rows is 0"},
        {HEADER "coordinate real general\n100000 100000 1\n", 2, "more than 33554432 elements"},
        {HEADER "coordinate real general\n99999999999999999999 1 1\n", 2, "must be from 1 to"},
        {HEADER "coordinate real symmetric\n2 3 0\n", 2, "must be square"},
        {HEADER "coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", 4, "entries in both"},
        {HEADER "coordinate real skew-symmetric\n2 2 1\n1 1 5\n", 3, "only zeros on its diagonal"},
        {HEADER "coordinate real general\n2 2 1\n\n0 1 1\n", 4,
         "the row is 0, but must be from 1 to 2"},
        {HEADER "coordinate real general\n2 2 1\n1 3 1\n", 3, "the column is 3"},
        {HEADER "coordinate real general\n2 2 1\n1 1.5 1\n", 3, "not a whole number"},
        {HEADER "coordinate real general\n2 2 1\n1 1\n", 3, "the value is missing"},
        {HEADER "coordinate real general\n2 2 1\n1 1 1,5\n", 3, "decimal mark"},
        {HEADER "coordinate real general\n2 2 1\n1 1 1e999\n", 3, "too large"},
        {HEADER "coordinate real general\n2 2 1\n1 1 1 0\n", 3, "one word too many"},
        {HEADER "coordinate real general\n2 2 2\n1 1 1\n", 3, "ends after 1 of its 2 entries"},
        {HEADER "array real general\n1 1\n1\n2\n", 4, "more than the 1 entries"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        operator_t matrix;
        matrix_fault_t fault;
        assert_false(read_matrix_market(cases[i].text, strlen(cases[i].text), &matrix, &fault));
        expect_text(fault.cause, cases[i].cause);
        assert_int_equal(fault.line, cases[i].line);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_form_gives_its_matrix),
                                       cmocka_unit_test(a_broken_file_gets_its_line_and_the_cause)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
