/* Shares the items of a bound operand among threads or tasks, and decides whether they are
 * prefetched and streamed. */
#include "lib/ops/bound/bound.h"

#include "lib/batch/prefetch.h"
#include "lib/cpu/finish.h"
#include "lib/cpu/kernel.h"
#include "lib/cpu/sparse.h"
#include "lib/ops/bound/panels.h"
#include "lib/threads/threads.h"
#include "lib/tiers/configs.h"
#include "lib/tiers/cpu/generic.h"

typedef struct {
    const xd_bound_t *bound;
    xd_bound_items_t items;
    xd_panel_job_t panels;
    bool by_address; /* a task takes the items whose C it owns, and not a range */
} job_t;

static xd_epilogue_kind_t epilogue_of(const xd_bound_t *bound) {
    return xd_config_chain(&bound->config)->options.epilogue;
}

static bool is_pinned(const xd_bound_t *bound) {
    return bound->chain && bound->chain->tiers.pinned;
}

/* The bytes of X and Y that the items touch. */
static double footprint(const xd_bound_t *bound, const xd_bound_items_t *items) {
    const xd_layout_t *l = &bound->layout;
    const double x = (double)(items->other_step ? items->count : 1) * l->x.rows;
    const double y = (double)(items->c_step ? items->count : 1) * l->y.rows;
    return (x + y) * (double)(l->width * l->size);
}

bool xd_bound_streams(const xd_bound_t *bound, const xd_bound_items_t *items) {
    return xd_is_zero(bound->config.shape.beta) &&
           (bound->config.flags & XD_GEMM_FLAG_STREAM ||
            footprint(bound, items) > (double)xd_cpu_last_cache()) &&
           !is_pinned(bound) && !xd_epilogue_code(epilogue_of(bound)) &&
           (items->c_step != 0 || items->count == 1) &&
           xd_can_stream(&bound->layout, items->c, items->c_step);
}

static void apply_epilogue(const xd_bound_t *bound, void *c) {
    const xd_gemm_config_t *config = &bound->config;
    const xd_product_t p = xd_gemm_product(&config->shape, &xd_config_chain(config)->options);
    if (xd_has_arithmetic(p.epilogue))
        xd_word_kernel(&p)->finish(&p, config, c);
    if (p.epilogue.mapped)
        xd_map_region(&(xd_region_t){&p, config, 0, 0, p.m, p.n, c});
}

/* Item `i` need not exist. */
static xd_sides_t item_at(const xd_bound_items_t *items, int64_t i) {
    return (xd_sides_t){
        xd_pointer((uintptr_t)items->other + (uint64_t)i * (uint64_t)items->other_step),
        xd_pointer((uintptr_t)items->c + (uint64_t)i * (uint64_t)items->c_step)};
}

/* The first item from `i` on that the owner has, or `end`. If owner.count is 0, every item counts
 * as the owner's. */
static int64_t next_item(const xd_bound_items_t *items, xd_owner_t owner, int64_t i, int64_t end) {
    while (owner.count && i < end && !xd_owns(owner, (uintptr_t)item_at(items, i).y))
        i++;
    return i;
}

static void run_items(const void *context, int tid, int ntasks) {
    const job_t *job = context;
    const xd_bound_items_t *items = &job->items;
    const bool owns = job->by_address && ntasks > 1;
    const xd_owner_t owner = owns ? xd_owner(tid, ntasks) : (xd_owner_t){0, 0};
    const int64_t first = owns ? 0 : xd_part_start(items->count, tid, ntasks),
                  end = owns ? items->count : xd_part_start(items->count, tid + 1, ntasks);
    const xd_layout_t *l = job->panels.layout;
    const int ahead = job->panels.prefetches
                          ? xd_prefetch_distance(xd_scattered_rule, l->x.rows * l->width * l->size)
                          : 1;
    int64_t i = next_item(items, owner, first, end), next = i;
    for (int step = 1; step < ahead; step++)
        next = next_item(items, owner, next + 1, end);
    for (; i < end; i = next_item(items, owner, i + 1, end)) {
        next = next_item(items, owner, next + 1, end);
        xd_run_panels(&job->panels, item_at(items, i), l->width, item_at(items, next));
        if (xd_epilogue_code(epilogue_of(job->bound)))
            apply_epilogue(job->bound, item_at(items, i).y);
    }
    if (job->panels.streams)
        xd_end_streaming();
}

/* Each task takes the same columns of every item. */
static void run_columns(const void *context, int tid, int ntasks) {
    const job_t *job = context;
    const xd_layout_t *l = job->panels.layout;
    const int64_t panels = xd_ceil_div(l->width, l->panel);
    const int64_t first = xd_part_start(panels, tid, ntasks) * l->panel,
                  end = xd_min(l->width, xd_part_start(panels, tid + 1, ntasks) * l->panel);
    if (first >= end)
        return;
    xd_bound_items_t items = job->items;
    items.other += first * l->x.strides.col * l->size;
    items.c += first * l->y.strides.col * l->size;
    for (int64_t i = 0; i < items.count; i++)
        xd_run_panels(&job->panels, item_at(&items, i), end - first, item_at(&items, i + 1));
    if (job->panels.streams)
        xd_end_streaming();
}

/* Sets the stride between the columns of a side, if those of all items follow at one stride that a
 * kernel or a copy can take. */
