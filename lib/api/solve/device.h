/* Solves whose descriptor has a placement. Any thread may call these functions after xd_start. One
 * that fails has set the last error. */
#ifndef XD_LIB_API_SOLVE_DEVICE_H
#define XD_LIB_API_SOLVE_DEVICE_H

#include "lib/ops/solve/config.h"
#include "lib/ops/solve/solve.h"

/* Finds the chain for a placement other than the host. */
xd_status_t xd_solve_device_chain(xd_placement_t placement, const xd_problem_t *problem,
                                  xd_chain_t **chain);

/* Queues a batch with at least one item, whose strides have been checked, and that has the arrays
 * which it needs. `event` names it in the trace. */
xd_status_t xd_solve_on_device(const char *event, const xd_solve_config_t *config,
                               const xd_solve_batch_t *batch);

#endif
