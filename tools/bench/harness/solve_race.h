/* Times implementations of a batch of solves against each other. A solve overwrites its operands,
 * so they are restored before each run, outside its time. For the main thread only; a failure ends
 * the program. */
#ifndef XD_TOOLS_BENCH_HARNESS_SOLVE_RACE_H
#define XD_TOOLS_BENCH_HARNESS_SOLVE_RACE_H

#include "race.h"

/* Items that lie one after another. Those that are factored with pivots are wholly random. */
typedef struct {
    xd_solve_desc_t desc; /* every letter is set, and an operation without a B has nrhs = 0 */
    int count;
    int64_t stride_a, stride_b; /* in elements */
    int size;                   /* of an element, in bytes */
    char *a, *b, *spare;        /* `spare` is as large as `a`, for a peer that needs room */
    int *ipiv, *info;
    char *given_a, *given_b; /* what a run starts from */
    char *meant;             /* the first and the last A, with both triangles and not factored */
} solve_work_t;

typedef struct solver {
    const char *name;
    void (*run)(const struct solver *self, const solve_work_t *work); /* all items, once */
    any_fn *functions[5]; /* a peer's entry points, which `run` casts and calls */
    const xd_solve_config_t *config;
} solver_t;

/* xd's solver comes first, and its peers follow. */
typedef struct {
    solver_t solvers[MAX_CONTESTANTS];
    int count;
} solvers_t;

solve_work_t solve_work(xd_solve_desc_t desc, int count);
void free_solve_work(solve_work_t *work);

/* The bytes of one item's A and B. */
int64_t solve_bytes(const xd_solve_desc_t *desc);

/* Promotes the work's config in `registry`, and calls it on the batch, or else once for each
 * item. */
solver_t own_solver(const solve_work_t *work, bool batched, xd_registry_t *registry);

/* As `measure` in race.h, but the row has the times of one item. */
row_t measure_solves(const solvers_t *solvers, const solve_work_t *work);

#endif
