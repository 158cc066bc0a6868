#include "lib/batch/batch_run.h"

#include "lib/batch/prefetch.h"
#include "lib/cpu/blocking.h"
#include "lib/cpu/kernel.h"
#include "lib/tiers/configs.h"

/* A long batch looks up its kernel again after this many items, in case it has been promoted. */
enum { ITEMS_PER_LOOK = 4096 };

/* Stands in for the XD_ENTRY_PREFETCHING of a kernel that has none, or none yet. */
static void call_and_prefetch(const xd_kernel_t *kernel, const xd_batch_t *batch, int64_t first,
                              int64_t end, int ahead) {
    const xd_gemm_shape_t *s = &batch->config->shape;
    const int size = xd_type_size(s->datatype);
    const bool to_l2 = xd_cpu_core().fetches_to_l2;
    xd_call_fn *call = xd_serial_entry(kernel);
    for (int64_t i = first; i < end; i++) {
        xd_prefetch_inputs(xd_batch_item(batch, i + ahead), s->m, s->n, s->k, size, to_l2);
        const xd_operands_t item = xd_batch_item(batch, i);
        call(batch->config, item.a, item.b, item.c);
    }
}

/* Runs items from `first` to just before `end`, and prefetches only those that the batch has. */
static void run_range(const xd_batch_t *batch, int64_t first, int64_t end, xd_prefetch_t prefetch) {
    const int64_t prefetching = prefetch.ahead ? xd_min(end, batch->count - prefetch.ahead) : 0;
    while (first < end) {
        const bool prefetches = first < prefetching;
        const int64_t next =
            first + xd_min(ITEMS_PER_LOOK, (prefetches ? prefetching : end) - first);
        const xd_kernel_t *kernel = xd_config_cpu_kernel(batch->config);
        xd_batch_fn *loop = (xd_batch_fn *)xd_entry_point(kernel, prefetch.place);
        if (prefetches && loop)
            loop(batch, first, next, prefetch.ahead);
        else if (prefetches && batch->form != XD_BATCH_STRIDES && !prefetch.in_l2)
            call_and_prefetch(kernel, batch, first, next, prefetch.ahead);
        else
            xd_run_items(kernel, batch, first, next, 0);
        xd_set_last_tier(kernel->tier->name);
        first = next;
    }
}

/* The owner's items among XD_SCAN_ITEMS of a batch. */
typedef struct {
    int64_t first;
    int count;
    uint16_t own[XD_SCAN_ITEMS + 8]; /* counted from `first` */
} found_t;

/* Also prefetches their entries in the lists of A and B, which lie too far apart for the hardware
 * to do so. Past the batch's end it finds nothing. */
XD_INLINE void find_items(const xd_batch_t *batch, int64_t first, xd_owner_t owner, found_t *found,
                          const xd_batch_form_t form) {
    const xd_source_t *source = batch->source;
    const int scanned = (int)xd_min(XD_SCAN_ITEMS, batch->count - first);
    found->first = first;
    found->count = scanned > 0 ? xd_cpu_find_own()(batch, first, scanned, owner, found->own) : 0;
    if (form == XD_BATCH_STRIDES)
        return;
    for (int i = 0; i < found->count; i++) {
        __builtin_prefetch(source[XD_OPERAND_A].list +
                           (first + found->own[i]) * source[XD_OPERAND_A].step);
        __builtin_prefetch(source[XD_OPERAND_B].list +
                           (first + found->own[i]) * source[XD_OPERAND_B].step);
    }
}

/* Runs the items whose C the owner has. Their addresses are collected in a batch of pointers, so
 * few at a time that they stay in L1. The scan keeps one step ahead of that. */
XD_INLINE void run_own_as(const xd_batch_t *batch, xd_owner_t owner, xd_prefetch_t prefetch,
                          const xd_batch_form_t form) {
    enum { COLLECTED = 128 };
    xd_operands_t items[COLLECTED];
    const xd_batch_t collected = xd_batch_of(batch->config, items, COLLECTED);
    const xd_batch_t own = *batch; /* which the stores below cannot change */
    const int ahead = prefetch.ahead;
    int count = 0;
    found_t found[2];
    find_items(batch, 0, owner, &found[0], form);
    for (int now = 0; found[now].first < batch->count; now = !now) {
        find_items(batch, found[now].first + XD_SCAN_ITEMS, owner, &found[!now], form);
        for (int i = 0; i < found[now].count; i++) {
            items[count++] = xd_item_as(&own, found[now].first + found[now].own[i], form);
            if (count < COLLECTED)
                continue;
            run_range(&collected, 0, COLLECTED - ahead, prefetch);
            memcpy(items, items + COLLECTED - ahead, (size_t)ahead * sizeof *items);
            count = ahead;
        }
    }
    run_range((xd_batch_t[]){xd_batch_of(batch->config, items, count)}, 0, count, prefetch);
}

