/* Runs a batch in groups where that is faster than item by item. All ways give the same bits. */
#include "lib/ops/solve/solve.h"

#include <stdlib.h>

enum {
    CACHED_BYTES = 4 << 20, /* a larger batch is taken to come from memory, and is prefetched */
    AHEAD_BYTES = 4 << 10,  /* the least distance of those prefetches */
    LARGEST_PREFETCHED = 32 << 10, /* the bytes of an item; the hardware follows a longer one */
};

/* The bytes from one item to the next. */
typedef struct {
    int64_t a, ipiv, b;
} strides_t;

static strides_t strides_of(const xd_solve_batch_t *batch) {
    const xd_solve_problem_t *p = batch->problem;
    const int64_t size = xd_solve_element_size(p);
    return (strides_t){batch->stride_a * size, batch->stride_a ? p->n * (int64_t)sizeof(int) : 0,
                       batch->stride_b * size};
}

XD_INLINE xd_solve_item_t item_at(xd_solve_item_t item, strides_t strides, int64_t i) {
    item.a = xd_pointer((uintptr_t)item.a + (uintptr_t)(i * strides.a));
    item.ipiv = xd_pointer((uintptr_t)item.ipiv + (uintptr_t)(i * strides.ipiv));
    item.b = xd_pointer((uintptr_t)item.b + (uintptr_t)(i * strides.b));
    return item;
}

/* Shares are whole groups, unless that would leave tasks idle. */
int64_t xd_solve_share(const xd_solve_batch_t *batch, int tid, int ntasks) {
    const bool grouped =
        batch->problem->n <= XD_SOLVE_LEAF && batch->count / ntasks >= 4 * XD_SOLVE_MAX_LANES;
    const int64_t unit = grouped ? XD_SOLVE_MAX_LANES : 1;
    return xd_min(batch->count, xd_part_start(xd_ceil_div(batch->count, unit), tid, ntasks) * unit);
}

/* The bytes of one item's operands, without their gaps. n is at most XD_SOLVE_LEAF. */
static strides_t sizes_of(const xd_solve_problem_t *p) {
    const int64_t column = (int64_t)xd_solve_element_size(p) * p->n;
    return (strides_t){.a = column * p->n, .b = xd_solve_has_b(p) ? column * p->nrhs : 0};
}

/* How many items ahead a batch prefetches, if it runs `step` at a time; 0 if it does not. */
static int64_t prefetch_distance(const xd_solve_batch_t *batch, int step) {
    if (batch->problem->n > XD_SOLVE_LEAF)
        return 0;
    const strides_t sizes = sizes_of(batch->problem);
    const int64_t bytes = sizes.a + sizes.b;
    if (bytes > LARGEST_PREFETCHED ||
        (batch->count < CACHED_BYTES && batch->count * bytes < CACHED_BYTES))
        return 0;
    return xd_round_up(1 + AHEAD_BYTES / bytes, step);
}

/* Prefetches one operand of `items` items, unless it is mostly gaps. */
XD_INLINE void prefetch_operand(const char *first, int64_t stride, int64_t bytes, int items) {
    if (llabs(stride) > 2 * bytes + XD_CACHE_LINE)
        return;
    const char *lowest = stride < 0 ? first + (items - 1) * stride : first;
    for (int64_t at = 0; at < items * llabs(stride); at += XD_CACHE_LINE)
        __builtin_prefetch(lowest + at, 0, 2);
}

/* Prefetches B of `items` items from number `first` on, and A too if `with_a`. */
XD_INLINE void prefetch(const xd_solve_batch_t *batch, strides_t strides, int64_t first, int items,
                        bool with_a) {
    const strides_t sizes = sizes_of(batch->problem);
    const xd_solve_item_t item = item_at(batch->first, strides, first);
    if (with_a)
        prefetch_operand(item.a, strides.a, sizes.a, items);
    prefetch_operand(item.b, strides.b, sizes.b, items);
}

/* `info` has been cleared. */
static void run_singly(const xd_solve_batch_t *batch, int64_t first, int64_t end, int workspace) {
    const strides_t strides = strides_of(batch);
    xd_solve_item_t base = batch->first;
    if (base.workspace)
        base.workspace =
            (char *)base.workspace + (size_t)workspace * xd_solve_workspace(batch->problem);
    const int64_t distance = prefetch_distance(batch, 1);
    for (int64_t i = first; i < end; i++) {
        if (distance && i + distance < end)
            prefetch(batch, strides, i + distance, 1, true);
        const xd_solve_item_t item = item_at(base, strides, i);
        if (batch->generated_single && batch->generated_single(item.a, item.ipiv, item.b, NULL))
            continue;
        const int info = xd_solve_item(batch->problem, &item);
        if (info != 0 && batch->info)
            batch->info[i] = info;
    }
}

