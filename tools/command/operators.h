/* What the subcommands do with a matrix file, which is a constant operator. The contract of
 * command.h applies. */
#ifndef XD_COMMAND_OPERATORS_H
#define XD_COMMAND_OPERATORS_H

#include "../bench/harness/bound.h"
#include "matrix_market.h"

enum { MAX_OPERATORS = 64 };

typedef struct {
    const char *path;
    operator_t matrix;
    application_t how;
} operator_entry_t;

typedef struct {
    operator_entry_t entries[MAX_OPERATORS];
    int count;
} operator_list_t;

/* Those among the arguments that read_arguments has read. */
const operator_list_t *given_operators(void);

/* Adds the file that the first argument names, with the words after it that say how it is applied.
 * Returns the number of arguments that it has taken. */
int read_operator(char *const arguments[]);

/* Prints a line about the operator, and adds the same to the JSON object that is open. */
void show_operator(const operator_entry_t *entry, const xd_gemm_packed_t *packed);

/* Binds and promotes the operator in `registry`, and waits for its timing. The caller releases the
 * result. */
xd_gemm_packed_t *promoted_operator(const operator_entry_t *entry, xd_registry_t *registry);

/* For `xd bench`: times the operator against the dense call and against each BLAS. */
void time_operator(const operator_entry_t *entry, void *const libraries[], int library_count);

#endif
