#include "race.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MAX_ROUNDS = 21, MIN_ROUNDS = 7, WARMING_RUNS = 3 };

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

row_t measure(lineup_t *lineup, const work_t *work, const char *tier) {
    contestant_t *all[MAX_CONTESTANTS + 1];
    long repeats[MAX_CONTESTANTS + 1];
    int count = 0;
    double own_time = 1, time;
    for (int i = 0; i < lineup->count + (lineup->roof.run != NULL); i++) {
        all[count] = i < lineup->count ? &lineup->contestants[i] : &lineup->roof;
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

    const int most = lineup->threaded ? MIN_ROUNDS : MAX_ROUNDS;
    const int rounds = (int)fmax(MIN_ROUNDS, fmin(most, contestant_seconds / own_time));
    /* The same for all, or a faster contestant would also find warmer caches. */
    const bool warms_up =
        own_time < (lineup->threaded ? threaded_round_seconds / WARMING_RUNS : 3 * round_seconds);
    double times[MAX_CONTESTANTS + 1][MAX_ROUNDS];
    for (int round = 0; round < rounds; round++)
        for (int turn = 0; turn < count; turn++) {
            const int i = (turn + round) % count; /* each round starts with another contestant */
            times[i][round] = time_round(lineup, all[i], work, repeats[i], warms_up);
        }

    row_t row = {.flops = work->flops};
    snprintf(row.label, sizeof row.label, "%s", work->label);
    snprintf(row.tier, sizeof row.tier, "%s", tier);
    for (int i = 0; i < count; i++)
        if (all[i] == &lineup->roof) {
            row.roof = median(times[i], rounds);
        } else {
            snprintf(row.names[row.count], NAME_SIZE, "%s", all[i]->name);
            row.seconds[row.count++] = median(times[i], rounds);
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