static void run_own(const xd_batch_t *batch, xd_owner_t owner, xd_prefetch_t prefetch) {
    if (batch->form == XD_BATCH_INDICES)
        run_own_as(batch, owner, prefetch, XD_BATCH_INDICES);
    else
        run_own_as(batch, owner, prefetch, batch->form);
}

static void run_share(const void *job, int tid, int ntasks) {
    const xd_batch_t *batch = job;
    const xd_prefetch_t prefetch = xd_batch_prefetch(batch);
    xd_slot_want_entry(xd_config_slot(batch->config), prefetch.place);
    if (batch->distinct || ntasks == 1)
        run_range(batch, xd_part_start(batch->count, tid, ntasks),
                  xd_part_start(batch->count, tid + 1, ntasks), prefetch);
    else
        run_own(batch, xd_owner(tid, ntasks), prefetch);
}

/* Runs the items one after another, each on all the threads. This is for items that are each worth
 * that many threads, and are too few to share evenly or may repeat a C. */
static void run_in_turn(const xd_batch_t *batch) {
    for (int64_t i = 0; i < batch->count; i++) {
        const xd_operands_t item = xd_batch_item(batch, i);
        const xd_kernel_t *kernel = xd_config_cpu_kernel(batch->config);
        xd_call_entry(kernel)(batch->config, item.a, item.b, item.c);
        xd_set_last_tier(kernel->tier->name);
    }
}

/* The cost by which a batch gets threads, if its items are shared out by the address of their C and
 * each has this `cost`. Every task first finds and collects its items, and the shares are uneven.
 * For a tiny item in the caches that takes longer than the product, so that two threads were slower
 * than one, on Zen 3 by half. */
static double cost_to_share_by_address(const xd_batch_t *batch, double cost) {
    enum { OVERHEAD = 32, TINY_GAIN = 8, TINY_COST = 2, LEAST_TINY_THREADS = 4 };
    const double count = (double)batch->count, gain = (cost - OVERHEAD) / 2;
    if (gain > TINY_GAIN)
        return gain * count;
    const int threads = xd_threads_for(TINY_COST * count);
    if (threads == 1 || threads >= LEAST_TINY_THREADS)
        return TINY_COST * count;
    const xd_prefetch_t prefetch = xd_batch_prefetch(batch);
    return prefetch.ahead && !prefetch.in_l2 ? TINY_COST * count : 0;
}

static void run_all(const xd_batch_t *batch) {
    const xd_slot_t *slot = xd_config_slot(batch->config);
    const xd_product_t product =
        slot ? slot->request.problem.gemm.product : xd_product(&batch->config->shape);
    const double cost = xd_product_cost(&product);
    const int threads = xd_threads_for(cost * (double)batch->count);
    const bool shares_badly = xd_is_small(&product)
                                  ? batch->count < threads
                                  : !batch->distinct || batch->count < 4 * (int64_t)threads;
    if (shares_badly && threads > 1 && xd_threads_for(cost) == threads)
        run_in_turn(batch);
    else
        xd_run_tasks(run_share, batch,
                     batch->distinct || threads == 1 ? cost * (double)batch->count
                                                     : cost_to_share_by_address(batch, cost),
                     xd_min(threads, batch->count));
}

static xd_status_t run(const xd_batch_t *batch, const xd_task_t *task) {
    xd_status_t status = XD_OK;
    const xd_kernel_t *active = xd_config_active_kernel(batch->config);
    const bool resident = xd_config_chain(batch->config)->options.resident;
    xd_offload_fn *offload = (xd_offload_fn *)xd_entry_point(active, XD_ENTRY_OFFLOAD);
    const bool offloads = offload && (!task || resident);
    xd_set_last_tier((offloads ? active : xd_config_cpu_kernel(batch->config))->tier->name);
    if (batch->count == 0 || !xd_config_needs(batch->config, XD_OPERAND_C) ||
        (resident && task && task->tid > 0))
        return XD_OK;
    if (offloads && offload(batch, &status))
        return status;
    if (task)
        run_share(batch, task->tid, task->ntasks);
    else
        run_all(batch);
    return XD_OK;
}

xd_status_t xd_batch_run(const xd_batch_t *batch, const xd_task_t *task) {
    const uint64_t items = xd_share_of(batch->count, task);
    xd_status_t status = items ? xd_note_config("batch", batch->config, items) : XD_OK;
    if (status != XD_OK)
        return status;
    xd_slot_t *slot = items ? xd_config_slot(batch->config) : NULL;
    const xd_running_t running = xd_begin_uses(slot, items);
    status = run(batch, task);
    xd_end_uses(slot, running);
    return status;
}
