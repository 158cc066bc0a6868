/* Times contestants against each other on one piece of work. */
#ifndef XD_TOOLS_BENCH_HARNESS_RACE_H
#define XD_TOOLS_BENCH_HARNESS_RACE_H

#include "report.h"
#include "work.h"

#define RECTIFIER_BIAS 0.25

typedef void any_fn(void);

typedef struct entrant {
    const char *name;
    void (*run)(const struct entrant *self, const work_t *work, long repeats);
    void (*release)(struct entrant *self); /* may be NULL */
    any_fn *function;
    void *state;
    bool unchecked; /* it does not compute the work's result */
    bool rectified; /* it adds RECTIFIER_BIAS to that, and takes the ReLU */
    /* Sends the work's C to its device, or brings it back; NULL on the host. */
    void (*exchange)(const struct entrant *self, const work_t *work, bool back);
} entrant_t;

/* xd's entrant comes first, and its peers follow. */
typedef struct {
    entrant_t entrants[MAX_ENTRANTS];
    int count;
    entrant_t roof; /* the work's flops at peak, or its bytes at full bandwidth; may be empty */
    bool threaded;  /* each waits for the others' threads to stop spinning */
} field_t;

void enter(field_t *field, entrant_t entrant);

/* Checks each entrant's result, times them in interleaved rounds, releases them, and gives their
 * medians. A peer whose result is wrong is named and left out; xd's ends the program. */
row_t measure(field_t *field, const work_t *work, const char *tier);

/* The same, and reports the row. */
void race(field_t *field, const work_t *work, const char *tier);

#endif
