#include "jit/gpu/select/race.h"

#include "jit/gpu/device/process.h"
#include "jit/gpu/gemm/sizes.h"
#include "jit/gpu/run/sample.h"
#include "jit/gpu/run/staging.h"

#include <math.h>

enum { ROUNDS = 4 };

typedef struct {
    const xd_program_t *program; /* NULL for the CPU */
    xd_lease_t *lease;
    bool staged;
} runner_t;

static int64_t items_of(int size) {
    return (int64_t)1 << 2 * size;
}

static bool run_once(const runner_t *runner, const xd_sample_t *sample, int64_t items) {
    xd_lease_t *lease = runner->lease;
    const xd_batch_t batch = xd_sample_batch(sample, runner->staged ? NULL : lease, items);
    if (!runner->program) {
        xd_run_on_cpu(&batch);
        return true;
    }
    if (!runner->staged)
        return xd_program_run(runner->program, lease, &batch) && xd_lease_finish(lease);
    xd_staging_t staging;
    const bool ok =
        xd_staging_survey(&staging, &batch, lease->reason) && xd_stage_in(&staging, lease) &&
        xd_program_run(runner->program, lease, &staging.batch) && xd_stage_out(&staging, lease);
    xd_staging_free(&staging);
    return ok;
}

/* Sets `*best` to the shortest of a few rounds; the first also allocates buffers and warms caches.
 * Returns false on failure. */
static bool time_batch(const runner_t *runner, const xd_sample_t *sample, int64_t items,
                       double *best) {
    *best = INFINITY;
    for (int round = 1; round <= ROUNDS; round++) {
        const double start = xd_race_clock(!runner->program);
        if (!run_once(runner, sample, items))
            return false;
        *best = fmin(*best, xd_race_clock(!runner->program) - start);
        if (xd_exiting() || (round > 1 && xd_is_long_run(*best)))
            break;
    }
    return true;
}

/* A scalar of the same class that is safe to apply again and again. */
static double timing_scalar(double value) {
    return xd_scalar_class(value) == XD_SCALAR_OTHER ? 0.5 : value;
}

/* Fills in the time for each batch size. Sizes that would be too large or too slow are
 * extrapolated. */
static bool sweep(const runner_t *runner, const xd_request_t *request, xd_times_t *times,
                  xd_reason_t *reason) {
    const bool dense = runner->program && !runner->staged && !request->chain->options.resident;
    xd_gemm_shape_t shape = xd_timed_shape(xd_request_device_shape(request, dense));
    shape.alpha = timing_scalar(shape.alpha);
    shape.beta = timing_scalar(shape.beta);
    const xd_key_t key = xd_gemm_key(&shape, request->chain->number, false);
    xd_slot_t *slot = xd_key_equal(&key, &request->slot->key) ? request->slot : NULL;
    const double most = fmin(XD_TIMED_VOLUME / (xd_shape_volume(&shape) + 1),
                             XD_TIMED_ELEMENTS / xd_shape_elements(&shape));
    int sizes = 1;
    while (sizes < XD_BATCH_SIZES && (double)items_of(sizes) <= most)
        sizes++;
    xd_sample_t sample;
    bool ok = xd_sample_create(&sample, xd_config(&shape, NULL, request->chain, slot),
                               items_of(sizes - 1), false, reason) &&
              (!runner->program || runner->staged || xd_sample_upload(&sample, runner->lease));
    for (int size = 0; ok && size < XD_BATCH_SIZES; size++) {
        if (size > 0 && (xd_is_long_run(times->ns[size - 1]) || xd_exiting()))
            sizes = (int)xd_min(sizes, size);
        if (size < sizes)
            ok = time_batch(runner, &sample, items_of(size), &times->ns[size]);
        else
            times->ns[size] = 4 * times->ns[size - 1];
    }
    xd_sample_free(&sample);
    return ok;
}

/* The ratio of the whole shape to the timed one, by `measure`. */
static double growth(const xd_request_t *request, double (*measure)(const xd_gemm_shape_t *)) {
    const xd_gemm_shape_t whole = xd_request_device_shape(request, true),
                          timed = xd_timed_shape(whole);
    return (measure(&whole) + 1) / (measure(&timed) + 1);
}

/* One thread is timed, and more threads are assumed to scale perfectly, which errs in the CPU's
 * favour. */
bool xd_time_cpu(const xd_request_t *request, xd_times_t *times, xd_reason_t *reason) {
    if (!sweep(&(runner_t){.program = NULL}, request, times, reason))
        return false;
    for (int size = 0; size < XD_BATCH_SIZES; size++)
        times->ns[size] *=
            growth(request, xd_shape_volume) /
            request->chain->threads(request->slot->job.cost * (double)items_of(size));
    return true;
}

bool xd_time_program(const xd_program_t *program, const xd_request_t *request, xd_lease_t *lease,
                     xd_times_t *times) {
    const bool staged = !request->chain->options.resident;
    const double work = growth(request, xd_shape_volume),
                 bytes = growth(request, xd_shape_elements);
    if (!sweep(&(runner_t){program, lease, staged}, request, times, lease->reason))
        return false;
    xd_times_t kernel = *times;
    if (staged && work > 1 &&
        !sweep(&(runner_t){program, lease, false}, request, &kernel, lease->reason))
        return false;
    for (int size = 0; size < XD_BATCH_SIZES; size++)
        times->ns[size] =
            kernel.ns[size] * work + fmax(0, times->ns[size] - kernel.ns[size]) * bytes;
    return true;
}

double xd_time_of_item(const xd_times_t *times) {
    return times->ns[XD_BATCH_SIZES - 1] / (double)items_of(XD_BATCH_SIZES - 1);
}

unsigned xd_sizes_won(const xd_times_t *first, const xd_times_t *second) {
    unsigned won = 0;
    for (int size = 0; size < XD_BATCH_SIZES; size++)
        won |= (unsigned)(first->ns[size] < second->ns[size]) << size;
    return won;
}

bool xd_wins_at(unsigned won, int64_t items) {
    int below = 0;
    while (below < XD_BATCH_SIZES - 1 && items_of(below + 1) <= items)
        below++;
    const int above = below + (below < XD_BATCH_SIZES - 1 && items > items_of(below));
    return won >> below & won >> above & 1;
}

bool xd_wins_within(unsigned won, int64_t items) {
    return won && items_of(__builtin_ctz(won)) <= items;
}
