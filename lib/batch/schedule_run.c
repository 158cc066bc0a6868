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
    const uintptr_t *offsets = job->schedule->items[item].offsets;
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

/* Some consecutive items, and the `ahead` that follow them. */
typedef struct {
    xd_batch_t batch; /* of `operands`, with the config of the items that are running */
    const xd_scheduled_item_t *items;
    int ahead;
    bool to_l2; /* for xd_prefetch_block */
    xd_operands_t operands[WINDOW + XD_MOST_AHEAD];
} window_t;

XD_INLINE void run_one_by_one(const window_t *w, const xd_kernel_t *kernel, int first, int end) {
    xd_call_fn *call = xd_serial_entry(kernel);
    for (int i = first; i < end; i++) {
        const int later = i + w->ahead;
        if (w->ahead) {
            xd_prefetch_block(w->operands[later].a, w->items[later].prefetched[XD_OPERAND_A],
                              w->to_l2);
            xd_prefetch_block(w->operands[later].b, w->items[later].prefetched[XD_OPERAND_B],
                              w->to_l2);
        }
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the caller has filled the window
        call(w->batch.config, w->operands[i].a, w->operands[i].b, w->operands[i].c);
    }
}

/* Runs the window's items from `first` to just before `end`. Their batch has `left` items from
 * `first` on. A kernel's loop spreads its prefetches through its work, but they suit only its own
 * shape. So the batch's last items, which prefetch those of the next, go one by one. */
XD_INLINE const xd_kernel_t *run_items(const window_t *w, int first, int end, int left) {
    const xd_kernel_t *kernel = kernel_for(w->batch.config, end - first);
    xd_slot_t *slot = xd_config_slot(w->batch.config);
    const int looped = (int)xd_min(end - first, left - w->ahead);
    xd_batch_fn *loop = NULL;
    if (looped >= LEAST_LOOP) {
        xd_slot_want_entry(slot, xd_batch_place(w->ahead));
        loop = (xd_batch_fn *)xd_entry_point(kernel, xd_batch_place(w->ahead));
    }
    const xd_running_t running = xd_begin_uses(slot, (uint64_t)(end - first));
    if (loop)
        loop(&w->batch, first, first + looped, w->ahead);
    run_one_by_one(w, kernel, loop ? first + looped : first, end);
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
    const xd_scheduled_part_t *last = first_part(s, tid + 1, ntasks);
    const int end = last->item;
    const xd_scheduled_batch_t *next = &s->batches[part->batch];
    window_t w;
    w.batch = xd_batch_of(NULL, w.operands, XD_COUNT(w.operands));
    w.ahead = s->ahead;
    w.to_l2 = w.ahead && xd_cpu_core().fetches_to_l2;
    const xd_kernel_t *kernel = NULL;
    int left = 0; /* items of the current batch */
    for (int64_t first = part->item; first < end; first += WINDOW) {
        const int count = (int)xd_min(WINDOW, end - first);
        w.items = &s->items[first];
        for (int i = 0; i < count + w.ahead; i++)
            w.operands[i] = operands_at(job, first + i);
        for (int at = 0, taken; at < count; at += taken, left -= taken) {
            if (left == 0) {
                w.batch.config = &s->configs[next->config];
                /* A part may begin with the shape that ends the one before. */
                for (const int config = next->config;
                     next < s->batches + last->batch && next->config == config; next++)
                    left += next->count;
            }
            taken = (int)xd_min(left, count - at);
            kernel = run_items(&w, at, at + taken, left);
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
