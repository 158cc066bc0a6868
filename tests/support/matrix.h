/* Column-major matrices between guard pages. They are mapped sparsely, so a leading dimension may
 * be huge. A complex matrix is kept as a real one of twice the rows. The caller frees each created
 * or cloned matrix with matrix_free. Threads may work on different matrices at once, and any error
 * fails the running test. */
#ifndef XD_TESTS_MATRIX_H
#define XD_TESTS_MATRIX_H

#include "tests/support/test.h"

typedef enum {
    AT_END,   /* the byte after its last element is unmapped */
    AT_START, /* the byte before its first element is unmapped */
    SHIFTED,  /* it starts one element into a page, and so is misaligned */
} placement_t;

typedef struct {
    xd_data_t type;
    int rows, cols;
    int64_t ld;
    void *data;
    char *mapping;
    size_t mapped;
} matrix_t;

size_t size_of(xd_data_t type);
double rounded(xd_data_t type, double value); /* `type` is a real floating-point type */

/* The value of an f16 or bf16 with these bits. */
double half_value(xd_data_t type, uint16_t bits);

/* Fills the matrix with random values that use the whole mantissa. The elements around its columns
 * are marked with a signalling NaN, which surroundings_intact checks. */
matrix_t matrix_create(xd_data_t type, int rows, int cols, int64_t ld, placement_t placement);

/* The clone is placed AT_END, wherever the original is. */
matrix_t matrix_clone(const matrix_t *original);
void matrix_free(matrix_t *matrix);

void *matrix_at(const matrix_t *matrix, int64_t row, int64_t col);
double matrix_get(const matrix_t *matrix, int64_t row, int64_t col);
void matrix_set(matrix_t *matrix, int64_t row, int64_t col, double value);
void matrix_mark(const matrix_t *matrix, int64_t row, int64_t col); /* writes the marking NaN */
void matrix_fill(matrix_t *matrix, double value);
void matrix_copy(matrix_t *to, const matrix_t *from);

/* Makes any write to the matrix fault, and any read too unless `readable`. */
void matrix_protect(matrix_t *matrix, bool readable);

void expect_same_bits(const matrix_t *x, const matrix_t *y);

/* Whether the marks around the columns are unchanged. */
bool surroundings_intact(const matrix_t *matrix);

#endif
