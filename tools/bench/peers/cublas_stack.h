/* cuBLAS on a mixed stack. For the main thread only; a failure ends the program. */
#ifndef XD_TOOLS_BENCH_PEERS_CUBLAS_STACK_H
#define XD_TOOLS_BENCH_PEERS_CUBLAS_STACK_H

#include "../harness/race.h"

/* Adds cuBLAS's batched and its grouped GEMM, where it has them, on resident copies of the
 * operands. The work is in f64, has no transposes, and has the items of each C side by side. */
void add_cublas_stack(lineup_t *lineup, const work_t *work);

#endif
