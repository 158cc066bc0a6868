/* Items of one config on their way to its kernel, so few at a time that they stay in L1. */
#ifndef XD_LIB_BATCH_CHUNK_H
#define XD_LIB_BATCH_CHUNK_H

#include "lib/tiers/configs.h"

enum { XD_CHUNK = 128, XD_LOOKAHEAD = 16 };

typedef struct {
    const xd_gemm_config_t *config;
    int ahead; /* how many items ahead the kernel prefetches */
    int held;  /* the caller adds items, up to XD_CHUNK */
    xd_operands_t items[XD_CHUNK + XD_LOOKAHEAD];
} xd_chunk_t;

/* From 1 to XD_LOOKAHEAD items. */
int xd_prefetch_distance(const xd_gemm_shape_t *shape);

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

/* Runs the items in order. Unless they are the last, a few stay, as what the others prefetch. */
void xd_chunk_run(xd_chunk_t *chunk, bool last);

#endif
