#include "race.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MAX_ROUNDS = 21, MIN_ROUNDS = 7 };

static const double round_seconds = 5e-4, threaded_round_seconds = 0.03, entrant_seconds = 0.4;

void enter(field_t *field, entrant_t entrant) {
    if (field->count == MAX_ENTRANTS)
        die("too many entrants");
    field->entrants[field->count++] = entrant;
}

static double time_once(const entrant_t *entrant, const work_t *work, long repeats) {
    if (!entrant->run)
        die("an entrant has nothing to run");
    const double start = seconds();
    entrant->run(entrant, work, repeats);
    return (seconds() - start) / (double)repeats;
}

/* How many repeats fill a round; 0 if the result is wrong. */
static long qualify(const entrant_t *entrant, const work_t *work, double round, double *time) {
    expected_t expected = expect(work);
    for (int i = 0; entrant->rectified && i < SAMPLES; i++) {
        expected.value[i] = fmaxl(0, creall(expected.value[i]) + RECTIFIER_BIAS);
        expected.bound[i] += RECTIFIER_BIAS * type_of(work->shape.datatype)->unit;
    }
    if (entrant->exchange)
        entrant->exchange(entrant, work, false);
    *time = time_once(entrant, work, 1);
    if (entrant->exchange)
        entrant->exchange(entrant, work, true);
    if (!entrant->unchecked && !holds(&expected, work))
        return 0;
    long repeats = 1;
    if (*time < 10 * round)
        while ((*time = time_once(entrant, work, repeats)) * (double)repeats < round / 4)
            repeats *= 4;
    return (long)ceil(round / *time);
}

static double time_round(const field_t *field, const entrant_t *entrant, const work_t *work,
                         long repeats) {
    if (field->threaded)
        nanosleep(&(struct timespec){0, 150000000}, NULL);
    /* Brings back its code, its buffers and its threads. */
    if (repeats > 1)
        time_once(entrant, work, repeats / 8 + 1);
    return time_once(entrant, work, repeats);
}

row_t measure(field_t *field, const work_t *work, const char *tier) {
    entrant_t *all[MAX_ENTRANTS + 1];
    long repeats[MAX_ENTRANTS + 1];
    int count = 0;
    double own_time = 1, time;
    for (int i = 0; i < field->count + (field->roof.run != NULL); i++) {
        all[count] = i < field->count ? &field->entrants[i] : &field->roof;
        repeats[count] = qualify(all[count], work,
                                 field->threaded ? threaded_round_seconds : round_seconds, &time);
        if (i == 0 && repeats[0] == 0)
            die("xd's result is wrong on %s", work->label);
        if (repeats[count] == 0)
            fprintf(stderr, "  %s is left out of %s: its result is wrong\n", all[count]->name,
                    work->label);
        own_time = i == 0 ? time : own_time;
        count += repeats[count] > 0;
    }

    const int most = field->threaded ? MIN_ROUNDS : MAX_ROUNDS;
    const int rounds = (int)fmax(MIN_ROUNDS, fmin(most, entrant_seconds / own_time));
    double times[MAX_ENTRANTS + 1][MAX_ROUNDS];
    for (int round = 0; round < rounds; round++)
        for (int turn = 0; turn < count; turn++) {
            const int i = (turn + round) % count; /* nobody always follows the same entrant */
            times[i][round] = time_round(field, all[i], work, repeats[i]);
        }

    row_t row = {.flops = work->flops};
    snprintf(row.label, sizeof row.label, "%s", work->label);
    snprintf(row.tier, sizeof row.tier, "%s", tier);
    for (int i = 0; i < count; i++)
        add_time(&row, all[i] == &field->roof ? NULL : all[i]->name, median(times[i], rounds));
    for (int i = 0; i < field->count; i++)
        if (field->entrants[i].release)
            field->entrants[i].release(&field->entrants[i]);
    return row;
}

void race(field_t *field, const work_t *work, const char *tier) {
    row_t row = measure(field, work, tier);
    report_row(&row);
}
