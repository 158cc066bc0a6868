/* Checks a bound operand's kernel against plain C, before it is used. */
#ifndef XD_JIT_GPU_BOUND_PROBE_H
#define XD_JIT_GPU_BOUND_PROBE_H

#include "jit/gpu/bound/launch.h"
#include "jit/gpu/bound/plan.h"
#include "jit/gpu/bound/rows.h"

/* Runs items that fill a little more than a block. Y must get the values that the order of
 * summation prescribes, exactly, and nothing around it may change. Call in a build scope. On
 * failure it fills in lease->reason. */
bool xd_probe_operator(const xd_operator_plan_t *plan, const xd_rows_t *rows,
                       const xd_specialised_t *kernel, xd_lease_t *lease);

#endif
