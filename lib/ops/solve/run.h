/* Runs the calls of a config on the host, and counts their uses. Their arguments have been checked,
 * and the config `needs_a`. Any thread may call these functions. One that fails has set the last
 * error and written nothing. Those for single items are inline, since a call would show in their
 * time. */
#ifndef XD_LIB_OPS_SOLVE_RUN_H
#define XD_LIB_OPS_SOLVE_RUN_H

#include "lib/ops/solve/config.h"
#include "lib/ops/solve/solve.h"

/* Runs the items from `first` until `end`. Unless the batch is `serial`, they are all that it has.
 */
xd_status_t xd_run_solves(const xd_solve_config_t *config, xd_solve_batch_t *batch, int64_t first,
                          int64_t end);

/* Runs one item on the generic kernel, and sets `*result` to its `info`. It counts no use. */
xd_status_t xd_run_generic_solve(const xd_solve_config_t *config, void *a, int ipiv[], void *b,
                                 int *result);

/* xd_note_solve, unless the slot has stopped counting. */
XD_INLINE xd_status_t xd_count_solves(const char *event, const xd_solve_config_t *config,
                                      bool grouped, int64_t items) {
    const xd_slot_t *slot = config->slots[grouped];
    return slot && !xd_slot_is_counting(slot)
               ? XD_OK
               : xd_note_solve(event, config, grouped, (uint64_t)items);
}

/* NULL while the generic kernel runs these calls. */
XD_INLINE xd_solve_fn *xd_generated_solve(const xd_solve_config_t *config, bool grouped) {
    const xd_slot_t *slot = config->slots[grouped];
    return slot ? (xd_solve_fn *)xd_entry_point(xd_slot_cpu_kernel(slot), XD_ENTRY_CALL) : NULL;
}

/* Runs one item. `*result` must be 0, and receives its `info`. */
XD_INLINE xd_status_t xd_run_solve(const xd_solve_config_t *config, void *a, int ipiv[], void *b,
                                   int *result) {
    xd_status_t status = xd_count_solves("call", config, false, 1);
    if (status != XD_OK)
        return status;
    const xd_running_t running = xd_begin_uses(config->slots[0], 1);
    xd_solve_fn *kernel = xd_generated_solve(config, false);
    if (!kernel || !kernel(a, ipiv, b, NULL))
        status = xd_run_generic_solve(config, a, ipiv, b, result);
    xd_end_uses(config->slots[0], running);
    return status;
}

/* Runs at most `most_in_short_batch` items as single calls do, and so counts them as those. */
XD_INLINE xd_status_t xd_run_few_solves(const xd_solve_config_t *config, char *a, int64_t stride_a,
                                        int ipiv[], void *b, int64_t stride_b, int info[],
                                        int64_t count) {
    const xd_status_t status = xd_count_solves("batch", config, false, count);
    if (status != XD_OK)
        return status;
    const xd_solve_problem_t *p = &config->problems[0].solve;
    const uint64_t size = (uint64_t)xd_solve_element_size(p),
                   pivots = stride_a ? (uint64_t)p->n * sizeof(int) : 0;
    const xd_running_t running = xd_begin_uses(config->slots[0], (uint64_t)count);
    xd_solve_fn *kernel = xd_generated_solve(config, false);
    xd_set_last_tier(xd_active_kernel(config->chain, config->slots[0])->tier->name);
    for (uint64_t i = 0; i < (uint64_t)count; i++) {
        void *own_a = xd_pointer((uintptr_t)a + i * (uint64_t)stride_a * size);
        void *own_b = xd_pointer((uintptr_t)b + i * (uint64_t)stride_b * size);
        int *own_ipiv = xd_pointer((uintptr_t)ipiv + i * pivots), result = 0;
        if (!kernel || !kernel(own_a, own_ipiv, own_b, NULL))
            xd_run_generic_solve(config, own_a, own_ipiv, own_b,
                                 &result); /* which needs no workspace */
        if (info)
            info[i] = result;
    }
    xd_end_uses(config->slots[0], running);
    return XD_OK;
}

#endif
