/* Groups the items of a stack into runs. A run is all the items that update one block of C, in the
 * stack's order. Different runs do not depend on each other, and so may be reordered or run at
 * once.
 *
 * An xd_runs_t owns its arrays and borrows the items. Once it is made, any thread may read it. A
 * function that returns false has filled in `reason`. */
#ifndef XD_REGISTRY_PROBLEM_STACK_RUNS_H
#define XD_REGISTRY_PROBLEM_STACK_RUNS_H

#include "registry/base/error.h"
#include "registry/problem/stack/item.h"

/* Elements from `begin` to just before `end`, counted from a base. */
typedef struct {
    int64_t begin, end;
} xd_interval_t;

typedef struct {
    const xd_gemm_item_t *items;
    int item_count;
    int count; /* of runs, which are numbered in the order of their first items */
    /* Run r has the items order[starts[r]] to order[starts[r + 1] - 1]. An item with an empty C is
     * in no run. */
    int *order, *starts;
    xd_interval_t *blocks; /* after xd_runs_check_blocks: each run's C, sorted by offset */
} xd_runs_t;

/* Items are in the same run if their `c` is equal. Fails if there are 2^31 or more of them, or if
 * memory is exhausted. Call xd_runs_free in either case. */
bool xd_runs_create(xd_runs_t *runs, const xd_gemm_item_t items[], int64_t count,
                    xd_reason_t *reason);
void xd_runs_free(xd_runs_t *runs);

/* Checks that dense blocks of C are identical or disjoint, and sets `blocks`. */
bool xd_runs_check_blocks(xd_runs_t *runs, xd_reason_t *reason);

/* The item at `position` in `order`. */
static inline const xd_gemm_item_t *xd_runs_item(const xd_runs_t *runs, int position) {
    return &runs->items[runs->order[position]];
}

#endif
