/* Checks a solve's kernel against the CPU, before it is used. */
#ifndef XD_JIT_GPU_SOLVE_PROBE_H
#define XD_JIT_GPU_SOLVE_PROBE_H

#include "jit/gpu/solve/launch.h"

/* Runs one item on the CPU, and returns its `info`. */
typedef int xd_cpu_solve_fn(const xd_solve_problem_t *problem, void *a, int ipiv[], void *b);

/* Runs a little more than a block of items, of which one cannot be factored, with up to `most_nrhs`
 * right-hand sides. All arrays must end up as on the CPU: bit for bit, unless the CPU has no FMA.
 * Call in a build scope. On failure it fills in lease->reason. */
bool xd_probe_solve(const xd_request_t *request, int most_nrhs, const xd_specialised_t *kernel,
                    xd_lease_t *lease);

#endif
