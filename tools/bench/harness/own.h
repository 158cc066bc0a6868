/* xd's own contestants, which use only its public API. Each has its kernels promoted before it is
 * returned, and is released by measure. For the main thread only; a failure ends the program. */
#ifndef XD_TOOLS_BENCH_HARNESS_OWN_H
#define XD_TOOLS_BENCH_HARNESS_OWN_H

#include "race.h"

/* Dispatches and promotes the shape, and waits for the timing of its plans. The default registry
 * owns the config. */
xd_gemm_config_t *promoted(xd_gemm_shape_t shape);

/* For a contestant that has no config to promote: calls it until xd promotes its shape, and returns
 * the name of the tier that then runs it. */
const char *warm_up(const contestant_t *contestant, const work_t *work);

/* Calls xd_gemm_call for a single product, and xd_gemm_strided or xd_gemm_index for a batch. */
contestant_t own_contestant(const work_t *work);

/* Packs A beforehand, and calls xd_gemm_call_packed. */
contestant_t own_packed_contestant(const work_t *work);

/* The `release` of a contestant whose `state` is an xd_gemm_packed_t. */
void release_packed(void *state);

/* Calls xd_gemm_call with an epilogue: a bias of FUSED_BIAS on each row, then ReLU. */
contestant_t own_fused_contestant(const work_t *work);

/* Passes work of mixed shapes to one call of xd_gemm_stack. */
contestant_t own_stack_contestant(const work_t *work);

/* Sorts work of mixed shapes by shape beforehand, and calls xd_gemm_index for each shape. */
contestant_t own_sorted_contestant(const work_t *work);

#endif
