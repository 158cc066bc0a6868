#include "lib/batch/chunk.h"

#include <assert.h>

int xd_prefetch_distance(const xd_gemm_shape_t *s) {
    enum { IN_FLIGHT = 8192 }; /* bytes: a few times memory's latency times its bandwidth */
    const int64_t elements = xd_min(IN_FLIGHT, ((int64_t)s->m + s->n) * s->k);
    const int64_t items = IN_FLIGHT / xd_max(1, elements * xd_type_size(s->datatype));
    return (int)xd_min(XD_LOOKAHEAD, xd_max(1, items));
}

void xd_chunk_begin(xd_chunk_t *chunk, const xd_gemm_config_t *config) {
    chunk->config = config;
    chunk->ahead = xd_prefetch_distance(&config->shape);
    chunk->held = 0;
}

void xd_chunk_run(xd_chunk_t *chunk, bool last) {
    assert(chunk->held <= XD_CHUNK && chunk->ahead <= XD_LOOKAHEAD);
    xd_operands_t *items = chunk->items;
    const int ready = last ? chunk->held : chunk->held - chunk->ahead;
    if (ready <= 0)
        return;
    for (int i = chunk->held; i < ready + chunk->ahead; i++)
        items[i] = items[chunk->held - 1];
    const xd_kernel_t *kernel = xd_config_cpu_kernel(chunk->config);
    xd_run_items(kernel, chunk->config, items, items + chunk->ahead, ready);
    xd_set_last_tier(kernel->tier->name);
    chunk->held -= ready;
    memmove(items, items + ready, (size_t)chunk->held * sizeof *items);
}
