/* The calls of a shape that a GPU holds: each goes to one of its programs, or back to the CPU. */
#ifndef XD_JIT_GPU_SELECT_ROUTE_H
#define XD_JIT_GPU_SELECT_ROUTE_H

#include "jit/gpu/gemm/program.h"

typedef struct {
    xd_program_t program;
    unsigned won;  /* the sizes in which it beat the CPU */
    double saving; /* by so many nanoseconds for each item of a large batch */
} xd_candidate_t;

/* The state of an offloading kernel. */
typedef struct {
    xd_device_t *device;
    xd_candidate_t best;    /* empty if the shape leaves C as it is */
    xd_candidate_t standby; /* for what the best cannot take, or takes badly; may be empty */
} xd_route_t;

xd_call_fn xd_route_call;
xd_offload_fn xd_route_batch;

/* After a call that the device has not run, whose reason it traces unless that is empty. True if
 * the CPU is to take the call; under a pin it fails instead, with `status`. */
bool xd_fall_back(struct xd_slot *slot, const xd_problem_t *problem, const xd_device_t *device,
                  xd_reason_t *reason, xd_status_t *status);

#endif
