/* The sets of constant operators. The contract of sets.h applies. */
#ifndef XD_TOOLS_BENCH_SETS_OPERATORS_H
#define XD_TOOLS_BENCH_SETS_OPERATORS_H

#include "../harness/bound.h"
#include "sets.h"

/* Files from --matrix, which replace the operators that the benchmark builds for itself. */
enum { MAX_MATRIX_FILES = 64 };
extern const char *matrix_files[MAX_MATRIX_FILES + 1];

/* Makes operator `i` of those files, or else of the benchmark's own, for i = 0, 1 and so on.
 * Returns false after the last. The caller frees its values. */
bool solver_operator(int i, char name[NAME_SIZE], operator_t *matrix);

/* Sets the label of an operator's work, and its flops, which are those of the nonzeros. */
void describe_operator(work_t *work, const char *name, const operator_t *matrix, application_t how);

void run_operators(const shapes_t *shapes);
void run_streamed_operators(const shapes_t *shapes);
void run_fresh_operators(const shapes_t *shapes);
void run_stiffness_matrices(const shapes_t *shapes);

#endif
