/* Cuts a batch into segments, each of as many consecutive items as one launch can take. An
 * xd_segment_t is an iterator for one thread. It owns its table and borrows the batch. */
#ifndef XD_JIT_GPU_GEMM_SEGMENT_H
#define XD_JIT_GPU_GEMM_SEGMENT_H

#include "jit/gpu/gemm/plan.h"
#include "registry/problem/stack/distinct.h"

/* The most that one segment may have. */
typedef struct {
    int64_t items, group_size;  /* items in a segment, and items that update the same C */
    int64_t slack[XD_OPERANDS]; /* bytes from the lowest item of an operand to the highest */
} xd_bounds_t;

/* The current segment, which begins at item `first` of the batch. GemmArgs in
 * shaders/common/arguments.h explains the groups, the strides and the table. `origin` holds the
 * first item's addresses, from which offsets count. */
typedef struct {
    int64_t first;
    int items, groups, group_size;
    xd_address_t origin[XD_OPERANDS];
    xd_address_range_t starts[XD_OPERANDS]; /* where the lowest and the highest item begin */
    int64_t stride[XD_OPERANDS];
    int64_t *table;
    size_t table_bytes; /* 0 if the segment is strided */

    /* Private to segment.c. */
    const xd_batch_t *batch;
    xd_bounds_t bounds;
    xd_distinct_t targets;
    int *group_of, *lengths, *ranks;
} xd_segment_t;

/* Positions the iterator before the first segment. Returns false if memory is exhausted. Call
 * xd_segment_free in either case. */
bool xd_segment_begin(xd_segment_t *segment, const xd_batch_t *batch, xd_bounds_t bounds);
void xd_segment_free(xd_segment_t *segment);

/* Moves to the next segment, or returns false if there is none. */
bool xd_segment_next(xd_segment_t *segment);

#endif
