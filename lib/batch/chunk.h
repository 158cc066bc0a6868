/* A chunk collects items of one config and passes them to its CPU kernel, so few at a time that
 * their addresses stay in L1. It belongs to one thread, owns nothing, and needs no clean-up. Items
 * must have been checked, and nothing here can fail. */
#ifndef XD_LIB_BATCH_CHUNK_H
#define XD_LIB_BATCH_CHUNK_H

#include "lib/tiers/configs.h"

enum { XD_CHUNK = 128, XD_LOOKAHEAD = 16 };

typedef struct {
    const xd_gemm_config_t *config;
    int ahead; /* how many items ahead the kernel prefetches */
    int held;  /* items waiting; the caller appends them and raises this, up to XD_CHUNK */
    xd_operands_t items[XD_CHUNK + XD_LOOKAHEAD];
} xd_chunk_t;

/* How many items ahead a kernel of this shape should prefetch: from 1 to XD_LOOKAHEAD. */
int xd_prefetch_distance(const xd_gemm_shape_t *shape);

/* Runs at least one item, in order. The kernel may prefetch later[i] while it runs items[i]. */
XD_INLINE void xd_run_items(const xd_kernel_t *kernel, const xd_gemm_config_t *config,
                            const xd_operands_t *items, const xd_operands_t *later, int count) {
    xd_batch_fn *batch = xd_batch_entry(kernel);
    if (batch)
        batch(config, items, later, count);
    else
        for (int i = 0; i < count; i++)
            xd_call_entry(kernel)(config, items[i].a, items[i].b, items[i].c);
}

void xd_chunk_begin(xd_chunk_t *chunk, const xd_gemm_config_t *config);

/* Runs the waiting items in order. Unless `last` is set, the final `ahead` of them stay in the
 * chunk for the next run, and are only prefetched. */
void xd_chunk_run(xd_chunk_t *chunk, bool last);

#endif
