/* Reads a matrix in Matrix Market form; docs/command.md says which. Any thread may call these
 * functions. No pointer may be NULL. */
#ifndef XD_COMMAND_MATRIX_MARKET_H
#define XD_COMMAND_MATRIX_MARKET_H

#include "../common/operator.h"

#include <stdbool.h>
#include <stddef.h>

enum { MAX_MATRIX_BYTES = 256 << 20, MAX_MATRIX_ELEMENTS = 1 << 25 };

typedef struct {
    char cause[200];
    int line; /* 0 if the cause is about the whole file */
} matrix_fault_t;

/* Reads a file's contents, which may be any bytes. On bad input it returns false, fills in `fault`,
 * and leaves nothing to free. */
bool read_matrix_market(const char *bytes, size_t size, operator_t *matrix, matrix_fault_t *fault);

/* Whether a file is meant as a matrix, by its name or its first line. */
bool names_a_matrix(const char *path);

/* Reads a file, or ends the program with the line and the cause. */
operator_t load_matrix(const char *path);

#endif
