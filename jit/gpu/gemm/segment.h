/* Cuts a batch into segments: as many consecutive items as one launch can take. */
#ifndef XD_JIT_GPU_GEMM_SEGMENT_H
#define XD_JIT_GPU_GEMM_SEGMENT_H

#include "jit/gpu/gemm/distinct.h"
#include "jit/gpu/gemm/plan.h"

typedef struct {
    int64_t items, group_size;  /* in a segment, and of those with one C */
    int64_t slack[XD_OPERANDS]; /* bytes from the lowest item of an operand to the highest */
} xd_bounds_t;

/* The terms are those of shaders/common/arguments.h. */
typedef struct {
    int64_t first;
    int items, groups, group_size;
    xd_address_t origin[XD_OPERANDS];
    xd_address_range_t starts[XD_OPERANDS]; /* where the lowest and the highest item begin */
    int64_t stride[XD_OPERANDS];
    int64_t *table;
    size_t table_bytes; /* 0 unless `group_size` is */

    /* The cutter's own. */
    const xd_batch_t *batch;
    xd_bounds_t bounds;
    xd_distinct_t targets;
    int *group_of, *lengths, *ranks;
} xd_segment_t;

/* Stands before the first segment. False if memory is exhausted; it is to be freed either way. */
bool xd_segment_begin(xd_segment_t *segment, const xd_batch_t *batch, xd_bounds_t bounds);
void xd_segment_free(xd_segment_t *segment);

/* False after the last. */
bool xd_segment_next(xd_segment_t *segment);

#endif
