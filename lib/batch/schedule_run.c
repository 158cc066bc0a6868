#include "lib/batch/schedule.h"

#include "lib/batch/prefetch.h"
#include "lib/threads/threads.h"
#include "lib/tiers/configs.h"

enum {
    WINDOW = 128,   /* items whose addresses are made at a time, so that they stay in L1 */
    LEAST_LOOP = 4, /* fewer items do not repay the start of a kernel's own loop */
};

typedef struct {
    const xd_schedule_t *schedule;
    xd_operands_t bases;
} job_t;

XD_INLINE xd_operands_t operands_at(const job_t *job, int64_t item) {
    const uintptr_t *offsets = job->schedule->offsets[item];
    return (xd_operands_t){xd_pointer((uintptr_t)job->bases.a + offsets[XD_OPERAND_A]),
                           xd_pointer((uintptr_t)job->bases.b + offsets[XD_OPERAND_B]),
                           xd_pointer((uintptr_t)job->bases.c + offsets[XD_OPERAND_C])};
}

/* Counts uses of a shape that is warming up, and returns its kernel. xd_note_stacked cannot fail
 * here, since a pinned tier accepted every shape when it was planned. */
XD_INLINE const xd_kernel_t *kernel_for(const xd_gemm_config_t *config, int64_t uses) {
    const xd_slot_t *slot = xd_config_slot(config);
    if (!slot || xd_slot_is_counting(slot))
        xd_note_stacked(config, (uint64_t)uses);
    return xd_config_cpu_kernel(config);
}

/* Runs the items of `window` from `first` to just before `end`, which all have its config. The
 * items that it prefetches may have another shape, and so get somewhat too much or too little. */
XD_INLINE const xd_kernel_t *run_items(const xd_batch_t *window, const xd_operands_t items[],
                                       int first, int end, int ahead) {
    const xd_gemm_config_t *config = window->config;
    const xd_kernel_t *kernel = kernel_for(config, end - first);
    xd_slot_t *slot = xd_config_slot(config);
    xd_batch_fn *loop = NULL;
    if (end - first >= LEAST_LOOP) {
        xd_slot_want_entry(slot, xd_batch_place(ahead));
        loop = (xd_batch_fn *)xd_entry_point(kernel, xd_batch_place(ahead));
    }
    const xd_running_t running = xd_begin_uses(slot, (uint64_t)(end - first));
    if (loop)
        loop(window, first, end, ahead);
    for (int i = first; !loop && i < end; i++) {
        if (ahead)
            xd_prefetch_inputs(items[i + ahead], config->shape.m, config->shape.n, config->shape.k,
                               xd_type_size(config->shape.datatype));
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the caller has filled the window
        xd_serial_entry(kernel)(config, items[i].a, items[i].b, items[i].c);
    }
    xd_end_uses(slot, running);
    return kernel;
}

/* The first part of a task: the first that begins within or after its share of the cost. */
static const xd_scheduled_part_t *first_part(const xd_schedule_t *s, int tid, int ntasks) {
    const int64_t cost = xd_part_start(s->parts[s->part_count].cost, tid, ntasks);
    int low = 0;
    for (int high = s->part_count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (s->parts[middle].cost < cost)
            low = middle + 1;
        else
            high = middle;
    }
    return &s->parts[low];
}

static void run_share(const void *context, int tid, int ntasks) {
    const job_t *job = context;
    const xd_schedule_t *s = job->schedule;
    const xd_scheduled_part_t *part = first_part(s, tid, ntasks);
    const int end = first_part(s, tid + 1, ntasks)->item;
    const xd_scheduled_batch_t *next = &s->batches[part->batch];
    xd_operands_t items[WINDOW + XD_MOST_AHEAD];
    xd_batch_t window = xd_batch_of(NULL, items, XD_COUNT(items));
    const xd_kernel_t *kernel = NULL;
    const int ahead = s->ahead;
    int left = 0; /* items of the current batch */
    for (int64_t first = part->item; first < end; first += WINDOW) {
        const int count = (int)xd_min(WINDOW, end - first);
        for (int i = 0; i < count + ahead; i++)
            items[i] = operands_at(job, first + i);
        for (int at = 0, taken; at < count; at += taken, left -= taken) {
            if (left == 0) {
                window.config = &s->configs[next->config];
                left = next++->count;
            }
            taken = (int)xd_min(left, count - at);
            kernel = run_items(&window, items, at, at + taken, ahead);
        }
    }
    if (kernel)
        xd_set_last_tier(kernel->tier->name);
}

/* Runs the items one after another, each on as many threads as it is worth. */
static void run_in_turn(const job_t *job) {
    const xd_schedule_t *s = job->schedule;
    for (int batch = 0, item = 0; batch < s->parts[s->part_count].batch; batch++) {
        const xd_gemm_config_t *config = &s->configs[s->batches[batch].config];
        for (const int end = item + s->batches[batch].count; item < end; item++) {
            const xd_operands_t x = operands_at(job, item);
            const xd_kernel_t *kernel = kernel_for(config, 1);
            const xd_running_t running = xd_begin_uses(xd_config_slot(config), 1);
            xd_call_entry(kernel)(config, x.a, x.b, x.c);
            xd_end_uses(xd_config_slot(config), running);
            xd_set_last_tier(kernel->tier->name);
        }
    }
}

void xd_schedule_run(const xd_schedule_t *s, xd_operands_t bases, const xd_task_t *task) {
    const job_t job = {s, bases};
    const xd_scheduled_part_t *all = &s->parts[s->part_count];
    if (all->item == 0)
        return;
    if (task) {
        run_share(&job, task->tid, task->ntasks);
        return;
    }
    const int64_t mean_cost = all->cost / all->item;
    const int threads = xd_threads_for((double)all->cost);
    if (threads > 1 && s->part_count < 4 * threads && xd_threads_for((double)mean_cost) == threads)
        run_in_turn(&job);
    else
        xd_run_tasks(run_share, &job, (double)all->cost, s->part_count);
}
