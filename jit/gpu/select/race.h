/* Times GPU programs and the CPU on batches of several sizes, and compares the times. Call
 * xd_time_cpu and xd_time_program on the worker, in a build scope; on failure they fill in `reason`
 * or lease->reason. A shape that is too large is timed at xd_timed_shape, and its times are scaled
 * up. */
#ifndef XD_JIT_GPU_SELECT_RACE_H
#define XD_JIT_GPU_SELECT_RACE_H

#include "jit/gpu/gemm/program.h"

enum { XD_BATCH_SIZES = 8 };

/* ns[i] is the time for a batch of 4^i items. */
typedef struct {
    double ns[XD_BATCH_SIZES];
} xd_times_t;

/* The clock for timing the CPU or a GPU, in nanoseconds. It and xd_is_long_run have a source file
 * of their own, so that a test can replace them at link time. No real time then bears on a race. */
double xd_race_clock(bool on_cpu);

/* Whether the latency is negligible in a run that took so long by xd_race_clock, so that the times
 * of larger batches can be extrapolated from it. */
bool xd_is_long_run(double nanoseconds);

/* Times the request's CPU kernel, as if on all the threads that the batch would get. */
bool xd_time_cpu(const xd_request_t *request, xd_times_t *times, xd_reason_t *reason);
/* Times a program, including its transfers unless the chain's operands lie on the device. */
bool xd_time_program(const xd_program_t *program, const xd_request_t *request, xd_lease_t *lease,
                     xd_times_t *times);

/* The nanoseconds for each item of the largest batch. */
double xd_time_of_item(const xd_times_t *times);

/* A mask in which bit i is set if `first` is faster than `second` on a batch of 4^i items. */
unsigned xd_sizes_won(const xd_times_t *first, const xd_times_t *second);

/* Whether a mask from xd_sizes_won has a batch size of at most `items`. */
bool xd_wins_within(unsigned won, int64_t items);

/* Whether a mask from xd_sizes_won has the nearest batch sizes both below and above `items`. */
bool xd_wins_at(unsigned won, int64_t items);

#endif
