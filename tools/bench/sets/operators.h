/* The sets of constant operators. The contract of sets.h applies. */
#ifndef XD_TOOLS_BENCH_SETS_OPERATORS_H
#define XD_TOOLS_BENCH_SETS_OPERATORS_H

#include "sets.h"

/* Files from --matrix, which replace the operators that the benchmark builds for itself. */
enum { MAX_MATRIX_FILES = 64 };
extern const char *matrix_files[MAX_MATRIX_FILES + 1];

void run_operators(const shapes_t *shapes);
void run_streamed_operators(const shapes_t *shapes);
void run_fresh_operators(const shapes_t *shapes);
void run_stiffness_matrices(const shapes_t *shapes);

#endif
