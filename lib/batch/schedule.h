/* The order in which the CPU runs the items of a plan.
 *
 * The blocks of C are dealt out to parts, each of which has all the items of a few blocks. So parts
 * are independent, tasks can share them out, and a part's C stays in the cache while it runs.
 * Within a part, the items are gathered into as few batches of one shape as their order allows.
 *
 * A schedule owns its arrays, and must not outlive the registry of its configs. Once it is made,
 * any number of threads may run it. */
#ifndef XD_LIB_BATCH_SCHEDULE_H
#define XD_LIB_BATCH_SCHEDULE_H

#include "lib/batch/tasks.h"
#include "registry/problem/stack/runs.h"

typedef struct {
    uintptr_t offsets[XD_OPERANDS]; /* the bytes from each base to its block */
    int prefetched[XD_OPERAND_C];   /* the bytes of A and of B that are worth prefetching */
} xd_scheduled_item_t;

/* Consecutive items that have one shape. */
typedef struct {
    int config; /* an index into `configs` */
    int count;
} xd_scheduled_batch_t;

/* Where a part begins. It ends where the next begins. */
typedef struct {
    int item, batch;
    int64_t cost; /* the estimated nanoseconds of all earlier parts */
} xd_scheduled_part_t;

typedef struct {
    xd_gemm_config_t *configs; /* one for each shape */
    /* XD_MOST_AHEAD copies of the last item follow them, for the kernels to prefetch. */
    xd_scheduled_item_t *items;
    xd_scheduled_batch_t *batches;
    xd_scheduled_part_t *parts; /* part_count + 1 of them; the last only marks the end */
    int part_count;
    int ahead; /* how many items ahead it prefetches; 0 for none */
} xd_schedule_t;

/* Schedules runs of items that have been checked. For a stack, `config` has all but the items'
 * sizes and slots, and their offsets count elements. Otherwise every item runs `config` itself, and
 * the offsets count bytes. Returns false if memory is exhausted. Call xd_schedule_free in either
 * case. */
bool xd_schedule_create(xd_schedule_t *schedule, const xd_runs_t *runs,
                        const xd_gemm_config_t *config, bool is_stack);
void xd_schedule_free(xd_schedule_t *schedule);

/* In schedule_run.c. Runs one task's share on this thread or, with `task` NULL, all items on as
 * many threads as are worthwhile. It cannot fail. */
void xd_schedule_run(const xd_schedule_t *schedule, xd_operands_t bases, const xd_task_t *task);

#endif
