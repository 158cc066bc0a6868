/* What the subcommands do differently for an entry that is a solve. command.h has the rules. */
#ifndef XD_COMMAND_SOLVES_H
#define XD_COMMAND_SOLVES_H

#include "../bench/harness/report.h"
#include "command.h"

/* As json_shape and try_promotion. */
void json_solve(const xd_solve_desc_t *desc);
const char *try_solve_promotion(const entry_t *entry);

/* Ends the program if the solve cannot be timed, or if one of the libraries lacks its routine. */
void check_timed_solve(const entry_t *entry, const options_t *options, void *const libraries[]);

/* The times of one item: of xd's batch or its single calls, and of a loop over each library under
 * its blas_label. The items fit a cache if `cached`. */
row_t time_solve(const xd_solve_desc_t *desc, bool batched, bool cached, void *const libraries[],
                 int library_count);

#endif
