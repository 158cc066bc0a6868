/* Matrices between guard pages. They are mapped sparsely, so a leading dimension may be huge. A
 * complex one is kept as a real one of twice the rows. */
#ifndef XD_TESTS_MATRIX_H
#define XD_TESTS_MATRIX_H

#include "tests/support/test.h"

typedef enum {
    AT_END,   /* the byte after its last element is unmapped */
    AT_START, /* the byte before its first */
    SHIFTED,  /* one element past a page's start */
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
double rounded(xd_data_t type, double value); /* to a real type of floating point */
double half_value(xd_data_t type, uint16_t bits);

/* Random, with full mantissas; the elements around its columns hold a signalling NaN. */
matrix_t matrix_create(xd_data_t type, int rows, int cols, int64_t ld, placement_t placement);
matrix_t matrix_clone(const matrix_t *original);
void matrix_free(matrix_t *matrix);

void *matrix_at(const matrix_t *matrix, int64_t row, int64_t col);
double matrix_get(const matrix_t *matrix, int64_t row, int64_t col);
void matrix_set(matrix_t *matrix, int64_t row, int64_t col, double value);
void matrix_mark(const matrix_t *matrix, int64_t row, int64_t col); /* with the signalling NaN */
void matrix_fill(matrix_t *matrix, double value);
void matrix_copy(matrix_t *to, const matrix_t *from);

/* Any write, or with `readable` false any access, then faults. */
void matrix_protect(matrix_t *matrix, bool readable);

void expect_same_bits(const matrix_t *x, const matrix_t *y);
bool surroundings_intact(const matrix_t *matrix);

#endif
