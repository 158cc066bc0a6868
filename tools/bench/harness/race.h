/* Times several implementations, the contestants, against each other on one work_t. For the main
 * thread only; a failure ends the program. */
#ifndef XD_TOOLS_BENCH_HARNESS_RACE_H
#define XD_TOOLS_BENCH_HARNESS_RACE_H

#include "report.h"
#include "work.h"

#define FUSED_BIAS 0.25

typedef void any_fn(void);

typedef struct contestant {
    const char *name;
    /* Does the work `repeats` times, and returns when the result is complete. */
    void (*run)(const struct contestant *self, const work_t *work, long repeats);
    void (*release)(void *state); /* frees `state` after the race; may be NULL */
    any_fn *function;             /* a peer's entry point, which `run` casts and calls */
    void *state;
    bool unchecked; /* its result is not the work's product, so measure does not check it */
    bool fused;     /* it adds FUSED_BIAS to the product, and applies ReLU */
    /* Copies the work's C to the contestant's device, or back. NULL if it runs on the host. */
    void (*transfer_c)(const struct contestant *self, const work_t *work, bool to_host);
} contestant_t;

/* The contestants of one race. xd's comes first, and its peers follow. */
typedef struct {
    contestant_t contestants[MAX_CONTESTANTS];
    int count;
    contestant_t roof; /* the roofline: peak FMA rate or memory bandwidth; `run` may be NULL */
    contestant_t second_roof; /* the same for another limit; the slower of the two counts */
    bool threaded;            /* pause before each turn, until idle threads have stopped spinning */
} lineup_t;

void add_contestant(lineup_t *lineup, contestant_t contestant);

/* Checks each contestant's result, times them in interleaved rounds, releases them, and returns
 * their times: the median for xd, and for a peer that median scaled by the peer's median ratio to
 * xd. A peer whose result is wrong is named on stderr and left out. A wrong result from xd ends the
 * program. `tier` is only copied to the row. */
row_t measure(lineup_t *lineup, const work_t *work, const char *tier);

/* Calls measure, reports the row, and frees the work. */
void race(lineup_t *lineup, work_t *work, const char *tier);

#endif
