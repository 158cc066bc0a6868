/* Generates the source that specialises shaders/cuda/operator.cu. */
#ifndef XD_JIT_GPU_BOUND_SOURCE_H
#define XD_JIT_GPU_BOUND_SOURCE_H

#include "jit/gpu/bound/plan.h"
#include "jit/gpu/bound/rows.h"

/* The caller checks the stream for errors. */
void xd_write_operator(const xd_operator_plan_t *plan, const xd_rows_t *rows, FILE *source);

#endif
