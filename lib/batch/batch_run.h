/* Runs a batch of one config, whose arguments have been checked. The batch stays the caller's and
 * is only read, so any number of threads may run their tasks of it at once. */
#ifndef XD_LIB_BATCH_BATCH_RUN_H
#define XD_LIB_BATCH_BATCH_RUN_H

#include "jit/config.h"
#include "lib/batch/tasks.h"
#include "lib/threads/threads.h"

/* Runs one task's share on this thread or, with `task` NULL, all items on as many threads as are
 * worthwhile. Task 0 runs all of a batch whose operands lie on a device. Fails, and sets the last
 * error, if a pinned tier has no kernel or a GPU fails. */
xd_status_t xd_batch_run(const xd_batch_t *batch, const xd_task_t *task);

/* The kernel for a batch that is too short for threads or prefetching, if the config is warm, runs
 * on the CPU and touches all three operands. Then xd_run_short_batch does all that xd_batch_run
 * would. Otherwise it returns NULL. It takes any arguments, and only a config with a slot gets a
 * kernel.
 */
XD_INLINE const xd_kernel_t *xd_short_batch_kernel(const xd_gemm_config_t *config, int64_t count) {
    enum { MOST_ITEMS = 1 << 16 };
    const xd_slot_t *slot = config ? xd_config_slot(config) : NULL;
    if (!slot || count < 1 || count > MOST_ITEMS || xd_slot_is_counting(slot) ||
        atomic_load_explicit(&slot->offload, memory_order_relaxed) ||
        slot->meter.weight * count >= 2 * (int64_t)XD_LEAST_SHARE)
        return NULL;
    const xd_product_t *product = &slot->request.problem.gemm.product;
    return product->m > 0 && product->k > 0 ? xd_slot_cpu_kernel(slot) : NULL;
}

/* The part of xd_run_short_batch for a slot that follows its uses or has no generated loop. */
void xd_run_noted_batch(const xd_kernel_t *kernel, const xd_batch_t *batch);

XD_INLINE void xd_set_source(xd_source_t *to, xd_source_t from) {
    to->base = from.base;
    to->list = from.list;
    to->step = from.step;
    to->size = from.size;
}

/* The batch is filled in member by member. GCC clears and copies whole structs with instructions
 * that take as long as several small products. */
XD_INLINE xd_status_t xd_run_short_batch(const xd_kernel_t *kernel, const xd_gemm_config_t *config,
                                         xd_batch_form_t form, int64_t count, xd_source_t a,
                                         xd_source_t b, xd_source_t c) {
    xd_batch_t batch;
    batch.config = config;
    batch.form = form;
    xd_set_source(&batch.source[XD_OPERAND_A], a);
    xd_set_source(&batch.source[XD_OPERAND_B], b);
    xd_set_source(&batch.source[XD_OPERAND_C], c);
    batch.count = count;
    batch.distinct = false;
    xd_set_last_tier(kernel->tier->name);
    xd_batch_fn *loop = (xd_batch_fn *)xd_entry_point(kernel, XD_ENTRY_BATCH);
    if (loop && !atomic_load_explicit(&xd_config_slot(config)->meter.on, memory_order_relaxed))
        loop(&batch, 0, count, 0);
    else
        xd_run_noted_batch(kernel, &batch);
    return XD_OK;
}

/* Up to so many strided items with no C in common do not repay the start of the generated loop. */
enum { XD_FEW_ITEMS = 16 };

/* Like xd_run_short_batch for XD_BATCH_STRIDES, by a call for each item. */
XD_INLINE xd_status_t xd_run_few_items(const xd_kernel_t *kernel, const xd_gemm_config_t *config,
                                       int64_t count, xd_source_t a, xd_source_t b, xd_source_t c) {
    xd_call_fn *call = xd_serial_entry(kernel);
    xd_set_last_tier(kernel->tier->name);
    const xd_running_t running = xd_begin_uses(xd_config_slot(config), (uint64_t)count);
    for (int64_t i = 0; i < count; i++)
        call(config, xd_pointer(xd_source_address(&a, i, XD_BATCH_STRIDES)),
             xd_pointer(xd_source_address(&b, i, XD_BATCH_STRIDES)),
             xd_pointer(xd_source_address(&c, i, XD_BATCH_STRIDES)));
    xd_end_uses(xd_config_slot(config), running);
    return XD_OK;
}

#endif
