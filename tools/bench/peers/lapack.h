/* The peers of solves. For the main thread only; a failure ends the program. */
#ifndef XD_TOOLS_BENCH_PEERS_LAPACK_H
#define XD_TOOLS_BENCH_PEERS_LAPACK_H

#include "../harness/solve_race.h"

/* Finds a function of a library by its name. Returns NULL if it is absent. */
typedef any_fn *finder_fn(void *library, const char *name);

/* Adds a loop over the library's Fortran routine, and returns whether it has that. */
bool add_lapack(solvers_t *solvers, const char *name, finder_fn *find, void *library,
                const solve_work_t *work);

/* Adds loops over MKL and OpenBLAS where they are present and, with `batched`, those of MKL's batch
 * and compact forms that can do the work. POSV and GESV are also added as their two halves, which
 * may be faster. */
void add_solve_peers(solvers_t *solvers, const solve_work_t *work, bool batched);

#endif
