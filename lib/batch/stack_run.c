#include "lib/batch/stack_run.h"

#include "lib/batch/chunk.h"

#include <assert.h>

enum { CACHED_SHAPES = 64, INDEX_BITS = 9, QUEUE = UINT8_MAX + 1, WAITING = 160 };

/* A shape that this task has met. */
typedef struct {
    xd_gemm_config_t config;
    const xd_kernel_t *kernel;
    uint64_t uses;   /* not yet counted in the registry */
    uint64_t recent; /* ring places of its last 8 items, a byte each, newest lowest */
    int shift;       /* bit offset in `recent` of the item that prefetches the next new one */
} cached_shape_t;

/* Items wait in a ring for their turn. A kernel can prefetch only operands of its own shape, so
 * `later` gives each item the place of a later item of that shape, or its own place if none arrives
 * while it waits. */
typedef struct {
    uint64_t added, linked, run;
    xd_operands_t operands[QUEUE];
    cached_shape_t *shape[QUEUE];
    uint8_t later[QUEUE];
    int cached_count;
    uint8_t index[1 << INDEX_BITS]; /* 1 + a place in `cached`, or 0 */
    cached_shape_t cached[CACHED_SHAPES];
} queue_t;

xd_gemm_shape_t xd_stack_shape(const xd_stack_t *stack, const xd_gemm_item_t *item) {
    xd_gemm_shape_t shape = stack->shape;
    shape.m = item->m;
    shape.n = item->n;
    shape.k = item->k;
    for (xd_operand_t operand = 0; operand < XD_OPERANDS; operand++)
        xd_shape_tighten(&shape, operand);
    return shape;
}

/* Empties the cache of shapes. No item may be waiting. */
static void forget_shapes(queue_t *queue) {
    assert(queue->run == queue->added);
    queue->cached_count = 0;
    memset(queue->index, 0, sizeof queue->index);
}

/* The entry of `index` that holds the item's shape, or the empty one where that shape belongs. */
XD_INLINE uint8_t *probe(queue_t *queue, const xd_gemm_item_t *item) {
    const uint32_t hash = (uint32_t)item->m * 0x9e3779b1 + (uint32_t)item->n * 0x7feb352d +
                          (uint32_t)item->k * 0x2c1b3c6d;
    for (uint32_t i = hash >> (32 - INDEX_BITS);; i = (i + 1) % sizeof queue->index) {
        if (!queue->index[i])
            return &queue->index[i];
        const xd_gemm_shape_t *s = &queue->cached[queue->index[i] - 1].config.shape;
        if (((s->m ^ item->m) | (s->n ^ item->n) | (s->k ^ item->k)) == 0)
            return &queue->index[i];
    }
}

/* Fills in `later` for the items added since the last call, and adds them to their shapes' `uses`.
 * A place in `recent` may have been reused by another item, which only spoils that item's
 * prefetch. */
static void link_items(queue_t *queue) {
    for (uint64_t next = queue->linked, end = queue->added; next < end; next++) {
        const uint8_t at = (uint8_t)next;
        cached_shape_t *cached = queue->shape[at];
        const uint64_t recent = cached->recent;
        cached->recent = recent << 8 | at;
        cached->uses++;
        queue->later[at] = at;
        queue->later[(uint8_t)(recent >> cached->shift)] = at;
    }
    queue->linked = queue->added;
}

/* Reports the shapes' `uses` to the registry, and fetches their current kernels. xd_note_stacked
 * cannot fail here, since a pinned tier accepted every shape when the items were checked. */
static void count_uses(queue_t *queue) {
    for (cached_shape_t *cached = queue->cached; cached < queue->cached + queue->cached_count;
         cached++) {
        if (cached->uses == 0)
            continue;
        xd_note_stacked(&cached->config, cached->uses);
        cached->uses = 0;
        cached->kernel = xd_config_cpu_kernel(&cached->config);
    }
}

/* Runs all but the last `keep` waiting items. Meanwhile it prefetches the stack's items from
 * `coming` on, unless that is NULL. */
static void run_items(queue_t *queue, uint64_t keep, const xd_gemm_item_t *coming) {
    link_items(queue);
    count_uses(queue);
    const cached_shape_t *cached = NULL;
    const uint64_t first = queue->run, count = queue->added - first - keep;
    for (uint64_t i = 0; i < count; i++) {
        const uint8_t at = (uint8_t)(first + i);
        cached = queue->shape[at];
        if (coming)
            __builtin_prefetch(coming + i);
        xd_run_items(cached->kernel, &cached->config, &queue->operands[at],
                     &queue->operands[queue->later[at]], 1);
    }
    queue->run += count;
    if (cached)
        xd_set_last_tier(cached->kernel->tier->name);
}

/* Adds the item's shape to the cache. If the cache is full, it first runs all waiting items and
 * empties the cache. */
static cached_shape_t *cache_shape(queue_t *queue, const xd_stack_t *stack,
                                   const xd_gemm_item_t *item) {
    if (queue->cached_count == CACHED_SHAPES) {
        run_items(queue, 0, NULL);
        forget_shapes(queue);
    }
    const xd_gemm_shape_t shape = xd_stack_shape(stack, item);
    cached_shape_t *cached = &queue->cached[queue->cached_count];
    *cached = (cached_shape_t){xd_config_copy(stack->registry, stack->chain, &shape),
                               .shift = 8 * ((int)xd_min(8, xd_prefetch_distance(&shape)) - 1)};
    xd_set_epilogue_values(&cached->config, stack->desc);
    *probe(queue, item) = (uint8_t)++queue->cached_count;
    return cached;
}

XD_INLINE void *advance(const void *base, int64_t bytes) {
    return xd_pointer((uintptr_t)base + (uintptr_t)bytes);
}

void xd_stack_run(const void *job, int tid, int ntasks) {
    const xd_stack_t *stack = job;
    const int64_t size = xd_type_size(stack->shape.datatype);
    const int64_t c_size = xd_type_size(xd_output_type(stack->shape.datatype, stack->desc->output));
    const xd_operands_t bases = stack->bases;
    queue_t queue;
    queue.added = queue.linked = queue.run = 0;
    forget_shapes(&queue);
    for (const xd_gemm_item_t *item = stack->items, *end = item + stack->count; item < end;
         item++) {
        void *c = advance(bases.c, item->c * c_size);
        if (ntasks > 1 && xd_task_of(c, ntasks) != tid)
            continue;
        const int place = *probe(&queue, item);
        cached_shape_t *cached =
            place ? &queue.cached[place - 1] : cache_shape(&queue, stack, item);
        const uint8_t at = (uint8_t)queue.added++;
        queue.shape[at] = cached;
        queue.operands[at] =
            (xd_operands_t){advance(bases.a, item->a * size), advance(bases.b, item->b * size), c};
        if (queue.added - queue.run == QUEUE)
            run_items(&queue, WAITING, end - item > QUEUE ? item : NULL);
    }
    run_items(&queue, 0, NULL);
}