static bool join_side(xd_side_t *side, int64_t width, int64_t item_stride) {
    if (width == 1)
        side->strides.col = item_stride;
    return item_stride == side->strides.col * width && item_stride > 0 &&
           item_stride <= INT32_MAX &&
           (side->strides.col == 1 || (side->strides.row == 1 && side->strides.col >= side->rows));
}

/* Items that are narrower than a vector run faster as one wide item, where they lie like one. */
static bool join_items(const xd_bound_t *bound, xd_bound_items_t *items, xd_layout_t *joined) {
    const xd_layout_t *l = &bound->layout;
    xd_side_t x = l->x, y = l->y;
    if (l->width * l->size >= XD_CACHE_LINE || items->count < XD_CACHE_LINE / l->size ||
        is_pinned(bound) || xd_epilogue_code(epilogue_of(bound)) ||
        !join_side(&x, l->width, items->other_step / l->size) ||
        !join_side(&y, l->width, items->c_step / l->size))
        return false;
    *joined = xd_cut_into_panels(x, y, l->width * items->count, l->size);
    items->count = 1;
    return true;
}

static void run_on_threads(const job_t *job, double cost) {
    const xd_layout_t *l = job->panels.layout;
    const int64_t panels = xd_ceil_div(l->width, l->panel);
    const int64_t items = job->items.c_step ? job->items.count : 1;
    if (items >= panels || xd_epilogue_code(epilogue_of(job->bound)))
        xd_run_tasks(run_items, job, cost, items);
    else
        xd_run_tasks(run_columns, job, cost, panels);
}

/* Work from beyond L2 waits for memory, and so takes the table's kernel, which prefetches and
 * streams, if that suits its layout. */
static void run(const xd_bound_t *bound, const xd_bound_items_t *items, const xd_task_t *task) {
    xd_layout_t joined;
    job_t job = {bound,
                 *items,
                 {bound->table, &bound->config.shape, &bound->layout, NULL,
                  footprint(bound, items) > (double)xd_strided_rule.cached,
                  xd_bound_streams(bound, items)},
                 task && !(bound->config.flags & XD_GEMM_FLAG_NOLOCK)};
    const xd_kernel_t *kernel = bound->chain ? xd_bound_kernel(bound) : NULL;
    if (!task && join_items(bound, &job.items, &joined)) {
        job.panels.layout = &joined;
        job.panels.streams &= xd_can_stream(&joined, items->c, 0);
    } else if (kernel && (is_pinned(bound) || !xd_suits_table(&bound->layout) ||
                          !(job.panels.prefetches || job.panels.streams))) {
        job.panels.kernel = kernel;
    }
    xd_set_last_tier(job.panels.kernel ? kernel->tier->name : xd_generic_tier.name);
    const double cost = bound->cost * (double)items->count;
    if (task)
        run_items(&job, task->tid, task->ntasks);
    else if (xd_may_share(cost))
        run_on_threads(&job, cost);
    else
        run_items(&job, 0, 1);
}

xd_status_t xd_run_bound(xd_bound_t *bound, const char *event, const xd_bound_items_t *items,
                         const xd_task_t *task) {
    const uint64_t uses = xd_share_of(items->count, task);
    xd_slot_t *slot = atomic_load_explicit(&bound->slot, memory_order_acquire);
    if (uses && (!slot || xd_slot_is_counting(slot))) {
        const xd_status_t status = bound->chain ? xd_note_bound(bound, event, uses)
                                                : xd_note_config(event, &bound->config, uses);
        if (status != XD_OK)
            return status;
        slot = bound->chain ? bound->slot : xd_config_slot(&bound->config);
    }
    const xd_running_t running = xd_begin_uses(uses ? slot : NULL, uses);
    run(bound, items, task);
    xd_end_uses(slot, running);
    return XD_OK;
}

bool xd_bound_is_light(const xd_bound_t *bound) {
    return !xd_may_share(bound->cost) && !(bound->config.flags & XD_GEMM_FLAG_STREAM) &&
           !xd_epilogue_code(epilogue_of(bound)) &&
           footprint(bound, &(xd_bound_items_t){.count = 1}) <= (double)xd_strided_rule.cached;
}

xd_status_t xd_call_bound(xd_bound_t *bound, const void *other, void *c) {
    const xd_slot_t *slot = atomic_load_explicit(&bound->slot, memory_order_acquire);
    if (!bound->is_light || !slot || xd_slot_is_counting(slot) || !xd_meter_count(&slot->meter, 1))
        return xd_run_bound(bound, "call", &(xd_bound_items_t){other, c, 0, 0, 1}, NULL);
    const xd_kernel_t *kernel = xd_slot_cpu_kernel(slot);
    const xd_layout_t *l = &bound->layout;
    xd_compiled_panel_fn *compiled =
        xd_compiled_entry(kernel, l->copy_bytes ? XD_ENTRY_IN_PLACE : XD_ENTRY_CALL);
    xd_set_last_tier(kernel->tier->name);
    if (compiled && l->panel == l->width)
        compiled(&bound->config.shape, other, c, other, c);
    else
        xd_run_panels(
            &(xd_panel_job_t){bound->table, &bound->config.shape, l, kernel, false, false},
            (xd_sides_t){other, c}, l->width, (xd_sides_t){other, c});
    return XD_OK;
}
