/* xd's contestants, all through its public API. Each is promoted before it is timed. */
#ifndef XD_TOOLS_BENCH_HARNESS_OWN_H
#define XD_TOOLS_BENCH_HARNESS_OWN_H

#include "race.h"

xd_gemm_config_t *promoted(xd_gemm_shape_t shape);

/* A call without a config cannot be promoted, only warmed up. Returns the tier that it reached. */
const char *warm_up(const contestant_t *contestant, const work_t *work);

/* One call for a single product, or one batch. */
contestant_t own_contestant(const work_t *work);

contestant_t own_packed_contestant(const work_t *work);

/* The same call with a bias by row and ReLU. */
contestant_t own_fused_contestant(const work_t *work);

/* For mixed work: one stack, and the same items sorted beforehand into batches of one shape. */
contestant_t own_stack_contestant(const work_t *work);
contestant_t own_sorted_contestant(const work_t *work);

#endif