/* The kernel whose vectors a problem's groups fill. n is at most XD_SOLVE_LEAF. Only AVX-512 can
 * lack the room for a group, and a CPU that has it has AVX2 too. */
static const xd_solve_kernel_t *group_kernel(const xd_solve_problem_t *p) {
    const xd_solve_kernel_t *kernel = xd_own_solve_kernel(p);
    return xd_group_fits(p, kernel->lanes * xd_solve_element_size(p))
               ? kernel
               : xd_solve_kernel(XD_ISA_AVX2, p->type);
}

/* The fewest items that are run faster as a group than singly; there may be no group of so many. A
 * generated group takes about as long as a third of its items do. A generic one takes longer the
 * more a single item gains from vectors of its own: along n, and along the right-hand sides. The
 * terms are fitted to times on a Zen 5. */
static int fewest_in_group(const xd_solve_batch_t *batch, const xd_solve_kernel_t *kernel) {
    const xd_solve_problem_t *p = batch->problem;
    const int lanes = xd_own_solve_kernel(p)->lanes;
    if (batch->generated_group)
        return batch->generated_single ? 1 + lanes * 3 / 8 : 1 + lanes / 8;
    const int sides = (int)xd_min(p->nrhs, lanes) * (kernel->lanes < lanes ? 3 : 2) / 2;
    const bool only_sweeps = p->steps.factor == XD_FACTOR_NONE;
    if (lanes == 1 ? batch->generated_single != NULL : only_sweeps && p->nrhs >= 2 * lanes)
        return lanes + 1;
    return 1 + lanes * (10 + p->n / 3 + sides + (batch->generated_single ? 12 : 0)) / 48;
}

static void set_offsets(xd_lane_offsets_t *offsets, strides_t strides, int items, int lanes) {
    for (int i = 0; i < lanes; i++) {
        const int64_t item = xd_min(i, items - 1);
        offsets->a[i] = item * strides.a;
        offsets->ipiv[i] = item * strides.ipiv;
        offsets->b[i] = item * strides.b;
    }
}

/* Returns the first item that it leaves, because too few remain to repay a group. */
static int64_t run_groups(const xd_solve_batch_t *batch, int64_t first, int64_t end) {
    const xd_solve_problem_t *p = batch->problem;
    const xd_solve_kernel_t *kernel = group_kernel(p);
    const int lanes = kernel->lanes, fewest = fewest_in_group(batch, kernel);
    if (fewest > xd_min(lanes, end - first))
        return first;
    const strides_t strides = strides_of(batch);
    const int64_t distance = prefetch_distance(batch, lanes);
    xd_lane_offsets_t offsets;
    if (end - first >= lanes)
        set_offsets(&offsets, strides, lanes, lanes);
    for (; end - first >= fewest; first += lanes) {
        if (end - first < lanes)
            set_offsets(&offsets, strides, (int)(end - first), lanes);
        const int64_t ahead = first + distance + lanes <= end ? distance : 0;
        if (ahead) /* the generic kernel prefetches A itself */
            prefetch(batch, strides, first + ahead, lanes, batch->generated_group != NULL);
        const xd_solve_item_t x = item_at(batch->first, strides, first);
        if (!(batch->generated_group
                  ? batch->generated_group(x.a, x.ipiv, x.b, &offsets)
                  : kernel->run_group(p, x.a, x.ipiv, x.b, &offsets, ahead * strides.a)))
            run_singly(batch, first, xd_min(end, first + lanes), 0);
    }
    return first;
}

/* Whether to read a shared factor where it lies, and not copy it into the lanes of each group. */
static bool substitutes_at_once(const xd_solve_batch_t *batch, int64_t items) {
    const xd_solve_problem_t *p = batch->problem;
    if (batch->stride_a != 0 || p->n > XD_SOLVE_LEAF)
        return false;
    if (p->steps.by_rows || (batch->generated_single && items < 8))
        return !batch->generated_single && 2 * p->nrhs > xd_own_solve_kernel(p)->lanes;
    return !batch->generated_group || (p->n >= 5 && 4 * p->nrhs <= p->n + 2);
}

void xd_solve_items(const xd_solve_batch_t *batch, int64_t first, int64_t end, int workspace) {
    const xd_solve_problem_t *p = batch->problem;
    if (first >= end)
        return;
    if (batch->info)
        memset(batch->info + first, 0, (size_t)(end - first) * sizeof(int));
    if (substitutes_at_once(batch, end - first)) {
        const xd_solve_item_t x = item_at(batch->first, strides_of(batch), first);
        xd_own_solve_kernel(p)->substitute(&(xd_substitution_t){&p->steps, p->n, p->nrhs, x.a,
                                                                p->lda, x.ipiv, x.b, p->ldb,
                                                                end - first, batch->stride_b});
        return;
    }
    if (p->n <= XD_SOLVE_LEAF && end - first > 1)
        first = run_groups(batch, first, end);
    if (first < end)
        run_singly(batch, first, end, workspace);
}
