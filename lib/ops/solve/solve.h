/* Runs solves on the kernels of lib/cpu/solve or on generated ones. Any thread may call these
 * functions after xd_start. They expect checked arguments with n at least 1, and cannot fail. */
#ifndef XD_LIB_OPS_SOLVE_SOLVE_H
#define XD_LIB_OPS_SOLVE_SOLVE_H

#include "lib/cpu/kernel.h"
#include "lib/cpu/solve/kernel.h"

/* The arrays of one item. Those that its problem does not use may be anything. */
typedef struct {
    void *a;
    int *ipiv;
    void *b;
    void *workspace; /* of xd_solve_workspace bytes, aligned to a cache line */
    bool serial;     /* use the calling thread only */
} xd_solve_item_t;

/* In item.c: runs any item on the generic kernel, and returns its `info`. */
int xd_solve_item(const xd_solve_problem_t *problem, const xd_solve_item_t *item);

/* In blocked.c: xd_solve_item for n over XD_SOLVE_LEAF. */
int xd_solve_blocked(const xd_solve_problem_t *problem, const xd_solve_item_t *item);

/* In blocked.c: the bytes that an item needs beside its arrays. It is a multiple of a cache line,
 * and 0 except for an inverse with n over XD_SOLVE_LEAF. SIZE_MAX if no memory could hold them. */
size_t xd_solve_workspace(const xd_solve_problem_t *problem);

typedef struct {
    const xd_solve_problem_t *problem;
    xd_solve_item_t first;      /* its `workspace` has room for each task's, one after another */
    int64_t stride_a, stride_b; /* in elements; with a `stride_a` of 0, the pivots are shared too */
    int *info;                  /* may be NULL if nothing is factored */
    int64_t count;
    xd_solve_fn *generated_single, *generated_group; /* either may be NULL */
} xd_solve_batch_t;

/* In batch.c: the first item of share `tid` of `ntasks`, where `tid` may be `ntasks`. */
int64_t xd_solve_share(const xd_solve_batch_t *batch, int tid, int ntasks);

/* In batch.c: runs the items from `first` until `end`, with workspace number `workspace`. */
void xd_solve_items(const xd_solve_batch_t *batch, int64_t first, int64_t end, int workspace);

static inline const xd_solve_kernel_t *xd_own_solve_kernel(const xd_solve_problem_t *problem) {
    return xd_solve_kernel(xd_cpu_isa()->id, problem->type);
}

#endif
