#include "lib/batch/batch_run.h"

#include "lib/batch/chunk.h"
#include "lib/cpu/blocking.h"
#include "lib/threads/threads.h"

XD_INLINE void *address(const xd_source_t *source, int64_t item, const xd_batch_form_t form) {
    return xd_pointer(xd_source_address(source, item, form));
}

XD_INLINE void fetch_as(const xd_batch_t *batch, int64_t first, int count, xd_operands_t *out,
                        const xd_batch_form_t form) {
    const xd_source_t a = batch->source[0], b = batch->source[1], c = batch->source[2];
    for (int i = 0; i < count; i++)
        out[i] = (xd_operands_t){address(&a, first + i, form), address(&b, first + i, form),
                                 address(&c, first + i, form)};
}

static void fetch(const xd_batch_t *batch, int64_t first, int count, xd_operands_t *out) {
    if (batch->form == XD_BATCH_POINTERS)
        fetch_as(batch, first, count, out, XD_BATCH_POINTERS);
    else if (batch->form == XD_BATCH_INDICES)
        fetch_as(batch, first, count, out, XD_BATCH_INDICES);
    else
        fetch_as(batch, first, count, out, XD_BATCH_STRIDES);
}

/* Moves the items whose C belongs to task `tid` to the front, in order, and returns their
 * number. */
static int keep_own(xd_operands_t *items, int count, int tid, int ntasks) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        items[kept] = items[i];
        kept += xd_task_of(items[i].c, ntasks) == tid;
    }
    return kept;
}

static void run_share(const void *job, int tid, int ntasks) {
    const xd_batch_t *batch = job;
    const bool by_address = !batch->distinct && ntasks > 1;
    int64_t next = by_address ? 0 : xd_part_start(batch->count, tid, ntasks);
    const int64_t end = by_address ? batch->count : xd_part_start(batch->count, tid + 1, ntasks);
    xd_chunk_t chunk;
    xd_chunk_begin(&chunk, batch->config);
    while (next < end) {
        xd_operands_t *items = chunk.items + chunk.held;
        const int fetched = (int)xd_min(XD_CHUNK - chunk.held, end - next);
        fetch(batch, next, fetched, items);
        chunk.held += by_address ? keep_own(items, fetched, tid, ntasks) : fetched;
        next += fetched;
        xd_chunk_run(&chunk, next == end);
    }
}

/* Runs the items one after another, each on all the threads. This is for items that are each worth
 * that many threads, and are too few to share evenly or may repeat a C. */
static void run_in_turn(const xd_batch_t *batch) {
    for (int64_t i = 0; i < batch->count; i++) {
        xd_operands_t item;
        fetch(batch, i, 1, &item);
        const xd_kernel_t *kernel = xd_config_cpu_kernel(batch->config);
        xd_call_entry(kernel)(batch->config, item.a, item.b, item.c);
        xd_set_last_tier(kernel->tier->name);
    }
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
        xd_run_tasks(run_share, batch, cost * (double)batch->count, xd_min(threads, batch->count));
}

xd_status_t xd_batch_run(const xd_batch_t *batch, const xd_task_t *task) {
    /* For the count of uses, each task reports an equal share, whichever items it runs. The shares
     * add up to the batch. */
    const int64_t items = task ? xd_part_start(batch->count, task->tid + 1, task->ntasks) -
                                     xd_part_start(batch->count, task->tid, task->ntasks)
                               : batch->count;
    xd_status_t status = items ? xd_note_config("batch", batch->config, (uint64_t)items) : XD_OK;
    if (status != XD_OK)
        return status;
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
