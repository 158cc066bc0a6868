/* Cuts a batch into segments, each of as many consecutive items as one launch can take. An
 * xd_segment_t is an iterator for one thread. It owns its table and borrows the batch. */
#ifndef XD_JIT_GPU_GEMM_SEGMENT_H
#define XD_JIT_GPU_GEMM_SEGMENT_H

#include "jit/gpu/gemm/plan.h"
#include "registry/problem/stack/distinct.h"

/* Tables that share a buffer begin at multiples of this, which Vulkan may ask of a binding. */
enum { XD_TABLE_ALIGNMENT = 256 };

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
    size_t table_bytes;    /* 0 if the segment is strided */
    xd_address_t uploaded; /* where a kept segment's table lies on the device; else 0 */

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

/* All the segments of a batch, kept so that it can run again without being cut. It owns its arrays
 * and borrows nothing. Once it is uploaded, any thread may read it. */
typedef struct {
    xd_segment_t *segments; /* without their private members and `table` */
    int64_t count;
    xd_address_t bases[XD_OPERANDS]; /* of the batch's sources */
    char *tables;                    /* of all segments, for the caller to upload */
    size_t table_bytes;
} xd_kept_segments_t;

/* Returns false if memory is exhausted. Call xd_segments_free in either case. */
bool xd_segments_keep(xd_kept_segments_t *kept, const xd_batch_t *batch, xd_bounds_t bounds);
/* Notes where the device's copy of `tables` begins, and frees the host's. */
void xd_segments_uploaded(xd_kept_segments_t *kept, xd_address_t tables);
void xd_segments_free(xd_kept_segments_t *kept);

/* A kept segment, for a batch that differs from the one that was cut only in its sources' bases. */
xd_segment_t xd_kept_segment(const xd_kept_segments_t *kept, int64_t index,
                             const xd_batch_t *batch);

#endif
