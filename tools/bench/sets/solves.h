/* The sets of solves. Their shapes give only n. sets.h has the rules for a set. */
#ifndef XD_TOOLS_BENCH_SETS_SOLVES_H
#define XD_TOOLS_BENCH_SETS_SOLVES_H

#include "sets.h"

void list_medium_solves(shapes_t *shapes);
void list_streamed_solves(shapes_t *shapes);
void list_large_solves(shapes_t *shapes);

/* Races every operation in both types, with one right-hand side and with n. The letters are drawn
 * at random. The items are a batch if the set is `batched`, and are otherwise called one by one. */
void race_solves(const set_t *set, xd_gemm_shape_t shape);

/* Races one of those forms, drawn at random, on 100 MB of items. */
void race_streamed_solves(const set_t *set, xd_gemm_shape_t shape);

/* Reports how long the longest kernel of each operation takes to compile. */
void run_solve_compiles(const shapes_t *shapes);

#endif
