/* Times programs against the CPU, with their transfers, or against each other. */
#ifndef XD_JIT_GPU_SELECT_RACE_H
#define XD_JIT_GPU_SELECT_RACE_H

#include "jit/gpu/gemm/program.h"

enum { XD_BATCH_SIZES = 8 };

/* Nanoseconds for batches of 1, 4, 16 and so on items. */
typedef struct {
    double ns[XD_BATCH_SIZES];
} xd_times_t;

/* Nanoseconds from some moment, by which a side is timed. It stands alone so that a test can
 * supply its own. */
double xd_race_clock(bool on_cpu);

/* These run on the worker. A shape too large to be timed is scaled up from a smaller one. */
bool xd_time_cpu(const xd_request_t *request, xd_times_t *times, xd_reason_t *reason);
bool xd_time_program(const xd_program_t *program, const xd_request_t *request, xd_lease_t *lease,
                     xd_times_t *times);

/* For each item of the largest batch. */
double xd_time_of_item(const xd_times_t *times);

/* A bit for each size that the first wins. */
unsigned xd_sizes_won(const xd_times_t *first, const xd_times_t *second);

/* Whether any size of up to this many items was won. */
bool xd_wins_within(unsigned won, int64_t items);

/* Whether the sizes on both sides of this many items were won. */
bool xd_wins_at(unsigned won, int64_t items);

#endif
