#include "lib/ops/solve/run.h"

#include "lib/threads/threads.h"
#include "registry/base/memory.h"

xd_status_t xd_note_solve(const char *event, const xd_solve_config_t *config, bool grouped,
                          uint64_t items) {
    return xd_note_use(&(xd_use_t){event, config->registry, config->chain, config->slots[grouped],
                                   &config->problems[grouped], items, !config->resident});
}

/* Allocates the workspaces of `*tasks` tasks, or else of one, and then sets `*tasks` to 1. */
static xd_status_t allocate(const xd_solve_config_t *config, int *tasks, void **workspaces) {
    const size_t each = config->workspace, most = PTRDIFF_MAX;
    *workspaces = NULL;
    if (*tasks > 1 && each <= most / (size_t)*tasks)
        *workspaces = xd_malloc_aligned(each * (size_t)*tasks);
    if (!*workspaces && each <= most) {
        *tasks = 1;
        *workspaces = xd_malloc_aligned(each);
    }
    return *workspaces ? XD_OK
                       : xd_fail(XD_ERROR_MEMORY, "out of memory for the factors of an inverse");
}

xd_status_t xd_run_generic_solve(const xd_solve_config_t *config, void *a, int ipiv[], void *b,
                                 int *result) {
    xd_solve_item_t item = {.a = a, .b = b};
    item.ipiv = ipiv;
    if (config->workspace && allocate(config, &(int){1}, &item.workspace) != XD_OK)
        return XD_ERROR_MEMORY;
    *result = xd_solve_item(&config->problems[0].solve, &item);
    if (item.workspace)
        xd_free(item.workspace);
    return XD_OK;
}

static void run_task(const void *job, int tid, int ntasks) {
    xd_solve_items(job, xd_solve_share(job, tid, ntasks), xd_solve_share(job, tid + 1, ntasks),
                   tid);
}

xd_status_t xd_run_solves(const xd_solve_config_t *config, xd_solve_batch_t *batch, int64_t first,
                          int64_t end) {
    const bool grouped = batch->count > 1;
    const xd_problem_t *problem = &config->problems[grouped];
    xd_slot_t *slot = config->slots[grouped];
    const double cost =
        (slot ? slot->job.cost : problem->kind->cost(problem).nanoseconds) * (double)(end - first);
    int tasks = batch->first.serial || !xd_may_share(cost)
                    ? 1
                    : (int)xd_min(batch->count, xd_threads_for(cost));
    xd_status_t status = xd_count_solves("batch", config, grouped, end - first);
    if (status == XD_OK && config->workspace)
        status = allocate(config, &tasks, &batch->first.workspace);
    if (status != XD_OK)
        return status;
    const xd_running_t running = xd_begin_uses(slot, (uint64_t)(end - first));
    xd_set_last_tier(xd_active_kernel(config->chain, slot)->tier->name);
    batch->generated_single = xd_generated_solve(config, false);
    batch->generated_group = xd_generated_solve(config, true);
    if (tasks > 1)
        xd_run_tasks(run_task, batch, cost, tasks);
    else
        xd_solve_items(batch, first, end, 0);
    xd_end_uses(slot, running);
    if (batch->first.workspace)
        xd_free(batch->first.workspace);
    return XD_OK;
}
