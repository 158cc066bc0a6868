/* Times contestants against each other on one piece of work. */
#ifndef XD_TOOLS_BENCH_HARNESS_RACE_H
#define XD_TOOLS_BENCH_HARNESS_RACE_H

#include "report.h"
#include "work.h"

#define FUSED_BIAS 0.25

typedef void any_fn(void);

typedef struct contestant {
    const char *name;
    void (*run)(const struct contestant *self, const work_t *work, long repeats);
    void (*release)(void *state); /* frees `state` after the race; may be NULL */
    any_fn *function;
    void *state;
    bool unchecked; /* it does not compute the work's result */
    bool fused;     /* it adds FUSED_BIAS to that, and takes the ReLU */
    /* Sends the work's C to its device, or brings it back; NULL on the host. */
    void (*transfer_c)(const struct contestant *self, const work_t *work, bool to_host);
} contestant_t;

/* xd's contestant comes first, and its peers follow. */
typedef struct {
    contestant_t contestants[MAX_CONTESTANTS];
    int count;
    contestant_t roof; /* the work's flops at peak, or its bytes at full bandwidth; may be empty */
    bool threaded;     /* each waits for the others' threads to stop spinning */
} lineup_t;

void add_contestant(lineup_t *lineup, contestant_t contestant);

/* Checks each contestant's result, times them in interleaved rounds, releases them, and gives their
 * medians. A peer whose result is wrong is named and left out; xd's ends the program. */
row_t measure(lineup_t *lineup, const work_t *work, const char *tier);

/* The same, and reports the row. */
void race(lineup_t *lineup, work_t *work, const char *tier);

#endif
