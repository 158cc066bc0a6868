#include "race.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { USUAL_ROUNDS = 21, MIN_ROUNDS = 7, WARMING_RUNS = 3, ROOFS = 2 };

/* A neighbour on the core comes and goes within milliseconds. Work that is short enough therefore
 * gets this many times as many rounds, each shorter by as much, with at least LEAST_RUNS. */
enum { MOST_CUTS = 5, LEAST_RUNS = 4, MAX_ROUNDS = MOST_CUTS * USUAL_ROUNDS };

static const double round_seconds = 5e-4, threaded_round_seconds = 0.03, contestant_seconds = 0.4;

void add_contestant(lineup_t *lineup, contestant_t contestant) {
    if (lineup->count == MAX_CONTESTANTS)
        die("too many contestants");
    lineup->contestants[lineup->count++] = contestant;
}

static double time_once(const contestant_t *contestant, const work_t *work, long repeats) {
    if (!contestant->run)
        die("a contestant has nothing to run");
    const double start = seconds();
    contestant->run(contestant, work, repeats);
    return (seconds() - start) / (double)repeats;
}

/* Checks the contestant's result, and sets *time to the seconds of one run. Returns how many runs
 * take `round` seconds, or 0 if the result is wrong. */
static long calibrate(const contestant_t *contestant, const work_t *work, double round,
                      double *time) {
    expected_t expected = expect(work);
    for (int i = 0; contestant->fused && i < SAMPLES; i++) {
        expected.value[i] = fmaxl(0, creall(expected.value[i]) + FUSED_BIAS);
        expected.bound[i] += FUSED_BIAS * type_of(work->shape.datatype)->roundoff;
    }
    if (contestant->transfer_c)
        contestant->transfer_c(contestant, work, false);
    *time = time_once(contestant, work, 1);
    if (contestant->transfer_c)
        contestant->transfer_c(contestant, work, true);
    if (!contestant->unchecked && !matches(&expected, work))
        return 0;
    long repeats = 1;
    if (*time < 10 * round)
        while ((*time = time_once(contestant, work, repeats)) * (double)repeats < round / 4)
            repeats *= 4;
    return (long)ceil(round / *time);
}

static double time_round(const lineup_t *lineup, const contestant_t *contestant, const work_t *work,
                         long repeats, bool warms_up) {
    if (lineup->threaded)
        nanosleep(&(struct timespec){0, 150000000}, NULL);
    /* An untimed run brings the code and data back into the caches, and wakes the threads. It
     * takes several to fill an L3 that other machines share. */
    if (warms_up)
        time_once(contestant, work, repeats / 8 + WARMING_RUNS);
    return time_once(contestant, work, repeats);
}

/* The median over the rounds of a contestant's time as a multiple of xd's in the same round, in
 * which the machine's speed is much the same for both. */
static double relative_time(const double times[], const double own[], int rounds) {
    double ratios[MAX_ROUNDS];
    for (int round = 0; round < rounds; round++)
        ratios[round] = times[round] / own[round];
    return median(ratios, rounds);
}

row_t measure(lineup_t *lineup, const work_t *work, const char *tier) {
    contestant_t *all[MAX_CONTESTANTS + ROOFS];
    long repeats[MAX_CONTESTANTS + ROOFS] = {0};
    int count = 0;
    double own_time = 1, time;
    contestant_t *const roofs[ROOFS] = {&lineup->roof, &lineup->second_roof};
    for (int i = 0; i < lineup->count + ROOFS; i++) {
        all[count] = i < lineup->count ? &lineup->contestants[i] : roofs[i - lineup->count];
        if (i >= lineup->count && !all[count]->run)
            continue;
        repeats[count] = calibrate(
            all[count], work, lineup->threaded ? threaded_round_seconds : round_seconds, &time);
        if (i == 0 && repeats[0] == 0)
            die("xd's result is wrong on %s", work->label);
        if (repeats[count] == 0)
            fprintf(stderr, "  %s is left out of %s: its result is wrong\n", all[count]->name,
                    work->label);
        own_time = i == 0 ? time : own_time;
        count += repeats[count] > 0;
    }

    const int cuts =
        lineup->threaded ? 1 : (int)fmax(1, fmin(MOST_CUTS, (double)repeats[0] / LEAST_RUNS));
    const int most = lineup->threaded ? MIN_ROUNDS : cuts * USUAL_ROUNDS;
    const int rounds = (int)fmax(MIN_ROUNDS, fmin(most, contestant_seconds / own_time));
    /* The same for all, or a faster contestant would also find warmer caches. */
    const bool warms_up =
        own_time < (lineup->threaded ? threaded_round_seconds / WARMING_RUNS : 3 * round_seconds);
    double times[MAX_CONTESTANTS + ROOFS][MAX_ROUNDS];
    for (int round = 0; round < rounds; round++)
        for (int turn = 0; turn < count; turn++) {
            const int i = (turn + round) % count; /* each round starts with another contestant */
            times[i][round] =
                time_round(lineup, all[i], work, (repeats[i] + cuts - 1) / cuts, warms_up);
        }

    row_t row = {.flops = work->flops};
    snprintf(row.label, sizeof row.label, "%s", work->label);
    snprintf(row.tier, sizeof row.tier, "%s", tier);
    double relative[MAX_CONTESTANTS + ROOFS];
    for (int i = 0; i < count; i++)
        relative[i] = relative_time(times[i], times[0], rounds);
    own_time = median(times[0], rounds);
    for (int i = 0; i < count; i++)
        if (all[i] == roofs[0] || all[i] == roofs[1]) {
            row.roof = fmax(row.roof, relative[i] * own_time);
        } else {
            snprintf(row.names[row.count], NAME_SIZE, "%s", all[i]->name);
            row.seconds[row.count++] = relative[i] * own_time;
        }
    for (int i = 0; i < lineup->count; i++)
        if (lineup->contestants[i].release)
            lineup->contestants[i].release(lineup->contestants[i].state);
    return row;
}

void race(lineup_t *lineup, work_t *work, const char *tier) {
    row_t row = measure(lineup, work, tier);
    report_row(&row);
    free_work(work);
}
